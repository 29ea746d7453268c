"""Runs jobs through the real MPI launcher, on emulated nodes."""
import functools
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from . import install, network
from .mirror import Mirror

AGENT = str(Path(__file__).resolve().parent / "node-agent")

# Root reads any file. Without these rights it is an ordinary user to the file system.
AS_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []

# Open MPI's mpirun and its child both set the child's group. On a busy machine, mpirun may come second and complain.
LATE_SETPGID = re.compile(r"(?m)^\[\S+\] plm:[rs]sh: Warning: setpgid\(\d+,\d+\) failed in parent .*\(13\)\n")


@functools.cache
def can_emulate_nodes():
    return subprocess.run(["unshare", "--map-root-user", "--uts", "true"], check=False).returncode == 0


def launcher(layout):
    """`layout` is a number of ranks on this host, or ranks by emulated host."""
    mpirun = install.sibling("mpirun")
    if isinstance(layout, int):
        return [mpirun, *(["--oversubscribe", "--bind-to", "none"] if install.is_open_mpi() else []), "-n", str(layout)]
    hosts, ranks = ",".join(f"{host}:{count}" for host, count in layout.items()), str(sum(layout.values()))
    if not install.is_open_mpi():
        return [mpirun, "-launcher", "ssh", "-launcher-exec", AGENT, "-localhost", "127.0.0.1", "-genvnone",
                "-hosts", hosts, "-n", ranks]
    options = {"pml": "ob1,monitoring", "btl_tcp_if_include": "lo",
               "mpi_yield_when_idle": str(int(int(ranks) > os.cpu_count()))}
    if install.is_open_mpi_5():
        # Its daemons refuse the loopback interface, and talk over the one that network.py makes.
        daemons = {"plm_ssh_agent": AGENT, "plm_ssh_no_tree_spawn": "1", "prte_do_not_resolve": "1"}
        more = [word for item in daemons.items() for word in ("--prtemca", *item)]
        options["btl"] = "self,sm,tcp"
    else:
        more = []
        options.update(plm_rsh_agent=AGENT, plm_rsh_no_tree_spawn="1", oob_tcp_if_include="lo", btl="self,vader,tcp",
                       if_base_do_not_resolve="1", rtc="^hwloc", routed="direct")
    return [mpirun, *more, *(word for item in options.items() for word in ("--mca", *item)), "--bind-to", "none",
            "-H", hosts, "-n", ranks]


class Job:
    def __init__(self, command, folder, environment):
        self.folder = folder
        self.streams = [tempfile.NamedTemporaryFile("w+", errors="replace") for _ in range(2)]
        self.process = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                                        stdout=self.streams[0], stderr=self.streams[1], start_new_session=True)

    @property
    def stdout(self):
        return Path(self.streams[0].name).read_text(errors="replace")

    @property
    def stderr(self):
        return LATE_SETPGID.sub("", Path(self.streams[1].name).read_text(errors="replace"))

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def messages(self):
        return [line for line in self.stderr.splitlines() if line.startswith("pm_mpi:")]

    def said(self, word):
        """The rest of each line of the program's output that starts with the word."""
        return [line.split()[1:] for line in self.stdout.splitlines() if line.split()[:1] == [word]]

    def times(self, command, which=0):
        """When one of the driver's commands began and ended."""
        return [int(microseconds) * 1e-6 for microseconds in self.said(command)[which][:2]]

    def statuses(self, command):
        return [int(words[2]) for words in self.said(command)]

    def wait_for(self, word, times=1):
        deadline = time.monotonic() + 30
        while len(self.said(word)) < times:
            assert time.monotonic() < deadline and (self.process.poll() is None or self.said(word)), self.stderr
            time.sleep(0.005)
        return self

    def finish(self, status=0, timeout=90):
        self.process.wait(timeout)
        assert status is None or self.process.returncode == status, self.stderr
        return self

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(5)
            except subprocess.TimeoutExpired:
                os.killpg(self.process.pid, signal.SIGKILL)


class Cluster:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.nodes = Path(tempfile.mkdtemp(prefix="pm", dir="/dev/shm"))
        self.home = self.nodes / "user.home"
        self.home.mkdir()
        self.machines, self.running, self.library_folders = {}, [], []

    def add(self, machine, host="local", server=Mirror, **options):
        self.machines[host] = machine
        self.running.append(server(machine, self.nodes / host, **options))
        return machine

    def environment(self, settings):
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("PM_MPI_", "SLURM_"))}
        libraries = set().union(*(machine.libraries for machine in self.machines.values()))
        # The real ROCm SMI throws an exception, which a sanitized C program can't catch.
        if install.SANITIZERS:
            libraries.add("rocm_smi")
        folders = [install.standin_folder(library) for library in sorted(libraries)] + self.library_folders
        # Neither UCX nor MPICH 5 can read across user namespaces.
        # Over UCX's TCP, MPICH 4.0 sometimes hangs in MPI_Finalize.
        environment.update(
            PM_MPI_SYSFS_ROOT=str(self.nodes / "local"), EMULATED_NODES=str(self.nodes),
            HOME=str(self.home), XDG_CONFIG_HOME=str(self.home / ".config"),
            LD_LIBRARY_PATH=":".join(filter(None, [*folders, str(install.LIBDIR), os.environ.get("LD_LIBRARY_PATH")])),
            OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1", OMPI_MCA_btl_tcp_if_include="lo",
            UCX_POSIX_USE_PROC_LINK="n", UCX_NET_DEVICES="lo", UCX_TLS="self,posix", FI_TCP_IFACE="lo",
            MPIR_CVAR_CH4_CMA_ENABLE="0")
        if not install.is_open_mpi_5():
            environment["OMPI_MCA_oob_tcp_if_include"] = "lo"
        # The real ROCm SMI is installed, and would be chosen over a stand-in for its successor.
        if "amd_smi" in libraries and "rocm_smi" not in libraries:
            environment["LD_PRELOAD"] = install.standin_folder("amd_smi") + "/libamd_smi.so"
        if install.SANITIZERS:
            # The helpers have no stderr. MPI is not built with sanitizers, and keeps memory to the end.
            options = f"log_path={self.folder}/sanitizer"
            environment.update(ASAN_OPTIONS=f"{options}:detect_leaks=0", UBSAN_OPTIONS=options,
                               TSAN_OPTIONS=f"{options}:ignore_noninstrumented_modules=1")
        environment.update({name: str(value) for name, value in settings.items()})
        return environment

    def spawn(self, command, **settings):
        job = Job([*network.confinement(), *map(str, command)], self.folder, self.environment(settings))
        self.running.append(job)
        return job

    def start(self, layout, *command, **settings):
        return self.spawn([*launcher(layout), *AS_USER, *command], **settings)

    def run(self, layout, *command, **settings):
        return self.start(layout, *command, **settings).finish()

    def command(self, *arguments, status=0, **settings):
        return self.spawn([*AS_USER, install.COMMAND, *arguments], **settings).finish(status)

    def json(self, subcommand, *arguments, **settings):
        return json.loads(self.command(subcommand, "--json", *arguments, **settings).stdout)

    def close(self):
        for item in reversed(self.running):
            item.stop()
        shutil.rmtree(self.nodes)
