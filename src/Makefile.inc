base_sources = \
	src/base/backoff.h src/base/buffer.c src/base/buffer.h src/base/clock.c src/base/clock.h src/base/code.c \
	src/base/code.h src/base/common.h src/base/executable.c src/base/executable.h src/base/loader.c src/base/loader.h \
	src/base/message.c src/base/message.h src/base/sysfs.c src/base/sysfs.h src/base/text.c src/base/text.h \
	src/base/thread.c src/base/thread.h src/base/units.c src/base/units.h src/base/watchdog.h
settings_sources = \
	src/settings/batch.c src/settings/batch.h src/settings/budgets.c src/settings/budgets.h \
	src/settings/counter_list.c src/settings/counter_list.h src/settings/delays.c src/settings/delays.h \
	src/settings/job_identity.c src/settings/job_identity.h src/settings/node_list.c src/settings/node_list.h \
	src/settings/settings.c src/settings/settings.h src/settings/source_list.c src/settings/source_list.h \
	src/settings/values.c src/settings/values.h src/settings/window_nodes.c src/settings/window_nodes.h
tables_sources = \
	src/tables/counter_table.c src/tables/counter_table.h src/tables/describe.c src/tables/describe.h \
	src/tables/figures.c src/tables/figures.h src/tables/lost_node.c src/tables/lost_node.h src/tables/node_summary.c \
	src/tables/node_summary.h src/tables/piece.c src/tables/piece.h src/tables/row_sums.c src/tables/row_sums.h \
	src/tables/schema.c src/tables/schema.h src/tables/sensor_delays.c src/tables/sensor_delays.h src/tables/share.h \
	src/tables/table_sums.c src/tables/table_sums.h
shm_sources = \
	src/shm/agent_shm.c src/shm/agent_shm.h src/shm/count_sums.c src/shm/count_sums.h src/shm/label_ring.h \
	src/shm/mark_log.h src/shm/node_shm.c src/shm/node_shm.h src/shm/phase_log.c src/shm/phase_log.h src/shm/run_shm.h \
	src/shm/samples.h src/shm/segment.c src/shm/segment.h src/shm/thread_log.c src/shm/thread_log.h src/shm/visits.c \
	src/shm/visits.h
protocol_sources = \
	src/protocol/connection.c src/protocol/connection.h src/protocol/messages.h src/protocol/run_messages.h
papi_sources = \
	src/papi/events.c src/papi/events.h
parts_sources = \
	src/parts/job_claim.c src/parts/job_claim.h src/parts/part_file.c src/parts/part_file.h src/parts/part_folder.c \
	src/parts/part_folder.h src/parts/part_format.h src/parts/part_reader.c src/parts/part_reader.h
regions_sources = \
	src/library/preload_abi.h src/library/regions.c src/library/regions.h src/library/thread_states.c \
	src/library/thread_states.h
client_sources = \
	src/library/choice/choose.c src/library/choice/profile.h src/library/choice/read.c \
	src/library/helpers/agent_link.c src/library/helpers/agent_link.h src/library/helpers/agent_tables.c \
	src/library/helpers/helper.c src/library/helpers/helper.h src/library/helpers/helper_find.c \
	src/library/helpers/marked_share.h src/library/helpers/node_events.c src/library/helpers/node_events.h \
	src/library/helpers/readers.c src/library/helpers/readers.h src/library/helpers/run_link.c \
	src/library/helpers/run_link.h src/library/helpers/writer_link.c src/library/helpers/writer_link.h \
	src/library/launch.c src/library/launch.h src/library/output/output.c src/library/output/output.h \
	src/library/output/provenance.c src/library/output/provenance.h src/library/output/record_writer.c \
	src/library/output/record_writer.h src/library/output/summary.c src/library/output/summary.h \
	src/library/placement.c src/library/placement.h src/library/rank_counters.c src/library/rank_counters.h
