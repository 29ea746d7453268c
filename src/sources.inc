# The files of each folder. Makefile.inc says what is built from them.
base_sources = \
	src/common/base/backoff.h src/common/base/buffer.c src/common/base/buffer.h src/common/base/clock.c \
	src/common/base/clock.h src/common/base/code.c src/common/base/code.h src/common/base/common.h \
	src/common/base/cpu_time.c src/common/base/cpu_time.h src/common/base/cycle_clock.c \
	src/common/base/cycle_clock.h src/common/base/descriptors.c src/common/base/descriptors.h \
	src/common/base/domains.c src/common/base/domains.h src/common/base/executable.c src/common/base/executable.h \
	src/common/base/installation.c src/common/base/installation.h src/common/base/loader.c \
	src/common/base/loader.h src/common/base/message.c src/common/base/message.h src/common/base/sysfs.c \
	src/common/base/sysfs.h src/common/base/text.c src/common/base/text.h src/common/base/thread.c \
	src/common/base/thread.h src/common/base/units.c src/common/base/units.h src/common/base/watchdog.h
settings_sources = \
	src/common/settings/batch.c src/common/settings/batch.h src/common/settings/budgets.c \
	src/common/settings/budgets.h src/common/settings/counter_list.c src/common/settings/counter_list.h \
	src/common/settings/delays.c src/common/settings/delays.h src/common/settings/gpu_devices.c \
	src/common/settings/gpu_devices.h src/common/settings/job_identity.c src/common/settings/job_identity.h \
	src/common/settings/node_list.c src/common/settings/node_list.h src/common/settings/program_name.c \
	src/common/settings/program_name.h src/common/settings/settings.c src/common/settings/settings.h \
	src/common/settings/site_file.c src/common/settings/site_file.h src/common/settings/source_list.c \
	src/common/settings/source_list.h src/common/settings/tags.c src/common/settings/tags.h \
	src/common/settings/values.c src/common/settings/values.h src/common/settings/window_nodes.c \
	src/common/settings/window_nodes.h src/common/settings/work.c src/common/settings/work.h
tables_sources = \
	src/common/tables/annotation_names.h src/common/tables/bins.h src/common/tables/contribution.h \
	src/common/tables/counter_table.c src/common/tables/counter_table.h src/common/tables/describe.c \
	src/common/tables/describe.h src/common/tables/idle_cards.c src/common/tables/idle_cards.h \
	src/common/tables/lost_node.c src/common/tables/lost_node.h src/common/tables/node_summary.c \
	src/common/tables/node_summary.h src/common/tables/piece.c src/common/tables/piece.h \
	src/common/tables/placement.c src/common/tables/placement.h src/common/tables/row_sums.c \
	src/common/tables/row_sums.h src/common/tables/schema.c src/common/tables/schema.h \
	src/common/tables/second_host.c src/common/tables/second_host.h src/common/tables/sensor_delays.c \
	src/common/tables/sensor_delays.h src/common/tables/table_sums.c src/common/tables/table_sums.h
shm_sources = \
	src/common/shm/agent_shm.c src/common/shm/agent_shm.h src/common/shm/call_paths.c src/common/shm/call_paths.h \
	src/common/shm/count_sums.c src/common/shm/count_sums.h src/common/shm/label_ring.h \
	src/common/shm/latest_energy.c src/common/shm/latest_energy.h src/common/shm/mark_log.h \
	src/common/shm/node_shm.c src/common/shm/node_shm.h src/common/shm/phase_log.c src/common/shm/phase_log.h \
	src/common/shm/process_uses.h src/common/shm/run_shm.h src/common/shm/samples.h src/common/shm/segment.c \
	src/common/shm/segment.h src/common/shm/substep_names.c src/common/shm/substep_names.h \
	src/common/shm/thread_log.c src/common/shm/thread_log.h src/common/shm/visits.c src/common/shm/visits.h
