AC_PREREQ([2.69])
AC_INIT([pm_mpi], m4_esyscmd_s([sed -n 's/^#define PM_MPI_VERSION "\(.*\)"/\1/p' include/pm_mpi_lib.h]))
AC_CONFIG_SRCDIR([include/pm_mpi_lib.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# A statically linked program needs the helper programs of its own protocol, so each protocol has a folder of its own.
HELPER_PROTOCOL=1
AC_SUBST([HELPER_FOLDER], [pm_mpi/$HELPER_PROTOCOL])
AC_DEFINE_UNQUOTED([HELPER_FOLDER], ["$HELPER_FOLDER"], [Where the helper programs are, below the library's folder.])

AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [build without the Fortran modules])])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [for developers: strict warnings, as errors])])

PM_CHOOSE_COMPILERS
AC_PROG_CC
PM_KEEP_NAN
AM_PROG_AS
AS_IF([test "$FC" != no], [AC_PROG_FC], [AC_SUBST([FCFLAGS])])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$FC" != no])
AM_PROG_AR
LT_INIT([pic-only])
AM_CONDITIONAL([HAVE_SHARED], [test "$enable_shared" = yes])
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [false])
AC_CHECK_TOOL([PKG_CONFIG], [pkg-config], [false])

AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([fesetenv], [m])
AC_SEARCH_LIBS([timer_create], [rt])
AC_CHECK_FUNC([MPI_Iallreduce], [], [AC_MSG_ERROR([$CC does not link MPI 3 programs. See config.log.])])
PM_NAME_MPI_LIBRARIES

PM_FIND_LIBRARY([HDF5], [hdf5], [hdf5.h], [H5open()], [-lhdf5], [hdf5-serial hdf5], [$HDF5_DIR $HDF5_ROOT $EBROOTHDF5])
test "$HDF5_FOUND" = yes ||
  AC_MSG_ERROR([HDF5 was not found. Load its module (cray-hdf5), install libhdf5-dev, or pass --with-hdf5=DIR.])
PM_FIND_LIBRARY([JANSSON], [jansson], [jansson.h], [json_object_update_new(0, 0)], [-ljansson], [jansson])
PM_FIND_LIBRARY([LAPACKE], [lapacke], [lapacke.h], [LAPACKE_dposv(0, 0, 0, 0, 0, 0, 0, 0)], [-llapacke], [lapacke openblas])
PM_FIND_LIBRARY([PAPI], [papi], [papi.h], [PAPI_is_initialized()], [-lpapi], [papi], [$PAPI_DIR $PAPI_ROOT $EBROOTPAPI])
PM_FIND_LIBRARY([LIBDW], [libdw], [elfutils/libdwfl.h], [dwfl_begin(0); elf_version(0)], [-ldw -lelf], [])
PM_FIND_LIBRARY([LIBUNWIND], [libunwind], [libunwind.h], [unw_create_addr_space(0, 0)], [-lunwind-generic],
                [libunwind-generic], [$EBROOTLIBUNWIND])
PM_FIND_LIBRARY([OTF2], [otf2], [otf2/otf2.h], [OTF2_GlobalDefWriter_WriteClockProperties(0, 0, 0, 0, 0)], [-lotf2], [otf2])
PM_FIND_LIBRARY([CMOCKA], [cmocka], [cmocka_pbc.h], [], [-lcmocka], [cmocka])

# The system's Python is the one that has the distribution's packages.
AC_ARG_VAR([PYTHON], [a Python with pytest and h5py, for the tests of whole jobs])
AC_MSG_CHECKING([for a Python with pytest and h5py])
for pm_candidate in "$PYTHON" python3 /usr/bin/python3 ""; do
  test -n "$pm_candidate" && "$pm_candidate" -c 'import pytest, h5py' 2>/dev/null && break
done
PYTHON=$pm_candidate
AC_MSG_RESULT([${PYTHON:-no}])

# The module suits any Python from 3.8 on. Its folder is named after the user's, which then finds it in its own prefix.
pm_python_name=`python3 -c 'import sys; print("python%d.%d" % sys.version_info[[:2]])' 2>/dev/null`
AC_SUBST([PYTHON_FOLDER], [${pm_python_name:-python3}/site-packages])

AS_IF([test "$enable_werror" = yes], [
  STRICT_CFLAGS="-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Werror"
  AS_CASE([`$FC --version 2>/dev/null`], [*flang*], [STRICT_FCFLAGS="-std=f2018 -Werror"],
          [STRICT_FCFLAGS="-std=f2018 -Wall -Wextra -Wconversion -Werror"])
])
AC_SUBST([STRICT_CFLAGS])
AC_SUBST([STRICT_FCFLAGS])

AC_CONFIG_FILES([Makefile packaging/pmmpi.pc])
AC_OUTPUT

AS_ECHO(["
pm_mpi $PACKAGE_VERSION, to be installed in $prefix
  C compiler                  $CC
  Fortran modules             $FC
  HDF5                        $HDF5_LIBS
  pm-mpi command (Jansson)    $JANSSON_FOUND
  phase fit (LAPACKE)         $LAPACKE_FOUND
  names of functions (libdw)  $LIBDW_FOUND
  call paths (libunwind)      $LIBUNWIND_FOUND
  export to OTF2 3            $OTF2_FOUND
  PAPI counters               $PAPI_FOUND
  unit tests (cmocka)         $CMOCKA_FOUND
  job tests (pytest, h5py)    ${PYTHON:-no}
"])