mpi_sources = \
	src/library/api/caller_state.h src/library/api/calls.c src/library/api/finalize.c src/library/api/finalize.h \
	src/library/api/fortran.c src/library/api/launched.c src/library/api/misuse.c src/library/api/misuse.h \
	src/library/api/profiles.c src/library/api/regions.c src/library/api/run_lock.h src/library/api/session.c \
	src/library/api/session.h src/library/api/siblings.c src/library/mpi/batch_reduce.c src/library/mpi/batch_reduce.h \
	src/library/mpi/clocks.c src/library/mpi/clocks.h src/library/mpi/counters.c src/library/mpi/counters.h \
	src/library/mpi/errors.c src/library/mpi/errors.h src/library/mpi/monitor.c src/library/mpi/monitor.h \
	src/library/mpi/node_rounds.c src/library/mpi/node_rounds.h src/library/mpi/node_setup.c \
	src/library/mpi/node_setup.h src/library/mpi/rank_link.c src/library/mpi/rank_link.h src/library/mpi/rank_tables.c \
	src/library/mpi/rank_tables.h src/library/mpi/run.c src/library/mpi/run.h src/library/mpi/run_close.c \
	src/library/mpi/table_merge.c src/library/mpi/table_merge.h src/library/mpi/topology.c src/library/mpi/topology.h
agent_sources = \
	src/agent/agent.c src/agent/agent.h src/agent/attribution/attached_logs.c src/agent/attribution/attached_logs.h \
	src/agent/attribution/attribution.c src/agent/attribution/attribution.h src/agent/attribution/detail_tables.c \
	src/agent/attribution/detail_tables.h src/agent/attribution/occupancy.c src/agent/attribution/occupancy.h \
	src/agent/attribution/region_energy.c src/agent/attribution/region_energy.h src/agent/attribution/seconds.c \
	src/agent/attribution/seconds.h src/agent/attribution/site_stretches.c src/agent/attribution/site_stretches.h \
	src/agent/attribution/sites.c src/agent/attribution/sites.h src/agent/attribution/track.c \
	src/agent/attribution/track.h src/agent/attribution/windows.c src/agent/attribution/windows.h \
	src/agent/calibration/delay_lookup.c src/agent/calibration/delay_lookup.h src/agent/calibration/delay_paths.c \
	src/agent/calibration/delay_paths.h src/agent/calibration/stored_delays.c src/agent/calibration/stored_delays.h \
	src/agent/meter/account.c src/agent/meter/account.h src/agent/meter/curve.c src/agent/meter/curve.h \
	src/agent/meter/dating.c src/agent/meter/dating.h src/agent/meter/episodes.c src/agent/meter/episodes.h \
	src/agent/meter/idle.c src/agent/meter/meter.c src/agent/meter/meter.h src/agent/meter/meter_open.c \
	src/agent/meter/meter_private.h src/agent/meter/meter_watch.c src/agent/meter/sampler.c src/agent/meter/sampler.h \
	src/agent/meter/sensor_row.c src/agent/meter/sensor_row.h src/agent/meter/suspension.c \
	src/agent/meter/suspension.h src/agent/meter/tracker.c src/agent/meter/tracker.h src/agent/node_tables.c \
	src/agent/node_tables.h src/agent/readers/choose_cards.c src/agent/readers/exchange.h \
	src/agent/readers/reader_pool.c src/agent/readers/reader_pool.h src/agent/readers/serve_reader.c \
	src/agent/resolver.c src/agent/resolver.h src/agent/roles.h src/agent/sensors/amd_gpu.h \
	src/agent/sensors/amd_smi.c src/agent/sensors/cpu.c src/agent/sensors/cpu.h src/agent/sensors/cray.c \
	src/agent/sensors/gpu.c src/agent/sensors/gpu.h src/agent/sensors/hwmon.c src/agent/sensors/model.c \
	src/agent/sensors/nvml.c src/agent/sensors/nvml_api.h src/agent/sensors/papi.c src/agent/sensors/perf.c \
	src/agent/sensors/rapl.c src/agent/sensors/rocm.c src/agent/sensors/rocm_smi.c src/agent/sensors/rocm_smi_api.h \
	src/agent/sensors/source.c src/agent/sensors/source.h src/agent/serve_events.c src/agent/serve_node.c
node_run_sources = \
	src/node_run/delivery.c src/node_run/delivery.h src/node_run/disk_tasks.c src/node_run/disk_tasks.h \
	src/node_run/disk_worker.c src/node_run/disk_worker.h src/node_run/job_file.c src/node_run/job_file.h \
	src/node_run/members.c src/node_run/members.h src/node_run/node_rows.c src/node_run/node_rows.h \
	src/node_run/node_start.c src/node_run/node_start.h src/node_run/part_survey.c src/node_run/part_survey.h \
	src/node_run/serve_run.c src/node_run/serve_run.h
