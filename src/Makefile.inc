base_sources = \
	src/base/clock.c src/base/clock.h src/base/code.c src/base/code.h src/base/common.h src/base/message.c src/base/message.h \
	src/base/text.c src/base/text.h src/base/thread.c src/base/thread.h src/base/units.c src/base/units.h
settings_sources = \
	src/settings/batch.c src/settings/batch.h src/settings/counter_list.c src/settings/counter_list.h \
	src/settings/node_list.c src/settings/node_list.h src/settings/settings.c src/settings/settings.h \
	src/settings/source_list.c src/settings/source_list.h src/settings/values.c src/settings/values.h
sensors_sources = \
	src/agent/sensors/amd_gpu.h src/agent/sensors/amd_smi.c src/agent/sensors/cpu.c src/agent/sensors/cpu.h src/agent/sensors/cray.c \
	src/agent/sensors/gpu.c src/agent/sensors/gpu.h src/agent/sensors/hwmon.c src/agent/sensors/model.c src/agent/sensors/nvml.c \
	src/agent/sensors/nvml_api.h src/agent/sensors/papi.c src/papi/events.c src/papi/events.h \
	src/agent/sensors/perf.c src/agent/sensors/quiet.c src/agent/sensors/quiet.h src/agent/sensors/rapl.c src/agent/sensors/rocm.c \
	src/agent/sensors/rocm_smi.c src/agent/sensors/rocm_smi_api.h src/agent/sensors/source.c src/agent/sensors/source.h \
	src/base/sysfs.c src/base/sysfs.h src/base/loader.c src/base/loader.h
meter_sources = \
	src/agent/meter/account.c src/agent/meter/account.h src/agent/meter/curve.c src/agent/meter/curve.h src/agent/meter/dating.c \
	src/agent/meter/dating.h src/agent/meter/episodes.c src/agent/meter/episodes.h src/agent/meter/idle.c src/agent/meter/meter.c \
	src/agent/meter/meter.h src/agent/meter/meter_open.c src/agent/meter/meter_private.h src/agent/meter/sampler.c src/agent/meter/sampler.h \
	src/agent/meter/tracker.c src/agent/meter/tracker.h
profile_sources = \
	src/shm/node_shm.c src/shm/node_shm.h src/library/preload_abi.h src/shm/thread_log.h src/shm/launch.c \
	src/shm/launch.h src/library/regions.c src/library/regions.h src/shm/samples.h src/shm/segment.c \
	src/shm/segment.h src/shm/visits.c src/shm/visits.h
ledger_sources = \
	src/agent/attribution/attribution.c src/agent/attribution/attribution.h src/agent/attribution/occupancy.c src/agent/attribution/occupancy.h src/agent/attribution/seconds.c \
	src/agent/attribution/seconds.h src/agent/attribution/sites.c src/agent/attribution/sites.h src/agent/attribution/track.c src/agent/attribution/track.h \
	src/agent/attribution/windows.c src/agent/attribution/windows.h
choice_sources = \
	src/library/choice/choose.c src/library/choice/profile.h src/library/choice/read.c
store_sources = \
	src/store/output_path.c src/store/output_path.h src/tables/counter_table.c src/tables/counter_table.h src/tables/describe.c \
	src/tables/describe.h src/store/h5.c src/store/h5.h src/store/ordered_vfd.c src/store/ordered_vfd.h src/store/reader.c \
	src/store/reader.h src/tables/schema.c src/tables/schema.h src/store/writer.c src/store/writer.h
job_sources = \
	src/library/mpi/budgets.c src/library/mpi/budgets.h src/library/mpi/checkpoint.c src/library/mpi/checkpoint.h src/library/mpi/clocks.c src/library/mpi/clocks.h \
	src/library/mpi/counters.c src/library/mpi/counters.h src/library/mpi/gather.c src/library/mpi/gather.h src/agent/inventory.c \
	src/agent/inventory.h src/tables/row_sums.c src/tables/row_sums.h src/agent/attribution/detail_tables.c src/agent/attribution/detail_tables.h \
	src/shm/mark_log.h src/library/mpi/monitor.c src/library/mpi/monitor.h src/shm/phase_log.c src/shm/phase_log.h \
	src/library/mpi/placement.c src/library/mpi/placement.h src/library/output/provenance.c src/library/output/provenance.h src/agent/attribution/region_energy.c \
	src/agent/attribution/region_energy.h src/library/mpi/batch_reduce.c src/library/mpi/batch_reduce.h src/agent/resolver.c src/agent/resolver.h src/library/mpi/run.c \
	src/library/mpi/run.h src/library/output/record_writer.c src/library/output/record_writer.h src/library/mpi/site_sums.c src/library/mpi/site_sums.h src/library/mpi/snapshot.c \
	src/library/mpi/snapshot.h src/library/mpi/stream.c src/library/mpi/stream.h src/library/output/summary.c src/library/output/summary.h src/library/mpi/timed.c \
	src/library/mpi/timed.h src/library/mpi/topology.c src/library/mpi/topology.h
api_sources = \
	src/library/api/calls.c src/library/api/fortran.c src/library/api/caller_state.h src/library/api/launched.c src/library/api/misuse.c src/library/api/misuse.h \
	src/library/api/profiles.c src/library/api/regions.c src/library/api/session.c src/library/api/session.h src/library/api/siblings.c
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
	src/cli/node_run.c src/cli/node_run.h src/cli/supervisor.c src/cli/supervisor.h src/cli/survey.c src/cli/survey.h \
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
