# PM_CHOOSE_COMPILERS
# Before AC_PROG_CC. CC and FC are kept if they can compile MPI programs, as Cray's cc and ftn can.
# Otherwise MPICC and MPIFC are used, or the wrappers on the PATH.
AC_DEFUN([PM_CHOOSE_COMPILERS], [
AC_ARG_VAR([MPICC], [MPI C compiler, used unless CC is one])
AC_ARG_VAR([MPIFC], [MPI Fortran compiler, used unless FC is one])
pm_finds_mpi_h () {
  echo '@%:@include <mpi.h>' > conftest.c
  $[]1 $CPPFLAGS $CFLAGS -E conftest.c >/dev/null 2>&1
}
pm_cc=
for pm_candidate in "$CC" "$MPICC" mpicc cc mpiicx; do
  if test -z "$pm_cc" && test -n "$pm_candidate" && pm_finds_mpi_h "$pm_candidate"; then
    pm_cc=$pm_candidate
  fi
done
rm -f conftest.c
test -n "$pm_cc" ||
  AC_MSG_ERROR([no MPI C compiler was found. Load your MPI module, or set CC to its wrapper (mpicc, or cc on a Cray).])
test -z "$CC" || test "$CC" = "$pm_cc" || AC_MSG_NOTICE([$CC does not find mpi.h, so $pm_cc is used])
CC=$pm_cc

# The wrapper beside the C one belongs to the same MPI.
pm_sibling=`echo "$CC" | sed 's/mpiicx/mpiifx/; s/mpiicc/mpiifort/; s/mpicc/mpif90/; s/^cc$/ftn/; s|/cc$|/ftn|'`
test "$pm_sibling" != "$CC" || pm_sibling=
pm_finds_mpi_module () {
  printf 'program p\nuse mpi\nend program\n' > conftest.f90
  $[]1 $FCFLAGS -c conftest.f90 >/dev/null 2>&1
}
pm_fc=
if test "$enable_fortran" != no && test "$FC" != no; then
  for pm_candidate in "$FC" "$MPIFC" "$pm_sibling"; do
    if test -z "$pm_fc" && test -n "$pm_candidate" && pm_finds_mpi_module "$pm_candidate"; then
      pm_fc=$pm_candidate
    fi
  done
  rm -f conftest.f90 conftest.o
fi
test -n "$pm_fc" || test "$enable_fortran" != yes ||
  AC_MSG_ERROR([no MPI Fortran compiler was found. Set FC to its wrapper (mpif90, or ftn on a Cray).])
FC=${pm_fc:-no}
])

# PM_KEEP_NAN
# What was not measured is NaN, and fast-math options remove the tests for it. Some also link start-up code that would
# change the application's own arithmetic. So they are dropped, and a compiler that has them by default is told not to.
AC_DEFUN([PM_KEEP_NAN], [
for pm_name in CFLAGS FCFLAGS LDFLAGS; do
  eval pm_given=\$$pm_name
  pm_kept=`printf '%s\n' " $pm_given " | sed -E 's/ -Ofast / -O3 /g; s/ -f(fast-math|unsafe-math-optimizations|finite-math-only)\>//g'`
  AS_IF([test "$pm_kept" != " $pm_given "], [
    AC_MSG_NOTICE([fast-math options are left out of $pm_name])
    eval $pm_name=\$pm_kept])
done
AC_MSG_CHECKING([for the option that keeps NaN])
pm_cflags=$CFLAGS
for pm_option in "" "-fno-fast-math -fno-finite-math-only" -fp-model=precise -Kieee unknown; do
  test "$pm_option" != unknown || AC_MSG_ERROR([$CC assumes that no value is NaN, and pm_mpi needs NaN.])
  CFLAGS="$pm_cflags${pm_option:+ $pm_option}"
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if __FINITE_MATH_ONLY__ || defined __FAST_MATH__
#error
#endif
#ifdef __INTEL_LLVM_COMPILER
char needs_option[sizeof "$pm_option" == sizeof "-fp-model=precise" ? 1 : -1];
#endif
int unused;]])], [break])
done
AC_MSG_RESULT([${pm_option:-none needed}])
])