store_sources = \
	src/store/h5.c src/store/h5.h src/store/ordered_vfd.c src/store/ordered_vfd.h src/store/output_path.c \
	src/store/output_path.h src/store/reader.c src/store/reader.h src/store/writer.c src/store/writer.h
writer_sources = \
	src/writer/job_tables.c src/writer/job_tables.h src/writer/join.c src/writer/join.h src/writer/join_nodes.c \
	src/writer/join_nodes.h src/writer/join_rows.c src/writer/join_rows.h src/writer/main.c src/writer/write_queue.c \
	src/writer/write_queue.h
analysis_sources = \
	src/analysis/counts.c src/analysis/counts.h src/analysis/cut_energy.c src/analysis/cut_energy.h \
	src/analysis/delay_fit.c src/analysis/delay_fit.h src/analysis/digest.c src/analysis/digest.h \
	src/analysis/estimate.c src/analysis/estimate.h src/analysis/fit/contexts.c src/analysis/fit/contexts.h \
	src/analysis/fit/delay_search.c src/analysis/fit/delay_search.h src/analysis/fit/node_sample.c \
	src/analysis/fit/node_sample.h src/analysis/fit/noise.c src/analysis/fit/noise.h src/analysis/fit/pool.c \
	src/analysis/fit/pool.h src/analysis/fit/regression.c src/analysis/fit/regression.h src/analysis/fit/ridge.c \
	src/analysis/fit/ridge.h src/analysis/fit/sensor_fit.c src/analysis/fit/sensor_fit.h src/analysis/fit/shapes.c \
	src/analysis/fit/shapes.h src/analysis/fit/ticks.c src/analysis/fit/ticks.h src/analysis/fit/visits.c \
	src/analysis/fit/visits.h src/analysis/functions.c src/analysis/functions.h src/analysis/groups.c \
	src/analysis/groups.h src/analysis/history.c src/analysis/history.h src/analysis/hosts.c src/analysis/hosts.h \
	src/analysis/job.c src/analysis/job.h src/analysis/load_plan.c src/analysis/load_plan.h src/analysis/log_lines.c \
	src/analysis/log_lines.h src/analysis/meters.c src/analysis/meters.h src/analysis/old_log.c src/analysis/old_log.h \
	src/analysis/overlap.c src/analysis/overlap.h src/analysis/phases.c src/analysis/phases.h src/analysis/power.c \
	src/analysis/power.h src/analysis/regions.c src/analysis/regions.h src/analysis/result.c src/analysis/result.h \
	src/analysis/run_file.c src/analysis/run_file.h src/analysis/scaling.c src/analysis/scaling.h \
	src/analysis/self_test.c src/analysis/self_test.h src/analysis/statistics.c src/analysis/statistics.h \
	src/analysis/step_file.c src/analysis/step_file.h src/analysis/step_fit.c src/analysis/step_fit.h \
	src/analysis/steps.c src/analysis/steps.h src/analysis/stretches.c src/analysis/stretches.h \
	src/analysis/suspended.c src/analysis/suspended.h src/analysis/symbol_names.c src/analysis/symbols.c \
	src/analysis/symbols.h
