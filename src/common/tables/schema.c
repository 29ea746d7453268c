#include "common/tables/schema.h"

#include "common/base/text.h"

#include <string.h>
#include <time.h>

/* These macros derive each column's type, offset and size from a member of ROW, which is defined anew for each
 * table. */
// clang-format off
#define MEMBER(member) (((ROW *)0)->member)
#define TYPE_OF(value) _Generic((value), int8_t: COLUMN_I8, int32_t: COLUMN_I32, uint32_t: COLUMN_U32, \
                                         int64_t: COLUMN_I64, float: COLUMN_F32, double: COLUMN_F64, \
                                         char *: COLUMN_TEXT)
#define NAMED(name, member) {name, TYPE_OF(MEMBER(member)), offsetof(ROW, member), sizeof MEMBER(member)}
#define COLUMN(member) NAMED(#member, member)
// NOLINTBEGIN(bugprone-macro-parentheses): these take the names of members
#define COMPONENTS(suffix, array) \
    NAMED(suffix, array[COMPONENT_TOTAL]), NAMED("cpu_" suffix, array[COMPONENT_CPU]), \
    NAMED("memory_" suffix, array[COMPONENT_MEMORY]), NAMED("gpu_" suffix, array[COMPONENT_GPU])
#define RECORD(in) \
    NAMED("time_s", in time_s), NAMED("step", in step), NAMED("substep", in substep), \
    {"kind", COLUMN_KIND, offsetof(ROW, in kind), sizeof(int32_t)}, \
    COMPONENTS("energy_j", in measures.energy_j), COMPONENTS("power_w", in measures.power_w), \
    NAMED("nodes_reporting", in measures.nodes_reporting), NAMED("flags", in measures.flags)
// NOLINTEND(bugprone-macro-parentheses)
#define TABLE(name, chunk_rows, ...) \
    const struct table name##_table = {#name, sizeof(ROW), chunk_rows, (const struct column[]){__VA_ARGS__}, \
                                       COUNT_OF(((const struct column[]){__VA_ARGS__}))}

#define ROW struct record
TABLE(records, 2048, RECORD());
#undef ROW

#define ROW struct node_record
TABLE(node_records, 1024,
      COLUMN(row), COLUMN(node), COLUMN(rank), RECORD(record.),
      NAMED("cpu0_temp_c", gauges.cpu_temp_c[0]), NAMED("cpu1_temp_c", gauges.cpu_temp_c[1]),
      NAMED("cpu2_temp_c", gauges.cpu_temp_c[2]), NAMED("cpu3_temp_c", gauges.cpu_temp_c[3]),
      NAMED("power_cap_w", gauges.power_cap_w), NAMED("gpu_power_cap_w", gauges.gpu_power_cap_w),
      NAMED("gpu_busy_percent", gauges.gpu_busy_percent), NAMED("gpu_reported_power_w", gauges.gpu_reported_power_w));
#undef ROW

#define ROW struct substep_name_row
TABLE(substep_names, 16, COLUMN(substep), COLUMN(name));
#undef ROW

#define ROW struct node_row
TABLE(nodes, 32,
      COLUMN(host), COLUMN(rank), COLUMN(ranks), COLUMN(cpus), COLUMN(cpus_allowed), COLUMN(time_s),
      COMPONENTS("energy_j", energy_j), COLUMN(coverage), COLUMN(idle_power_w), COLUMN(start_s), COLUMN(estimated),
      COLUMN(flags), COLUMN(scope), COLUMN(problem), NAMED("location", place.location),
      NAMED("cabinet", place.cabinet), NAMED("chassis", place.chassis), NAMED("affinity", place.affinity),
      COLUMN(start_unix_s), COLUMN(remarks), COLUMN(machine_id), COLUMN(busy_cpus), COLUMN(own_cpu_share),
      COLUMN(gpus), COLUMN(own_gpus), COLUMN(own_gpu_energy_j));
#undef ROW

#define ROW struct sensor_row
TABLE(sensors, 64,
      COLUMN(node), COLUMN(index), COLUMN(source), COLUMN(name), COLUMN(domain), COLUMN(method), COLUMN(counted),
      COLUMN(in_part), COLUMN(flags), COLUMN(energy_j), COLUMN(mean_reported), COLUMN(first_reading_j),
      COLUMN(idle_power_w), COLUMN(tick_s), COLUMN(gap_s), COLUMN(integrated_s), COLUMN(wraps), COLUMN(note),
      COLUMN(delay_s), COLUMN(delay_error_s), COLUMN(own));
