#include "store/schema.h"

#include "base/text.h"

#include <string.h>

// clang-format off
#define MEMBER(member) (((ROW *)0)->member)
#define TYPE_OF(value) _Generic((value), int8_t: COLUMN_I8, int32_t: COLUMN_I32, uint32_t: COLUMN_U32, \
                                         int64_t: COLUMN_I64, double: COLUMN_F64, char *: COLUMN_TEXT)
#define NAMED(name, member) {name, TYPE_OF(MEMBER(member)), offsetof(ROW, member), sizeof MEMBER(member)}
#define COLUMN(member) NAMED(#member, member)
#define FIGURES(suffix, array) \
    NAMED(suffix, array[FIGURE_TOTAL]), NAMED("cpu_" suffix, array[FIGURE_CPU]), \
    NAMED("memory_" suffix, array[FIGURE_MEMORY]), NAMED("gpu_" suffix, array[FIGURE_GPU])
#define RECORD(in) \
    NAMED("time_s", in time_s), NAMED("step", in step), NAMED("substep", in substep), \
    {"kind", COLUMN_KIND, offsetof(ROW, in kind), sizeof(int32_t)}, \
    FIGURES("energy_j", in measures.energy_j), FIGURES("power_w", in measures.power_w), \
    NAMED("nodes_reporting", in measures.nodes_reporting), NAMED("flags", in measures.flags)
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

#define ROW struct node_row
TABLE(nodes, 32,
      COLUMN(host), COLUMN(rank), COLUMN(ranks), COLUMN(cpus), COLUMN(cpus_allowed), COLUMN(time_s),
      FIGURES("energy_j", energy_j), COLUMN(coverage), COLUMN(estimated), COLUMN(flags), COLUMN(scope),
      COLUMN(problem));
#undef ROW

#define ROW struct sensor_row
TABLE(sensors, 64,
      COLUMN(node), COLUMN(index), COLUMN(source), COLUMN(name), COLUMN(domain), COLUMN(method), COLUMN(counted),
      COLUMN(in_part), COLUMN(flags), COLUMN(energy_j), COLUMN(mean_reported), COLUMN(first_reading_j), COLUMN(tick_s),
      COLUMN(gap_s), COLUMN(integrated_s), COLUMN(wraps), COLUMN(note));
#undef ROW

#define ROW struct event_row
TABLE(events, 64,
      COLUMN(node), COLUMN(flags), COLUMN(source), COLUMN(name), COLUMN(start_s), COLUMN(end_s), COLUMN(affected_s),
      COLUMN(value));
#undef ROW

/* `complete` is written last. */
#define ROW struct run_attributes
TABLE(attributes, 1,
      COLUMN(format_version), COLUMN(estimated), COLUMN(scope), COLUMN(coverage), COLUMN(nodes), COLUMN(ranks),
      COLUMN(threads_per_rank), COLUMN(library_version), COLUMN(start_time), COLUMN(job_id), COLUMN(command_line),
      COLUMN(tags), COLUMN(flag_names), COLUMN(complete));
#undef ROW
// clang-format on

const char *const kind_names[KIND_COUNT] = {"open", "mark", "before_barrier", "after_barrier", "timed", "close"};

void table_blank_row(const struct table *table, void *row)
{
    const double unmeasured = NAN;
    memset(row, 0, table->row_size);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == COLUMN_F64)
            memcpy((char *)row + table->columns[i].offset, &unmeasured, sizeof unmeasured);
}

const char *flag_name(unsigned bit)
{
    static const char *const names[] = {"no_meter", "read_error",  "bad_value", "restart",
                                        "jump",     "stuck",       "hung",      "integrated",
                                        "gap",      "cap_changed", "overrun",   "missing_mark"};
    _Static_assert(PM_MPI_FLAG_MISSING_MARK == 1 << (COUNT_OF(names) - 1), "a name for each flag");
    return bit < COUNT_OF(names) ? names[bit] : NULL;
}

void flags_describe(uint32_t flags, char *text, size_t size)
{
    text[0] = '\0';
    for (unsigned bit = 0; flag_name(bit); bit++)
        if (flags & 1U << bit)
            text_join(text, size, ", ", "%s", flag_name(bit));
}
