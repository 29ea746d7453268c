"""A real Slurm on emulated nodes, in namespaces of its own.

Its network has only a loopback interface, so nothing outside can reach it, and it needs no authentication. Its daemons
and jobs all end with the first process of their PID namespace, and that ends when its standard input is closed.
"""
import contextlib
import functools
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from .cluster import AS_USER

CPUS_PER_NODE = 8
FREEZER = Path("/sys/fs/cgroup/freezer")
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
UNSHARE = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]

CONFIGURATION = """\
ClusterName=tests
SlurmctldHost=login(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=pmix
ProctrackType=proctrack/{tracking}
TaskPlugin=task/none
TaskProlog={folder}/task-prolog
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=5
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n/slurmd.pid
SlurmdSpoolDir={folder}/%n/spool
SlurmdLogFile={folder}/%n/slurmd.log
TmpFS={folder}/%n/tmp
{nodes}
PartitionName=all Nodes=ALL Default=YES
"""

# Each job names its own test's meters in EMULATED_NODES. Open MPI leaves its files behind when it is killed.
TASK_PROLOG = """\
#!/bin/sh
echo "export PM_MPI_SYSFS_ROOT=$EMULATED_NODES/$SLURMD_NODENAME"
echo "export TMPDIR={folder}/$SLURMD_NODENAME/tmp"
"""

# Slurm asks getaddrinfo for configured addresses only, and 127.0.0.1 does not count as one.
FIRST_PROCESS = """\
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname login
slurmctld -D &
for host; do
    unshare --uts sh -c "hostname $host && exec {as_user} slurmd -D -N $host" &
done
touch started
cat
"""


@functools.cache
def why_unavailable():
    if os.geteuid() != 0:
        return "Slurm needs root"
    if missing := [name for name in ("slurmctld", "slurmd", "srun", "ip") if not shutil.which(name, path=PATH)]:
        return "needs " + ", ".join(missing)
    if subprocess.run([*UNSHARE, "true"], capture_output=True, check=False).returncode != 0:
        return "Slurm needs network and PID namespaces"
    return None


def wait_until(condition, patience_s, explain):
    deadline = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.1)


class Slurm:
    """Like a site's, it signals every process of a step and kills them all at its end, if it can have a cgroup (v1).
    Otherwise it knows only the tasks' descendants, and pm_mpi's helpers are not among those."""

    def __init__(self, hosts):
        self.hosts = list(hosts)
        with contextlib.ExitStack() as undo:
            # The paths of its sockets must be short.
            self.folder = Path(tempfile.mkdtemp(prefix="slurm", dir="/tmp"))
            undo.callback(shutil.rmtree, self.folder)
            self.cgroup = None
            with contextlib.suppress(OSError):
                if (FREEZER / "tasks").exists():
                    self.cgroup = Path(tempfile.mkdtemp(prefix="pm_mpi_tests_", dir=FREEZER))
                    undo.callback(self.remove_cgroup)
            self.configure()
            with open(self.folder / "daemons.log", "w") as log:
                self.process = subprocess.Popen(
                    [*UNSHARE, "sh", "-c", FIRST_PROCESS.format(as_user=shlex.join(AS_USER)), "sh", *self.hosts],
                    cwd=self.folder, env={"PATH": PATH, "SLURM_CONF": str(self.folder / "slurm.conf")},
                    stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True)
            undo.callback(self.process.communicate, timeout=30)
            # Until then, the process may still be in this machine's network.
            wait_until((self.folder / "started").exists, 10, self.log)
            self.wait_until_idle()
            self.undo = undo.pop_all()

    def configure(self):
        nodes = "\n".join(f"NodeName={host} NodeAddr=127.0.0.1 Port={6820 + number} Sockets=1 "
                          f"CoresPerSocket={CPUS_PER_NODE} ThreadsPerCore=1" for number, host in enumerate(self.hosts))
        (self.folder / "slurm.conf").write_text(CONFIGURATION.format(
            folder=self.folder, nodes=nodes, tracking="cgroup" if self.cgroup else "linuxproc"))
        (self.folder / "task-prolog").write_text(TASK_PROLOG.format(folder=self.folder))
        (self.folder / "task-prolog").chmod(0o755)
        for name in ["state", *(f"{host}/{below}" for host in self.hosts for below in ("spool", "tmp"))]:
            (self.folder / name).mkdir(parents=True)
        if self.cgroup:
            # Slurm takes our cgroup for the root of the only hierarchy.
            (self.folder / "freezer").symlink_to(self.cgroup)
            (self.folder / "cgroup.conf").write_text(
                f"CgroupPlugin=cgroup/v1\nCgroupAutomount=no\nCgroupMountpoint={self.folder}\n")

    def remove_cgroup(self):
        for folder, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(folder)

    def log(self):
        return (self.folder / "daemons.log").read_text(errors="replace")[-4000:]

    @property
    def login(self):
        """Words that go before a command to run it on the login node."""
        return ["nsenter", f"--target={self.process.pid}", "--net", "--uts", "env",
                f"SLURM_CONF={self.folder}/slurm.conf"]

    def ask(self, *command):
        done = subprocess.run([*self.login, *command], env={"PATH": PATH}, capture_output=True, text=True, timeout=30,
                              check=False)
        assert done.returncode == 0, done.stderr + self.log()
        return done.stdout

    def wait_until_idle(self, patience_s=30):
        wait_until(lambda: not self.ask("squeue", "--noheader") and
                   self.ask("sinfo", "--noheader", "--format=%T").split() == ["idle"], patience_s, self.log)

    def outcomes(self, job_id):
        """The state of a job that has ended, or of each job of an array."""
        return self.ask("squeue", "--noheader", "--array", "--states=all", "--format=%T", f"--jobs={job_id}").split()

    def cancel_all(self):
        self.ask("scancel", "--user=root")
        self.wait_until_idle()

    def close(self):
        self.undo.close()
