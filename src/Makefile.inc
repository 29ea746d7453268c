base_sources = \
	src/base/clock.h src/base/code.c src/base/code.h src/base/common.h src/base/message.c src/base/message.h \
	src/base/text.c src/base/text.h src/base/thread.c src/base/thread.h src/base/units.c src/base/units.h
settings_sources = \
	src/settings/batch.c src/settings/batch.h src/settings/counter_list.c src/settings/counter_list.h \
	src/settings/node_list.c src/settings/node_list.h src/settings/settings.c src/settings/settings.h \
	src/settings/values.c src/settings/values.h
sensors_sources = \
	src/sensors/amd_gpu.h src/sensors/amd_smi.c src/sensors/cpu.c src/sensors/cpu.h src/sensors/cray.c \
	src/sensors/gpu.c src/sensors/gpu.h src/sensors/hwmon.c src/sensors/model.c src/sensors/nvml.c \
	src/sensors/nvml_api.h src/sensors/papi.c src/sensors/papi_events.c src/sensors/papi_events.h \
	src/sensors/perf.c src/sensors/quiet.c src/sensors/quiet.h src/sensors/rapl.c src/sensors/rocm.c \
	src/sensors/rocm_smi.c src/sensors/rocm_smi_api.h src/sensors/source.c src/sensors/source.h \
	src/sensors/sysfs.c src/sensors/sysfs.h src/sensors/vendor.c src/sensors/vendor.h
meter_sources = \
	src/meter/account.c src/meter/account.h src/meter/curve.c src/meter/curve.h src/meter/dating.c \
	src/meter/dating.h src/meter/episodes.c src/meter/episodes.h src/meter/idle.c src/meter/meter.c \
	src/meter/meter.h src/meter/meter_open.c src/meter/meter_private.h src/meter/sampler.c src/meter/sampler.h \
	src/meter/tracker.c src/meter/tracker.h
profile_sources = \
	src/profile/board.c src/profile/board.h src/profile/bridge.h src/profile/lane.h src/profile/launch.c \
	src/profile/launch.h src/profile/regions.c src/profile/regions.h src/profile/samples.h src/profile/shared.c \
	src/profile/shared.h src/profile/visits.c src/profile/visits.h
ledger_sources = \
	src/ledger/ledger.c src/ledger/ledger.h src/ledger/occupancy.c src/ledger/occupancy.h src/ledger/seconds.c \
	src/ledger/seconds.h src/ledger/sites.c src/ledger/sites.h src/ledger/track.c src/ledger/track.h \
	src/ledger/windows.c src/ledger/windows.h
choice_sources = \
	src/choice/choose.c src/choice/profile.h src/choice/read.c
store_sources = \
	src/store/claim.c src/store/claim.h src/store/counter_table.c src/store/counter_table.h src/store/describe.c \
	src/store/describe.h src/store/h5.c src/store/h5.h src/store/journal.c src/store/journal.h src/store/reader.c \
	src/store/reader.h src/store/schema.c src/store/schema.h src/store/writer.c src/store/writer.h
job_sources = \
	src/job/books.c src/job/books.h src/job/checkpoint.c src/job/checkpoint.h src/job/clocks.c src/job/clocks.h \
	src/job/counters.c src/job/counters.h src/job/gather.c src/job/gather.h src/job/inventory.c \
	src/job/inventory.h src/job/keyed.c src/job/keyed.h src/job/ledger_tables.c src/job/ledger_tables.h \
	src/job/marklog.h src/job/monitor.c src/job/monitor.h src/job/phase_log.c src/job/phase_log.h \
	src/job/placement.c src/job/placement.h src/job/provenance.c src/job/provenance.h src/job/region_sums.c \
	src/job/region_sums.h src/job/relay.c src/job/relay.h src/job/resolver.c src/job/resolver.h src/job/run.c \
	src/job/run.h src/job/scribe.c src/job/scribe.h src/job/site_sums.c src/job/site_sums.h src/job/snapshot.c \
	src/job/snapshot.h src/job/stream.c src/job/stream.h src/job/summary.c src/job/summary.h src/job/timed.c \
	src/job/timed.h src/job/topology.c src/job/topology.h
api_sources = \
	src/api/calls.c src/api/fortran.c src/api/guest.h src/api/launched.c src/api/misuse.c src/api/misuse.h \
	src/api/profiles.c src/api/regions.c src/api/session.c src/api/session.h src/api/siblings.c
