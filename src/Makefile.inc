include src/sources.inc

# Nothing but the library's own sources knows MPI.
without_mpi = $(AM_CPPFLAGS) -DPM_MPI_WITHOUT_MPI -DLIBDIR='"$(libdir)"' -DSYSCONFDIR='"$(sysconfdir)"'

# What may run inside an application, short of MPI; the parts of a launched run; what runs in the agent; what needs HDF5 or libdw.
noinst_LTLIBRARIES = libcommon.la libparts.la libagent.la libstore.la libsymbols.la libanalysis.la
libcommon_la_SOURCES = $(base_sources) $(settings_sources) $(tables_sources) $(shm_sources) $(protocol_sources) \
	$(papi_sources) $(task_profile_sources) $(helpers_sources) $(output_sources) $(rank_sources)
libcommon_la_CPPFLAGS = $(without_mpi)
libparts_la_SOURCES = $(parts_sources)
libparts_la_CPPFLAGS = $(without_mpi)
libagent_la_SOURCES = $(agent_sources)
libagent_la_CPPFLAGS = $(without_mpi)
libstore_la_SOURCES = $(store_sources) $(archive_sources)
libstore_la_CPPFLAGS = $(without_mpi)
libsymbols_la_SOURCES = $(symbols_sources)
libsymbols_la_CPPFLAGS = $(without_mpi)
libanalysis_la_SOURCES = $(analysis_sources)
libanalysis_la_CPPFLAGS = $(without_mpi)
own_libraries = libanalysis.la libsymbols.la libstore.la libagent.la libparts.la libcommon.la

# Named by each user, because libtool does not pass a run path on from a library that is not installed.
analysis_libraries = $(HDF5_LIBS) $(LAPACKE_LIBS) $(LIBDW_LIBS)

# Linked as C, so that it needs no Fortran run time. Never unloaded, since MPI and threads keep callbacks into it.
lib_LTLIBRARIES = libpmmpi.la
libpmmpi_la_SOURCES = $(library_sources)
libpmmpi_la_LIBADD = libcommon.la
libpmmpi_la_LINK = $(LINK) -rpath $(libdir) -version-info 7:1:0 -Wl,-z,nodelete

# It goes into any program, so it does not link MPI, which the compiler wrapper offers. Its own calls are bound when
# it is loaded, since binding one later takes kilobytes of the caller's stack.
if HAVE_SHARED
lib_LTLIBRARIES += libpmmpi_preload.la
endif
libpmmpi_preload_la_SOURCES = $(preload_sources) src/preload/calls.def
libpmmpi_preload_la_LIBADD = libcommon.la
libpmmpi_preload_la_CPPFLAGS = $(without_mpi) -DLIBRARY_NAME='"libpmmpi.so.7"'
libpmmpi_preload_la_LINK = $(LINK) -rpath $(libdir) -shared -avoid-version -Wl,--as-needed -Wl,-z,now

# They lie below the library, which so finds them wherever the installation is moved.
helpersdir = $(libdir)/$(HELPER_FOLDER)
helpers_PROGRAMS = pm-mpi-agent pm-mpi-writer
helper_main_sources = src/common/protocol/helper_main.c src/common/protocol/helper_main.h
pm_mpi_agent_SOURCES = src/agent/main.c $(node_monitor_sources) $(helper_main_sources)
pm_mpi_agent_CPPFLAGS = $(without_mpi)
pm_mpi_agent_LDFLAGS = -Wl,--as-needed
pm_mpi_agent_LDADD = libagent.la libparts.la libcommon.la
pm_mpi_writer_SOURCES = $(writer_sources) $(helper_main_sources)
pm_mpi_writer_CPPFLAGS = $(without_mpi)
pm_mpi_writer_LDFLAGS = -Wl,--as-needed
pm_mpi_writer_LDADD = libstore.la libsymbols.la libparts.la libcommon.la $(HDF5_LIBS) $(LIBDW_LIBS)

# In the installed archive too, only public names are global, so none can clash with an application's.
install-exec-hook:
	cd '$(DESTDIR)$(libdir)' && if test -f libpmmpi.a && $(LD) -r -o pmmpi.o --whole-archive libpmmpi.a && \
	  $(OBJCOPY) --localize-hidden pmmpi.o; then rm libpmmpi.a && $(AR) crs libpmmpi.a pmmpi.o; fi; rm -f pmmpi.o
	cd '$(DESTDIR)$(libdir)' && for name in $(sibling_names); do for kind in so a; do \
	  test ! -f libpmmpi.$$kind || ln -sf libpmmpi.$$kind lib$$name.$$kind; done; done

# The names that the makefiles of pat_mpi_lib's and papi_mpi_lib's users link.
sibling_names = patmpi papimpi
uninstall-hook:
	cd '$(DESTDIR)$(libdir)' && for name in $(sibling_names); do rm -f lib$$name.so lib$$name.a; done

if HAVE_JANSSON
# The compiler wrapper offers its MPI to every program, and this one must run without it.
bin_PROGRAMS += pm-mpi
pm_mpi_SOURCES = $(cli_sources)
pm_mpi_CPPFLAGS = $(without_mpi)
pm_mpi_LDFLAGS = -Wl,--as-needed
pm_mpi_LDADD = $(own_libraries) $(analysis_libraries) $(JANSSON_LIBS) $(OTF2_LIBS)
endif
