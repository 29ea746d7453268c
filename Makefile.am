ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src $(HDF5_CFLAGS) $(JANSSON_CFLAGS) $(PAPI_CFLAGS) \
	$(LAPACKE_CFLAGS) $(LIBDW_CFLAGS) $(LIBUNWIND_CFLAGS) $(OTF2_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(STRICT_CFLAGS)
AM_FCFLAGS = $(STRICT_FCFLAGS)

include_HEADERS = include/pm_mpi_lib.h include/pat_mpi_lib.h include/papi_mpi_lib.h
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_DIST = README.md docs tools setup.cfg .clang-format .clang-tidy
CLEANFILES = $(EXTRA_PROGRAMS)

include src/Makefile.inc
include fortran/Makefile.inc
include python/Makefile.inc
include examples/Makefile.inc
include man/Makefile.inc
include packaging/Makefile.inc
include tests/Makefile.inc
include bench/Makefile.inc