#undef ROW

#define ROW struct event_row
TABLE(events, 64,
      COLUMN(node), COLUMN(flags), COLUMN(source), COLUMN(name), COLUMN(start_s), COLUMN(end_s), COLUMN(affected_s),
      COLUMN(value));
#undef ROW

#define ROW struct timeline_row
TABLE(timeline, 1024,
      COLUMN(node), COLUMN(sensor), COLUMN(start_s), COLUMN(end_s), COLUMN(energy_j), COLUMN(power_w),
      COLUMN(peak_power_w), COLUMN(flags));
#undef ROW

#define ROW struct region_row
#define REGION_SUMS \
    COLUMN(threads), COLUMN(nodes), COLUMN(calls), COLUMN(time_s), COLUMN(total_time_s), \
    COLUMN(total_exclusive_time_s), COMPONENTS("energy_j", inclusive.energy_j), \
    NAMED("static_energy_j", inclusive.static_j), COMPONENTS("exclusive_energy_j", exclusive.energy_j), \
    NAMED("static_exclusive_energy_j", exclusive.static_j)
TABLE(regions, 32,
      COLUMN(name), COLUMN(variant), REGION_SUMS, NAMED("least_node_energy_j", least_node_j),
      NAMED("most_node_energy_j", most_node_j));
TABLE(region_paths, 32, COLUMN(name), COLUMN(parent), COLUMN(region), COLUMN(outermost), REGION_SUMS);
#undef ROW

#define ROW struct region_meter_row
TABLE(region_meters, 64,
      COLUMN(region), COLUMN(index), COLUMN(source), COLUMN(name), COLUMN(domain), COLUMN(in_part), COLUMN(route),
      COLUMN(energy_j), COLUMN(exclusive_energy_j), COLUMN(static_energy_j));
#undef ROW

#define ROW struct visit_row
TABLE(region_visits, 1024, COLUMN(path), COLUMN(node), COLUMN(rank), COLUMN(thread), COLUMN(start_s), COLUMN(end_s));
#undef ROW

#define CODE_USE \
    NAMED("time_s", use.time_s), NAMED("cpu_time_s", use.cpu_time_s), COMPONENTS("energy_j", use.energy_j), \
    NAMED("instructions", use.instructions)

#define ROW struct site_row
TABLE(function_sites, 512, COLUMN(module), COLUMN(offset), CODE_USE, COLUMN(function));
#undef ROW

#define ROW struct call_path_row
TABLE(call_paths, 256, COLUMN(parent), COLUMN(module), COLUMN(offset), CODE_USE, COLUMN(function), COLUMN(source_line));
#undef ROW

#define ROW struct source_line_row
TABLE(source_lines, 64, COLUMN(file), COLUMN(line), COLUMN(function), CODE_USE);
#undef ROW

#define ROW struct module_row
TABLE(function_modules, 16, COLUMN(path), COLUMN(size), COLUMN(modified));
#undef ROW

#define ROW struct function_row
TABLE(functions, 32, COLUMN(name), COLUMN(module), CODE_USE);
#undef ROW

#define ROW struct rank_row
TABLE(ranks, 64,
      COLUMN(node), COLUMN(rank), COLUMN(weight), COLUMN(time_s), COLUMN(wait_s), COLUMN(cpu_time_s), COLUMN(cpus),
      COLUMN(ready_threads), COLUMN(queued_share));
#undef ROW

#define ROW struct region_ranks_row
TABLE(region_ranks, 32, COLUMN(region), COLUMN(total_s), COLUMN(most_s), COLUMN(most_rank));
#undef ROW

#define ROW struct hardware_row
TABLE(hardware, 32,
      COLUMN(node), COLUMN(cpu_model), COLUMN(governor), COLUMN(cpu_clock_hz), COLUMN(cpu_clock_limit_hz),
      COLUMN(cpu_power_cap_w), COLUMN(gpu_clock_hz));
#undef ROW

#define ROW struct overhead_row
TABLE(overhead, 128, COLUMN(node), COLUMN(open_s), COLUMN(in_rank_s), COLUMN(helpers_s));
#undef ROW