parts_sources = \
	src/common/parts/part_file.c src/common/parts/part_file.h src/common/parts/part_folder.c \
	src/common/parts/part_folder.h src/common/parts/part_format.h src/common/parts/part_reader.c \
	src/common/parts/part_reader.h src/common/parts/rendezvous.c src/common/parts/rendezvous.h
papi_sources = \
	src/common/papi/events.c src/common/papi/events.h
protocol_sources = \
	src/common/protocol/connection.c src/common/protocol/connection.h src/common/protocol/messages.h \
	src/common/protocol/node_monitor_messages.h
store_sources = \
	src/common/store/h5.c src/common/store/h5.h src/common/store/ordered_vfd.c src/common/store/ordered_vfd.h \
	src/common/store/output_path.c src/common/store/output_path.h src/common/store/result_reader.c \
	src/common/store/result_reader.h src/common/store/writer.c src/common/store/writer.h
archive_sources = \
	src/common/archive/archive.c src/common/archive/archive.h src/common/archive/entry.c \
	src/common/archive/entry.h src/common/archive/host_ranges.c src/common/archive/host_ranges.h
symbols_sources = \
	src/common/symbols/symbol_names.c src/common/symbols/symbols.c src/common/symbols/symbols.h
task_profile_sources = \
	src/common/task_profile/choose.c src/common/task_profile/profile.h src/common/task_profile/read.c
helpers_sources = \
	src/common/helpers/agent_link.c src/common/helpers/agent_link.h src/common/helpers/agent_tables.c \
	src/common/helpers/exit_status.c src/common/helpers/exit_status.h src/common/helpers/helper.c \
	src/common/helpers/helper.h src/common/helpers/marked_contribution.h src/common/helpers/node_events.c \
	src/common/helpers/node_events.h src/common/helpers/readers.c src/common/helpers/readers.h \
	src/common/helpers/writer_link.c src/common/helpers/writer_link.h
output_sources = \
	src/common/output/output.c src/common/output/output.h src/common/output/provenance.c \
	src/common/output/provenance.h src/common/output/record_writer.c src/common/output/record_writer.h \
	src/common/output/summary.c src/common/output/summary.h
rank_sources = \
	src/rank/annotations.c src/rank/caller_state.h src/rank/launch.c src/rank/launch.h src/rank/live_figures.c \
	src/rank/live_figures.h src/rank/node_monitor_link.c src/rank/node_monitor_link.h src/rank/own_cost.c \
	src/rank/own_cost.h src/rank/own_use.c src/rank/own_use.h src/rank/preload_abi.h src/rank/rank_counters.c \
	src/rank/rank_counters.h src/rank/region_stack.h src/rank/regions.c src/rank/regions.h src/rank/run_lock.h \
	src/rank/thread_states.c src/rank/thread_states.h
library_sources = \
	src/library/api/calls.c src/library/api/finalize.c src/library/api/finalize.h src/library/api/fortran.c \
	src/library/api/misuse.c src/library/api/misuse.h src/library/api/pat_papi_calls.c \
	src/library/api/preload_attach.c src/library/api/profiles.c src/library/api/python.c src/library/api/regions.c \
	src/library/api/session.c src/library/api/session.h src/library/mpi/batch_reduce.c \
	src/library/mpi/batch_reduce.h src/library/mpi/clocks.c src/library/mpi/clocks.h src/library/mpi/counters.c \
	src/library/mpi/counters.h src/library/mpi/errors.c src/library/mpi/errors.h src/library/mpi/launch_comm.c \
	src/library/mpi/launch_comm.h src/library/mpi/monitor.c src/library/mpi/monitor.h \
	src/library/mpi/node_rounds.c src/library/mpi/node_rounds.h src/library/mpi/node_setup.c \
	src/library/mpi/node_setup.h src/library/mpi/rank_tables.c src/library/mpi/rank_tables.h src/library/mpi/run.c \
	src/library/mpi/run.h src/library/mpi/run_close.c src/library/mpi/table_merge.c src/library/mpi/table_merge.h \
	src/library/mpi/topology.c src/library/mpi/topology.h