cli_sources = \
	src/cli/calibrate.c src/cli/calibration.c src/cli/calibration.h src/cli/calibration_forms.c \
	src/cli/calibration_forms.h src/cli/command.c src/cli/command.h src/cli/compare.c src/cli/compare.h \
	src/cli/compare_json.c src/cli/compare_page.c src/cli/compare_scaling.c src/cli/export.c src/cli/export.h \
	src/cli/export_csv.c src/cli/export_epeec.c src/cli/export_logs.c src/cli/export_otf2.c src/cli/export_perfetto.c \
	src/cli/findings.c src/cli/findings.h src/cli/grid.c src/cli/grid.h src/cli/history.c src/cli/history.h \
	src/cli/history_forms.c src/cli/json.c src/cli/json.h src/cli/launcher.c src/cli/launcher.h src/cli/main.c \
	src/cli/output.c src/cli/output.h src/cli/page.c src/cli/page.h src/cli/plot.c src/cli/plot.h \
	src/cli/presentation.c src/cli/presentation.h src/cli/printable.c src/cli/printable.h src/cli/program.c \
	src/cli/program.h src/cli/report.c src/cli/report.h src/cli/report_figures.c src/cli/report_figures.h \
	src/cli/report_fit.c src/cli/report_fit.h src/cli/report_job.c src/cli/report_job.h src/cli/report_job_findings.c \
	src/cli/report_json.c src/cli/report_other_steps.c src/cli/report_page.c src/cli/report_power.c \
	src/cli/report_sections.c src/cli/report_sections.h src/cli/run.c src/cli/sensors.c src/cli/supervisor.c \
	src/cli/supervisor.h src/cli/survey.c src/cli/survey.h src/cli/switched_load.c src/cli/switched_load.h \
	src/cli/trace.c src/cli/trace.h
preload_sources = \
	src/preload/binding.h src/preload/instructions.c src/preload/instructions.h src/preload/libc_calls.c \
	src/preload/libc_calls.h src/preload/mappings.c src/preload/mappings.h src/preload/process.c src/preload/process.h \
	src/preload/programs_mpi.c src/preload/programs_mpi.h src/preload/rank_marks.c src/preload/rank_marks.h \
	src/preload/rank_run.c src/preload/rank_run.h src/preload/slots.c src/preload/slots.h src/preload/spawn.c \
	src/preload/spawn.h src/preload/threads.c src/preload/threads.h src/preload/trampoline.S src/preload/wrapped.c \
	src/preload/wrapped.h src/preload/wrapper.c src/preload/wrapper.h

# Nothing but the library's own sources knows MPI.
without_mpi = $(AM_CPPFLAGS) -DPM_MPI_WITHOUT_MPI -DLIBDIR='"$(libdir)"' -DSYSCONFDIR='"$(sysconfdir)"'

# What may run inside an application, short of MPI; the parts of a launched run; what runs in the agent; and what needs HDF5.
noinst_LTLIBRARIES = libcommon.la libparts.la libagent.la libstore.la libanalysis.la
libcommon_la_SOURCES = $(base_sources) $(settings_sources) $(tables_sources) $(shm_sources) $(protocol_sources) \
	$(papi_sources) $(regions_sources) $(client_sources)
libcommon_la_CPPFLAGS = $(without_mpi)
libparts_la_SOURCES = $(parts_sources)
libparts_la_CPPFLAGS = $(without_mpi)
libagent_la_SOURCES = $(agent_sources)
libagent_la_CPPFLAGS = $(without_mpi)
libstore_la_SOURCES = $(store_sources)
libstore_la_CPPFLAGS = $(without_mpi)
libanalysis_la_SOURCES = $(analysis_sources)
libanalysis_la_CPPFLAGS = $(without_mpi)
own_libraries = libanalysis.la libstore.la libagent.la libparts.la libcommon.la

# Named by each user, because libtool does not pass a run path on from a library that is not installed.
analysis_libraries = $(HDF5_LIBS) $(LAPACKE_LIBS) $(LIBDW_LIBS)

# Linked as C, so that it needs no Fortran run time. Never unloaded, since MPI and threads keep callbacks into it.
lib_LTLIBRARIES = libpmmpi.la
libpmmpi_la_SOURCES = $(mpi_sources)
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
helper_main_sources = src/protocol/helper_main.c src/protocol/helper_main.h
pm_mpi_agent_SOURCES = src/agent/main.c $(node_run_sources) $(helper_main_sources)
pm_mpi_agent_CPPFLAGS = $(without_mpi)
pm_mpi_agent_LDFLAGS = -Wl,--as-needed
pm_mpi_agent_LDADD = libagent.la libparts.la libcommon.la
pm_mpi_writer_SOURCES = $(writer_sources) $(helper_main_sources)
pm_mpi_writer_CPPFLAGS = $(without_mpi)
pm_mpi_writer_LDFLAGS = -Wl,--as-needed
pm_mpi_writer_LDADD = libstore.la libparts.la libcommon.la $(HDF5_LIBS)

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
