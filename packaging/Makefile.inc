EXTRA_DIST += packaging/modulefile.in packaging/package.py packaging/pmmpi-config.cmake.in \
	packaging/pmmpi-config-version.cmake.in

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/pmmpi.pc

# CMake looks for a package by its name, and users know this one by two.
cmakedir = $(libdir)/cmake/pmmpi
cmake_DATA = pmmpi-config.cmake pmmpi-config-version.cmake
cmakealiasdir = $(libdir)/cmake/pm_mpi
cmakealias_DATA = pm_mpi-config.cmake pm_mpi-config-version.cmake

moduledir = $(datadir)/modulefiles/pm_mpi
module_DATA = $(VERSION)

CLEANFILES += $(cmake_DATA) $(cmakealias_DATA) $(module_DATA)

fill_in = sed 's|%prefix%|$(prefix)|g; s|%bindir%|$(bindir)|g; s|%libdir%|$(libdir)|g; s|%mandir%|$(mandir)|g; \
	s|%includedir%|$(includedir)|g; s|%version%|$(VERSION)|g; s|%python_folder%|$(PYTHON_FOLDER)|g'

pmmpi-config.cmake pm_mpi-config.cmake: packaging/pmmpi-config.cmake.in Makefile
	$(AM_V_GEN)$(fill_in) '$(srcdir)/packaging/pmmpi-config.cmake.in' >$@
pmmpi-config-version.cmake pm_mpi-config-version.cmake: packaging/pmmpi-config-version.cmake.in Makefile
	$(AM_V_GEN)$(fill_in) '$(srcdir)/packaging/pmmpi-config-version.cmake.in' >$@
$(VERSION): packaging/modulefile.in Makefile
	$(AM_V_GEN)$(fill_in) '$(srcdir)/packaging/modulefile.in' >$@