preload_sources = \
	src/preload/annotated_calls.c src/preload/annotated_calls.h src/preload/annotations/kokkos.c \
	src/preload/annotations/kokkos.h src/preload/annotations/nvtx.c src/preload/annotations/nvtx.h \
	src/preload/annotations/nvtx_names.c src/preload/annotations/nvtx_names.h src/preload/annotations/openmp.c \
	src/preload/annotations/openmp.h src/preload/annotations/ranges.c src/preload/annotations/ranges.h \
	src/preload/binding.h src/preload/call_stack.c src/preload/call_stack.h src/preload/function_sampler.c \
	src/preload/function_sampler.h src/preload/instructions.c src/preload/instructions.h src/preload/libc_calls.c \
	src/preload/libc_calls.h src/preload/mappings.c src/preload/mappings.h src/preload/parallel_start.c \
	src/preload/parallel_start.h src/preload/process.c src/preload/process.h src/preload/programs_mpi.c \
	src/preload/programs_mpi.h src/preload/rank_marks.c src/preload/rank_marks.h src/preload/rank_run.c \
	src/preload/rank_run.h src/preload/safe_memory.c src/preload/safe_memory.h src/preload/slots.c \
	src/preload/slots.h src/preload/spawn.c src/preload/spawn.h src/preload/tool_loading.c \
	src/preload/tool_loading.h src/preload/trampoline.S src/preload/unwind_table.c src/preload/unwind_table.h \
	src/preload/unwinder.c src/preload/unwinder.h src/preload/wrapped.c src/preload/wrapped.h \
	src/preload/wrapper.c src/preload/wrapper.h
agent_sources = \
	src/agent/agent.c src/agent/agent.h src/agent/attribution/attached_logs.c \
	src/agent/attribution/attached_logs.h src/agent/attribution/attribution.c src/agent/attribution/attribution.h \
	src/agent/attribution/call_path_uses.c src/agent/attribution/call_path_uses.h \
	src/agent/attribution/detail_tables.c src/agent/attribution/detail_tables.h src/agent/attribution/modules.c \
	src/agent/attribution/modules.h src/agent/attribution/occupancy.c src/agent/attribution/occupancy.h \
	src/agent/attribution/rank_times.c src/agent/attribution/rank_times.h src/agent/attribution/region_energy.c \
	src/agent/attribution/region_energy.h src/agent/attribution/seconds.c src/agent/attribution/seconds.h \
	src/agent/attribution/site_stretches.c src/agent/attribution/site_stretches.h src/agent/attribution/sites.c \
	src/agent/attribution/sites.h src/agent/attribution/timeline_section.c \
	src/agent/attribution/timeline_section.h src/agent/attribution/windows.c src/agent/attribution/windows.h \
	src/agent/calibration/delay_lookup.c src/agent/calibration/delay_lookup.h src/agent/calibration/delay_paths.c \
	src/agent/calibration/delay_paths.h src/agent/calibration/stored_delays.c \
	src/agent/calibration/stored_delays.h src/agent/hardware.c src/agent/hardware.h src/agent/mark_resolver.c \
	src/agent/mark_resolver.h src/agent/meter/curve.c src/agent/meter/curve.h src/agent/meter/dating.c \
	src/agent/meter/dating.h src/agent/meter/energy_check.c src/agent/meter/energy_check.h \
	src/agent/meter/flagged_periods.c src/agent/meter/flagged_periods.h src/agent/meter/idle.c \
	src/agent/meter/node_meters.c src/agent/meter/node_meters.h src/agent/meter/node_meters_check.c \
	src/agent/meter/node_meters_open.c src/agent/meter/node_meters_private.h src/agent/meter/node_meters_unread.c \
	src/agent/meter/node_meters_watch.c src/agent/meter/retry.c src/agent/meter/retry.h src/agent/meter/sampler.c \
	src/agent/meter/sampler.h src/agent/meter/self_check.c src/agent/meter/self_check.h \
	src/agent/meter/sensor_choice.c src/agent/meter/sensor_choice.h src/agent/meter/sensor_row.c \
	src/agent/meter/sensor_row.h src/agent/meter/suspension.c src/agent/meter/suspension.h \
	src/agent/meter/tracker.c src/agent/meter/tracker.h src/agent/meter/update_times.c \
	src/agent/meter/update_times.h src/agent/node_tables.c src/agent/node_tables.h \
	src/agent/readers/choose_cards.c src/agent/readers/exchange.h src/agent/readers/reader_pool.c \
	src/agent/readers/reader_pool.h src/agent/roles.h src/agent/sensors/amd_gpu.h src/agent/sensors/amd_smi.c \
	src/agent/sensors/cpu.c src/agent/sensors/cpu.h src/agent/sensors/cray.c src/agent/sensors/gpu.c \
	src/agent/sensors/gpu.h src/agent/sensors/hwmon.c src/agent/sensors/hwmon.h src/agent/sensors/hwmon_acpi.c \
	src/agent/sensors/hwmon_intel_gpu.c src/agent/sensors/hwmon_occ.c src/agent/sensors/hwmon_sockets.c \
	src/agent/sensors/model.c src/agent/sensors/nvml.c src/agent/sensors/nvml_api.h src/agent/sensors/papi.c \
	src/agent/sensors/pci_gpus.c src/agent/sensors/pci_gpus.h src/agent/sensors/perf.c src/agent/sensors/rapl.c \
	src/agent/sensors/rocm.c src/agent/sensors/rocm_smi.c src/agent/sensors/rocm_smi_api.h \
	src/agent/sensors/source.c src/agent/sensors/source.h src/agent/sensors/survey.c src/agent/sensors/survey.h \
	src/agent/serve_events.c src/agent/serve_node.c src/agent/serve_reader.c src/agent/share/cpu_share.c \
	src/agent/share/cpu_share.h src/agent/share/own_gpus.c src/agent/share/own_gpus.h \
	src/agent/share/visible_devices.c src/agent/share/visible_devices.h
