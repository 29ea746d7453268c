"""A network namespace for the jobs of Open MPI 5, whose daemons refuse the loopback interface.

They get one end of a veth pair. The other end is in the same namespace, so no packet leaves it. All the jobs of a test
process share the namespace, as a node's jobs share its abstract sockets.
"""
import functools
import os
import shutil
import subprocess

from . import install

UNAVAILABLE = "Open MPI 5 needs a network namespace with a veth pair (unshare, nsenter and ip)"

# The address is one that is reserved for documentation. The process ends when its standard input is closed.
FIRST_PROCESS = """\
set -e
ip link set lo up
ip link add inside type veth peer name other
ip address add 198.51.100.1/24 dev inside
ip link set other up
ip link set inside up
echo ready
exec cat
"""

# The options of unshare and of nsenter: for root, and for anyone else.
WAYS = [([], []), (["--map-current-user", "--keep-caps"], ["--user", "--preserve-credentials"])]


@functools.cache
def namespace():
    """The process that holds it and the words that enter it, or None if none can be made."""
    unshare, nsenter = shutil.which("unshare"), shutil.which("nsenter")
    for make, enter in WAYS if unshare and nsenter else []:
        process = subprocess.Popen([unshare, "--net", *make, "sh", "-c", FIRST_PROCESS],
                                   env={"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}, stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True)
        if process.stdout.readline() == b"ready\n":
            return process, [nsenter, f"--target={process.pid}", "--net", *enter]
        process.communicate()
    return None


def can_confine_jobs():
    return not install.is_open_mpi_5() or namespace() is not None


def confinement():
    """Words that go before a command to keep it off this machine's network. Other MPIs keep to the loopback address."""
    if not can_confine_jobs():
        raise RuntimeError(UNAVAILABLE)
    return namespace()[1] if install.is_open_mpi_5() else []