analysis_sources = \
	src/analysis/counts.c src/analysis/counts.h src/analysis/digest.c src/analysis/digest.h \
	src/analysis/estimate.c src/analysis/estimate.h src/analysis/evidence.c src/analysis/evidence.h \
	src/analysis/fit.c src/analysis/fit.h src/analysis/functions.c src/analysis/functions.h src/analysis/groups.c \
	src/analysis/groups.h src/analysis/history.c src/analysis/history.h src/analysis/log_lines.c \
	src/analysis/log_lines.h src/analysis/meters.c src/analysis/meters.h src/analysis/old_log.c \
	src/analysis/old_log.h src/analysis/phases.c src/analysis/phases.h src/analysis/power.c src/analysis/power.h \
	src/analysis/presence.c src/analysis/presence.h src/analysis/regions.c src/analysis/regions.h \
	src/analysis/regression.c src/analysis/regression.h src/analysis/result.c src/analysis/result.h \
	src/analysis/scaling.c src/analysis/scaling.h src/analysis/statistics.c src/analysis/statistics.h \
	src/analysis/steps.c src/analysis/steps.h src/analysis/symbol_names.c src/analysis/symbols.c \
	src/analysis/symbols.h
cli_sources = \
	src/cli/command.c src/cli/command.h src/cli/compare.c src/cli/compare.h src/cli/compare_json.c \
	src/cli/compare_page.c src/cli/compare_scaling.c src/cli/export.c src/cli/export.h src/cli/export_csv.c \
	src/cli/export_epeec.c src/cli/export_logs.c src/cli/export_otf2.c src/cli/export_perfetto.c \
	src/cli/findings.c src/cli/findings.h src/cli/grid.c src/cli/grid.h src/cli/history.c src/cli/history.h \
	src/cli/history_forms.c src/cli/json.c src/cli/json.h src/cli/main.c src/cli/output.c src/cli/output.h \
	src/cli/page.c src/cli/page.h src/cli/plot.c src/cli/plot.h src/cli/presentation.c src/cli/presentation.h \
	src/cli/printable.c src/cli/printable.h src/cli/program.c src/cli/program.h src/cli/report.c src/cli/report.h \
	src/cli/report_figures.c src/cli/report_figures.h src/cli/report_json.c src/cli/report_page.c \
	src/cli/report_power.c src/cli/report_sections.c src/cli/report_sections.h src/cli/run.c src/cli/sensors.c \
	src/cli/solo.c src/cli/solo.h src/cli/supervisor.c src/cli/supervisor.h src/cli/survey.c src/cli/survey.h \
	src/cli/trace.c src/cli/trace.h

preload_sources = \
	src/preload/instructions.c src/preload/instructions.h src/preload/lookup.c src/preload/lookup.h \
	src/preload/mappings.c src/preload/mappings.h src/preload/process.c src/preload/process.h \
	src/preload/run_calls.c src/preload/threads.c src/preload/threads.h src/preload/wrapper.h \
	src/preload/wrappers.c

# Everything that knows nothing of MPI.
noinst_LTLIBRARIES = libnode.la
libnode_la_SOURCES = $(base_sources) $(settings_sources) $(sensors_sources) $(meter_sources) $(profile_sources) \
	$(ledger_sources) $(choice_sources) $(store_sources)
libnode_la_CPPFLAGS = $(AM_CPPFLAGS) -DPM_MPI_WITHOUT_MPI

# Named by each user, because libtool does not pass a run path on from a library that is not installed.
node_libraries = libnode.la $(HDF5_LIBS)
analysis_libraries = libanalysis.la $(node_libraries) $(LAPACKE_LIBS) $(LIBDW_LIBS)

# Linked as C, so that it needs no Fortran run time. Never unloaded, since a thread may be left in a hung read.
lib_LTLIBRARIES = libpmmpi.la
libpmmpi_la_SOURCES = $(job_sources) $(api_sources)
libpmmpi_la_LIBADD = $(node_libraries)
libpmmpi_la_LINK = $(LINK) -rpath $(libdir) -version-info 7:0:0 -Wl,-z,nodelete

# It goes into any program, so it links neither MPI, which the compiler wrapper offers, nor HDF5.
lib_LTLIBRARIES += libpmmpi_preload.la
libpmmpi_preload_la_SOURCES = $(preload_sources) src/preload/calls.def $(base_sources) $(profile_sources) \
	src/settings/batch.c
libpmmpi_preload_la_CPPFLAGS = $(libnode_la_CPPFLAGS) -DLIBRARY_NAME='"libpmmpi.so.7"'
libpmmpi_preload_la_LINK = $(LINK) -rpath $(libdir) -shared -avoid-version -Wl,--as-needed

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

noinst_LTLIBRARIES += libanalysis.la
libanalysis_la_SOURCES = $(analysis_sources)
libanalysis_la_CPPFLAGS = $(libnode_la_CPPFLAGS)

if HAVE_JANSSON
# The compiler wrapper offers its MPI to every program, and this one must run without it.
bin_PROGRAMS += pm-mpi
pm_mpi_SOURCES = $(cli_sources) $(job_sources) src/solo/mpi.h
pm_mpi_CPPFLAGS = -I$(srcdir)/src/solo $(libnode_la_CPPFLAGS) -DLIBDIR='"$(libdir)"'
pm_mpi_LDFLAGS = -Wl,--as-needed
pm_mpi_LDADD = $(analysis_libraries) $(JANSSON_LIBS) $(OTF2_LIBS)
endif