#define ROW struct fit_update_row
TABLE(fit_updates, 512,
      COLUMN(node), COLUMN(sensor), COLUMN(window), COLUMN(subject), COLUMN(flags), COLUMN(weight), COLUMN(time_s),
      COLUMN(meter_time_s), COLUMN(energy_j));
#undef ROW

#define ROW struct fit_stretch_row
TABLE(fit_stretches, 1024,
      COLUMN(start_s), COLUMN(length_s), COLUMN(share), COLUMN(node), COLUMN(label), COLUMN(subject), COLUMN(kind));
#undef ROW

/* `complete` comes last, so that it is written after the other attributes. */
#define ROW struct run_attributes
TABLE(attributes, 1,
      COLUMN(format_version), COLUMN(estimated), COLUMN(scope), COLUMN(coverage), COLUMN(nodes), COLUMN(ranks),
      COLUMN(threads_per_rank), COLUMN(library_version), COLUMN(start_time), COLUMN(job_id), COLUMN(command_line),
      COLUMN(tags), COLUMN(affinity), COLUMN(counter_resets), COLUMN(checkpoint_s), COLUMN(flag_names),
      COLUMN(unmeasured_ranks), COLUMN(parts), COLUMN(counter_kinds), NAMED("work", work.amount),
      NAMED("work_unit", work.unit), NAMED("user", job.user), NAMED("account", job.account),
      NAMED("partition", job.partition), NAMED("job_name", job.name), NAMED("cluster", job.cluster),
      NAMED("allocated_nodes", job.allocated_nodes), COLUMN(program), COLUMN(mpi_library), COLUMN(run_id),
      COLUMN(complete));
#undef ROW
// clang-format on

const struct column exit_status_attribute = {.name = "exit_status", .type = COLUMN_I32, .size = sizeof(int32_t)};

const char *const kind_names[KIND_COUNT] = {"open", "mark", "before_barrier", "after_barrier", "timed", "close"};

#define DESCRIBE_TABLE(id, table, merging) [id] = {table, merging},
static const struct {
    const struct table *table;
    enum table_merging merging;
} travelling_tables[TABLE_COUNT] = {FOR_ALL_TABLES(DESCRIBE_TABLE)};

const struct table *table_of(enum table_id table)
{
    return travelling_tables[table].table;
}

enum table_merging table_merging(enum table_id table)
{
    return travelling_tables[table].merging;
}

bool table_is_summed(enum table_id table)
{
    return table < TABLE_COUNT && table_merging(table) == SUMMED_BY_KEY;
}

enum table_id table_next_summed(enum table_id table)
{
    do
        table++;
    while (table < TABLE_COUNT && !table_is_summed(table));
    return table;
}

const struct column *table_column(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
    return NULL;
}

void table_blank_row(const struct table *table, void *row)
{
    memset(row, 0, table->row_size);
    for (size_t i = 0; i < table->column_count; i++) {
        void *cell = (char *)row + table->columns[i].offset;
        if (table->columns[i].type == COLUMN_F64)
            *(double *)cell = NAN;
        else if (table->columns[i].type == COLUMN_F32)
            *(float *)cell = NAN;
    }
}

const char *flag_name(unsigned bit)
{
    static const char *const names[] = {"no_meter", "read_error",   "bad_value",       "restart",   "jump",
                                        "stuck",    "hung",         "integrated",      "gap",       "cap_changed",
                                        "overrun",  "missing_mark", "mismatched_mark", "suspended", "implausible"};
    _Static_assert(PM_MPI_FLAG_IMPLAUSIBLE == 1 << (COUNT_OF(names) - 1), "a name for each flag");
    return bit < COUNT_OF(names) ? names[bit] : NULL;
}

void flags_describe(uint32_t flags, char *text, size_t size)
{
    text[0] = '\0';
    for (unsigned bit = 0; flag_name(bit); bit++)
        if (flags & 1U << bit)
            text_join(text, size, ", ", "%s", flag_name(bit));
}

double run_start_unix_s(const struct run_attributes *attributes)
{
    struct tm date = {0};
    return strptime(attributes->start_time, "%Y-%m-%dT%H:%M:%S", &date) ? (double)timegm(&date) : NAN;
}