node_monitor_sources = \
	src/node_monitor/delivery.c src/node_monitor/delivery.h src/node_monitor/disk_tasks.c \
	src/node_monitor/disk_tasks.h src/node_monitor/disk_worker.c src/node_monitor/disk_worker.h \
	src/node_monitor/job_file.c src/node_monitor/job_file.h src/node_monitor/members.c src/node_monitor/members.h \
	src/node_monitor/node_rows.c src/node_monitor/node_rows.h src/node_monitor/node_start.c \
	src/node_monitor/node_start.h src/node_monitor/part_survey.c src/node_monitor/part_survey.h \
	src/node_monitor/process_watch.c src/node_monitor/process_watch.h src/node_monitor/serve_ranks.c \
	src/node_monitor/serve_ranks.h
writer_sources = \
	src/writer/archive_feed.c src/writer/archive_feed.h src/writer/job_tables.c src/writer/job_tables.h \
	src/writer/join.c src/writer/join.h src/writer/join_nodes.c src/writer/join_nodes.h src/writer/join_rows.c \
	src/writer/join_rows.h src/writer/main.c src/writer/openmp_names.c src/writer/openmp_names.h \
	src/writer/write_queue.c src/writer/write_queue.h
analysis_sources = \
	src/analysis/calibration/delay_fit.c src/analysis/calibration/delay_fit.h src/analysis/calibration/load_plan.c \
	src/analysis/calibration/load_plan.h src/analysis/calibration/self_test.c src/analysis/calibration/self_test.h \
	src/analysis/comparison/changes.c src/analysis/comparison/changes.h src/analysis/comparison/compared_run.c \
	src/analysis/comparison/compared_run.h src/analysis/comparison/gate.c src/analysis/comparison/gate.h \
	src/analysis/comparison/groups.c src/analysis/comparison/groups.h src/analysis/comparison/history.c \
	src/analysis/comparison/history.h src/analysis/comparison/scaling.c src/analysis/comparison/scaling.h \
	src/analysis/comparison/trend.c src/analysis/comparison/trend.h src/analysis/fit/blur.c \
	src/analysis/fit/contexts.c src/analysis/fit/contexts.h src/analysis/fit/delay_search.c \
	src/analysis/fit/delay_search.h src/analysis/fit/estimate.c src/analysis/fit/estimate.h \
	src/analysis/fit/fitting.c src/analysis/fit/fitting.h src/analysis/fit/known_delay.c \
	src/analysis/fit/node_sample.c src/analysis/fit/node_sample.h src/analysis/fit/noise.c \
	src/analysis/fit/noise.h src/analysis/fit/pool.c src/analysis/fit/pool.h src/analysis/fit/regression.c \
	src/analysis/fit/regression.h src/analysis/fit/ridge.c src/analysis/fit/ridge.h src/analysis/fit/sensor_fit.c \
	src/analysis/fit/sensor_fit.h src/analysis/fit/shapes.c src/analysis/fit/shapes.h src/analysis/fit/ticks.c \
	src/analysis/fit/ticks.h src/analysis/fit/unknown_delay.c src/analysis/fit/visits.c src/analysis/fit/visits.h \
	src/analysis/job/cut_energy.c src/analysis/job/cut_energy.h src/analysis/job/host_intervals.c \
	src/analysis/job/host_intervals.h src/analysis/job/hosts.c src/analysis/job/hosts.h src/analysis/job/job.c \
	src/analysis/job/job.h src/analysis/job/job_step_file.c src/analysis/job/job_step_file.h \
	src/analysis/job/overlap.c src/analysis/job/overlap.h src/analysis/meter_quality.h \
	src/analysis/name_set.c src/analysis/name_set.h \
	src/analysis/run/allocation.c src/analysis/run/allocation.h src/analysis/run/call_tree.c \
	src/analysis/run/call_tree.h src/analysis/run/callers.c src/analysis/run/callers.h \
	src/analysis/run/conditions.c src/analysis/run/conditions.h src/analysis/run/counts.c \
	src/analysis/run/counts.h src/analysis/run/function_tables.c src/analysis/run/function_tables.h \
	src/analysis/run/functions.c src/analysis/run/functions.h src/analysis/run/inclusive.c \
	src/analysis/run/inclusive.h src/analysis/run/log_columns.c src/analysis/run/log_columns.h \
	src/analysis/run/log_lines.c src/analysis/run/log_lines.h src/analysis/run/meters.c src/analysis/run/meters.h \
	src/analysis/run/old_log.c src/analysis/run/old_log.h src/analysis/run/overhead.c src/analysis/run/overhead.h \
	src/analysis/run/power.c src/analysis/run/power.h src/analysis/run/recurrences.c \
	src/analysis/run/recurrences.h src/analysis/run/regions.c src/analysis/run/regions.h src/analysis/run/result.c \
	src/analysis/run/result.h src/analysis/run/run_file.c src/analysis/run/run_file.h src/analysis/run/step_fit.c \
	src/analysis/run/step_fit.h src/analysis/run/steps.c src/analysis/run/steps.h src/analysis/run/substeps.c \
	src/analysis/run/substeps.h src/analysis/run/subtree_sums.c src/analysis/run/subtree_sums.h \
	src/analysis/run/suspended.c src/analysis/run/suspended.h src/analysis/statistics.c src/analysis/statistics.h \
	src/analysis/tuning/search.c src/analysis/tuning/search.h src/analysis/tuning/trials.c \
	src/analysis/tuning/trials.h src/analysis/usage/entry_file.c src/analysis/usage/entry_file.h \
	src/analysis/usage/host_sweep.c src/analysis/usage/host_sweep.h src/analysis/usage/ledger.c \
	src/analysis/usage/ledger.h src/analysis/usage/waste.c src/analysis/usage/waste.h
