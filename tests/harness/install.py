"""The installed copy under test, used as a user would use it. `make check` describes it in the environment."""
import fcntl
import functools
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent.parent
PREFIX = Path(os.environ["TEST_PREFIX"])
LIBDIR = Path(os.environ["TEST_LIBDIR"])
SCRATCH = Path(os.environ["TEST_SCRATCH"])
CC = shlex.split(os.environ["TEST_CC"])
FC = shlex.split(os.environ["TEST_FC"])
HDF5_FLAGS = shlex.split(os.environ["TEST_HDF5_FLAGS"])
SANITIZERS = shlex.split(os.environ["TEST_SANITIZERS"])
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Werror"]
NVIDIA_INCLUDE = os.environ.get("NVIDIA_INCLUDE", "/usr/local/cuda/include")
COMMAND = str(PREFIX / "bin/pm-mpi")


def sibling(tool):
    """mpicc.mpich has mpirun.mpich and mpicxx.mpich beside it."""
    return CC[0].replace("mpicc", tool)


@functools.cache
def mpi_version():
    return subprocess.run([sibling("mpirun"), "--version"], capture_output=True, text=True, check=True).stdout


def is_open_mpi():
    return "Open MPI" in mpi_version() or "OpenRTE" in mpi_version()


def is_open_mpi_5():
    return is_open_mpi() and int(re.search(r"\d+", mpi_version())[0]) >= 5


@functools.cache
def is_systems_mpi():
    """The distribution's programs and libraries are built with its own Open MPI."""
    return is_open_mpi() and shutil.which(sibling("mpirun")).startswith("/usr/bin/")


@functools.cache
def fortran_links_mpi_with(option):
    """Not every compiler has the options that respell names, and not every MPI has the names that they give."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "init.f90").write_text("call MPI_Init(i)\nend\n")
        return subprocess.run([*FC, option, "init.f90"], cwd=folder, capture_output=True, check=False).returncode == 0


def pkg_config(*options):
    return shlex.split(subprocess.check_output(
        ["pkg-config", f"--define-variable=prefix={PREFIX}", *options, LIBDIR / "pkgconfig/pmmpi.pc"], text=True))


def link_flags():
    """A build with sanitizers has only the static library."""
    return [*SANITIZERS, *pkg_config(*["--static"] * bool(SANITIZERS), "--cflags", "--libs")]


@functools.cache
def build(source, *flags, linked=True, name=None, compiler=None):
    """Compiles a file of the source tree, and returns the program's path."""
    path = SOURCE / source
    compiler = compiler or {".c": CC + ["-D_GNU_SOURCE", *STRICT], ".cpp": [sibling("mpicxx")], ".f90": FC}[path.suffix]
    program = SCRATCH / (name or f"{zlib.crc32(repr((flags, linked)).encode()):x}/{path.name.replace('.', '_')}")
    program.parent.mkdir(parents=True, exist_ok=True)
    # Tests may run side by side.
    with open(f"{program}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            subprocess.run([*compiler, "-O2", "-g", path, "-o", program, *flags,
                            *(link_flags() if linked else [])], check=True, cwd=program.parent)
    return str(program)


def standin_folder(library):
    """A folder for LD_LIBRARY_PATH that holds one vendor's stand-in."""
    file = {"rocm_smi": "librocm_smi64.so", "amd_smi": "libamd_smi.so", "nvml": "libnvidia-ml.so.1"}[library]
    return os.path.dirname(build(f"tests/standins/{library}.c", "-shared", "-fPIC", "-Wl,--as-needed", "-lm",
                                 linked=False, name=f"{library}/{file}"))


def known_processor_folder():
    """A folder for LD_LIBRARY_PATH, with which the system's PAPI counts the kernel's events on any processor."""
    real = os.path.realpath(subprocess.check_output([*CC, "-print-file-name=libpfm.so"], text=True).strip())
    # The stand-in has the real library's name, so it must ask for that one by its path.
    by_path = build("tests/standins/known_processor.c", "-shared", "-fPIC", f"-Wl,-soname,{real}", linked=False)
    return os.path.dirname(build("tests/standins/known_processor.c", "-shared", "-fPIC", "-Wl,--no-as-needed", by_path,
                                 "-Wl,--as-needed", linked=False, name="known_processor/libpfm.so.4"))


def with_papi_energy():
    """Words that go before a program to give its PAPI two energy events."""
    return ["env", "LD_PRELOAD=" + build("tests/standins/papi_energy.c", "-shared", "-fPIC", "-lsde", "-lm",
                                         linked=False)]
