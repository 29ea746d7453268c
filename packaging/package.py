"""A Spack recipe. From a checkout or the unpacked tarball: spack dev-build pm-mpi@main"""
from spack.package import conflicts, depends_on, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class PmMpi(AutotoolsPackage):
    """The energy of each step of an MPI job, from Cray pm_counters, RAPL, ROCm SMI, NVML and hwmon."""

    has_code = False

    version("main")

    variant("fortran", default=True, description="Build the Fortran modules")
    variant("command", default=True, description="Build the pm-mpi command")
    variant("otf2", default=False, description="Export to OTF2")
    variant("papi", default=False, description="Record PAPI events")
    conflicts("+otf2", when="~command")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    for tool in ("autoconf", "automake", "libtool", "m4", "pkgconfig"):
        depends_on(tool, type="build")
    depends_on("mpi@3:")
    depends_on("hdf5@1.10.2:")
    depends_on("jansson@2.13:", when="+command")
    depends_on("openblas", when="+command")
    depends_on("elfutils", when="+command")
    depends_on("libunwind@1.3:")
    depends_on("gnuplot+cairo", type="run", when="+command")
    depends_on("otf2@3:", when="+otf2")
    depends_on("papi", when="+papi")

    def configure_args(self) -> list[str]:
        spec = self.spec
        arguments = [f"CC={spec['mpi'].mpicc}", *self.enable_or_disable("fortran")]
        if spec.satisfies("+fortran"):
            arguments.append(f"FC={spec['mpi'].mpifc}")
        if spec.satisfies("+command"):
            arguments.append(f"LAPACKE_LIBS={spec['openblas'].libs.ld_flags}")
        for option, package in (("hdf5", "hdf5"), ("jansson", "jansson"), ("libdw", "elfutils"), ("otf2", "otf2"),
                                ("libunwind", "libunwind"), ("papi", "papi")):
            arguments.append(f"--with-{option}={spec[package].prefix}" if package in spec else f"--without-{option}")
        return arguments