cli_sources = \
	src/cli/calibrate/calibrate.c src/cli/calibrate/calibration.c src/cli/calibrate/calibration.h \
	src/cli/calibrate/calibration_output.c src/cli/calibrate/calibration_output.h \
	src/cli/calibrate/switched_load.c src/cli/calibrate/switched_load.h src/cli/compare/compare.c \
	src/cli/compare/compare.h src/cli/compare/compare_baseline.c src/cli/compare/compare_baseline.h \
	src/cli/compare/compare_document.c src/cli/compare/compare_json.c src/cli/compare/compare_phases.c \
	src/cli/compare/compare_scaling.c src/cli/compare/run_files.c src/cli/compare/run_files.h \
	src/cli/export/export.c src/cli/export/export.h src/cli/export/export_csv.c src/cli/export/export_epeec.c \
	src/cli/export/export_folded.c src/cli/export/export_old_logs.c src/cli/export/export_otf2.c \
	src/cli/export/export_perfetto.c src/cli/export/trace.c src/cli/export/trace.h src/cli/history/history.c \
	src/cli/history/history.h src/cli/history/history_output.c src/cli/history/history_verdict.c src/cli/main.c \
	src/cli/report/findings.c src/cli/report/findings.h src/cli/report/findings_hardware.c \
	src/cli/report/findings_ranks.c src/cli/report/findings_steps.c src/cli/report/flame_graph.c \
	src/cli/report/flame_graph.h src/cli/report/report.c src/cli/report/report.h \
	src/cli/report/report_allocation.c src/cli/report/report_allocation.h src/cli/report/report_brief.c \
	src/cli/report/report_document.c src/cli/report/report_estimates.c src/cli/report/report_estimates.h \
	src/cli/report/report_figures.c src/cli/report/report_figures.h src/cli/report/report_fit.c \
	src/cli/report/report_fit.h src/cli/report/report_functions.c src/cli/report/report_functions.h \
	src/cli/report/report_job.c src/cli/report/report_job.h src/cli/report/report_job_findings.c \
	src/cli/report/report_json.c src/cli/report/report_methods.c src/cli/report/report_other_job_steps.c \
	src/cli/report/report_overview.c src/cli/report/report_overview.h src/cli/report/report_power_figures.c \
	src/cli/report/report_sections.c src/cli/report/report_sections.h src/cli/report/report_sentences.h \
	src/cli/report/report_watch.c src/cli/run/launcher.c src/cli/run/launcher.h src/cli/run/program.c \
	src/cli/run/program.h src/cli/run/run.c src/cli/run/supervisor.c src/cli/run/supervisor.h \
	src/cli/sensors/capture.c src/cli/sensors/capture.h src/cli/sensors/live_sensors.c \
	src/cli/sensors/live_sensors.h src/cli/sensors/sensors.c src/cli/shared/command.c src/cli/shared/command.h \
	src/cli/shared/csv.c src/cli/shared/csv.h src/cli/shared/damaged_files.c src/cli/shared/damaged_files.h \
	src/cli/shared/document.c src/cli/shared/document.h src/cli/shared/folder_walk.c src/cli/shared/folder_walk.h \
	src/cli/shared/json.c src/cli/shared/json.h src/cli/shared/option_values.c src/cli/shared/option_values.h \
	src/cli/shared/output.c src/cli/shared/output.h src/cli/shared/plot.c src/cli/shared/plot.h \
	src/cli/shared/presentation.c src/cli/shared/presentation.h src/cli/shared/printable.c \
	src/cli/shared/printable.h src/cli/shared/style_sheet.h src/cli/shared/svg.c src/cli/shared/svg.h \
	src/cli/shared/text_table.c src/cli/shared/text_table.h src/cli/tune/child.c src/cli/tune/child.h \
	src/cli/tune/choices.c src/cli/tune/choices.h src/cli/tune/command_words.c src/cli/tune/command_words.h \
	src/cli/tune/idle_values.c src/cli/tune/tune.c src/cli/tune/tuning.h src/cli/tune/tuning_folder.c \
	src/cli/tune/tuning_output.c src/cli/tune/tuning_run.c src/cli/usage/period.c src/cli/usage/period.h \
	src/cli/usage/usage.c src/cli/usage/usage.h src/cli/usage/usage_output.c
