fortran_sources = fortran/pm_mpi_lib.f90 fortran/pat_mpi_lib.f90 fortran/papi_mpi_lib.f90

# For users of another Fortran compiler.
dist_include_HEADERS = $(fortran_sources)

if HAVE_FORTRAN
libpmmpi_la_SOURCES += $(fortran_sources)
fortran/pat_mpi_lib.lo fortran/papi_mpi_lib.lo: fortran/pm_mpi_lib.lo
CLEANFILES += *.mod

# Compilers differ in the letter case of module files.
module_files = *_mpi_lib.mod *_MPI_LIB.mod
install-data-local: libpmmpi.la
	$(MKDIR_P) '$(DESTDIR)$(includedir)'
	for module in $(module_files); do test ! -f $$module || $(INSTALL_DATA) $$module '$(DESTDIR)$(includedir)'; done

uninstall-local:
	cd '$(DESTDIR)$(includedir)' && rm -f pm_mpi_lib.mod pat_mpi_lib.mod papi_mpi_lib.mod P*_MPI_LIB.mod
endif