# PM_NAME_MPI_LIBRARIES
# The preload loads the library only into a program that has the same MPI.
AC_DEFUN([PM_NAME_MPI_LIBRARIES], [
AC_LINK_IFELSE([AC_LANG_PROGRAM([@%:@include <mpi.h>], [return PMPI_Init(0, 0);])],
               [pm_mpi_libraries=`$OBJDUMP -p conftest$EXEEXT | sed -n 's/^ *NEEDED *\(.*mpi.*\)/\1/p' | xargs`])
AC_DEFINE_UNQUOTED([MPI_LIBRARIES], ["$pm_mpi_libraries"], [The shared libraries of the MPI.])
])

# PM_TRY_LIBRARY(PREFIX, HEADER, CALL, CFLAGS, LIBS)
# Unless PREFIX_FOUND is yes already, sets it, PREFIX_CFLAGS and PREFIX_LIBS if the call links with these flags.
AC_DEFUN([PM_TRY_LIBRARY], [
AS_IF([test "$$1_FOUND" != yes], [
  pm_cppflags=$CPPFLAGS pm_libs=$LIBS pm_new_cflags="$4" pm_new_libs="$5"
  CPPFLAGS="$CPPFLAGS $pm_new_cflags" LIBS="$pm_new_libs $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([@%:@include <$2>], [$3;])],
                 [$1_FOUND=yes $1_CFLAGS=$pm_new_cflags $1_LIBS=$pm_new_libs], [$1_FOUND=no])
  CPPFLAGS=$pm_cppflags LIBS=$pm_libs
])
])

# PM_FIND_LIBRARY(PREFIX, NAME, HEADER, CALL, LIBS, PKG-CONFIG NAMES, [FOLDERS FROM THE ENVIRONMENT])
# Looks where PREFIX_LIBS or --with-NAME says, or else in the folders, through pkg-config and on the compiler's paths.
AC_DEFUN([PM_FIND_LIBRARY], [
AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2=DIR], [where $2 is installed])])
AC_ARG_VAR([$1_CFLAGS], [compiler flags for $2])
AC_ARG_VAR([$1_LIBS], [linker flags for $2])
AC_MSG_CHECKING([for $2])
$1_FOUND=no
AS_CASE([$with_$2], [yes | no | ""], [pm_folders="$7" pm_search=yes], [pm_folders=$with_$2 pm_search=no])
AS_IF([test "$with_$2" = no], [], [test -n "$$1_LIBS"], [PM_TRY_LIBRARY([$1], [$3], [$4], [$$1_CFLAGS], [$$1_LIBS])], [
  for pm_folder in $pm_folders; do
    for pm_lib in "$pm_folder/lib" "$pm_folder/lib64"; do
      AS_IF([test -f "$pm_folder/include/$3" && test -d "$pm_lib"],
            [PM_TRY_LIBRARY([$1], [$3], [$4], [-I$pm_folder/include], [-L$pm_lib -Wl,-rpath,$pm_lib $5])])
    done
  done
  AS_IF([test $pm_search = yes], [
    for pm_package in $6; do
      AS_IF([$PKG_CONFIG --exists $pm_package 2>/dev/null],
            [PM_TRY_LIBRARY([$1], [$3], [$4], [`$PKG_CONFIG --cflags $pm_package`], [`$PKG_CONFIG --libs $pm_package`])])
    done
    PM_TRY_LIBRARY([$1], [$3], [$4], [], [$5])
  ])
])
AC_MSG_RESULT([$$1_FOUND])
test "$$1_FOUND" = yes || test -z "$with_$2" || test "$with_$2" = no ||
  AC_MSG_ERROR([$2 was asked for, and does not compile and link. See config.log.])
pm_folder=`echo " $$1_LIBS" | sed -n 's/.* -L\([[^ ]]*\).*/\1/p'`
AC_DEFINE_UNQUOTED([$1_FOLDER], ["$pm_folder"], [Where $2 is, if it is not on the loader's path.])
AM_CONDITIONAL([HAVE_$1], [test "$$1_FOUND" = yes])
AS_IF([test "$$1_FOUND" = yes], [AC_DEFINE([HAVE_$1], [1], [Define if $2 is available.])], [$1_CFLAGS= $1_LIBS=])
])
