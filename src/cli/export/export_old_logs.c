/* Exports a run as a log of pm_mpi_lib, for the scripts that were written to read such logs. */
#include "cli/export/export.h"
#include "cli/shared/command.h"

#include <inttypes.h>
#include <stdlib.h>

/* A pm6 log has the total, CPU and memory: the first three of `enum component`. */
enum { LOGGED_COMPONENTS = 3 };

struct log {
    FILE *out;
    const struct result *result;
    double (*first_readings_j)[LOGGED_COMPONENTS]; /* each node's raw counters when the run began */
};

/* A script would take a timed row for a step, so timed rows are written only if the run has no steps. */
static bool is_left_out(const struct log *log, const struct record *row)
{
    return isnan(row->time_s) || (row->kind == KIND_TIMED && log->result->steps.count > 0);
}

static void put_pm3_row(const void *data, void *context)
{
    const struct log *log = context;
    const struct record *row = data;
    const double watts = row->measures.power_w[COMPONENT_TOTAL] / (double)row->measures.nodes_reporting;
    if (!is_left_out(log, row))
        (void)fprintf(log->out, "%f %" PRId64 " %d %f %.0f\n", row->time_s, row->step, row->substep,
                      isfinite(watts) ? watts : NAN, add_measured(row->measures.energy_j[COMPONENT_TOTAL], 0));
}

static int refuse_unmeasured(void)
{
    return failure("the run's energy was not measured, and pm_mpi_lib's logs can't say so");
}

int export_pm3(FILE *out, const void *request)
{
    struct log log = {.out = out, .result = ((const struct export_request *)request)->result};
    if (isnan(result_joules(log.result)))
        return refuse_unmeasured();
    (void)fputs("pm_mpi_lib v3.1.0: time (s), step, substep, average power (W), energy used (J)\n", out);
    return export_rows(log.result, &records_table, out, put_pm3_row, &log);
}

/* A row is 12 doubles: rank, time, step, substep, three powers, three energy counters and two temperatures. A missing
 * value is 0, as in pm_mpi_lib, because its scripts turn each value into an integer. */
static void put_pm6_row(const void *data, void *context)
{
    const struct log *log = context;
    const struct node_record *row = data;
    const struct measures *measures = &row->record.measures;
    if (is_left_out(log, &row->record) || (size_t)row->node >= log->result->node_count)
        return;
    double values[12] = {row->rank, row->record.time_s + add_measured(log->result->nodes[row->node].start_s, 0),
                         (double)row->record.step, row->record.substep};
    for (size_t component = 0; component < LOGGED_COMPONENTS; component++) {
        values[4 + component] = round(add_measured(measures->power_w[component], 0));
        values[7 + component] =
            isnan(measures->energy_j[component])
                ? 0
                : round(log->first_readings_j[row->node][component] + measures->energy_j[component]);
    }
    for (size_t socket = 0; socket < 2; socket++)
        values[10 + socket] = round(add_measured(row->gauges.cpu_temp_c[socket], 0));
    (void)fwrite(values, sizeof values, 1, log->out);
}

static void put_single_node_row(const void *data, void *context)
{
    put_pm6_row(&(struct node_record){.record = *(const struct record *)data}, context);
}

int export_pm6(FILE *out, const void *request)
{
    const struct result *result = ((const struct export_request *)request)->result;
    const bool has_node_rows = result_reader_count(result->reader, &node_records_table) > 0;
    if (isnan(result_joules(result)))
        return refuse_unmeasured();
    if (!has_node_rows && result->node_count != 1)
        return failure("pm6 has a row for each node, and this run kept none. Run with PM_MPI_PER_NODE=1, or use pm3");
    struct log log = {
        .out = out, .result = result, .first_readings_j = allocate(result->node_count, sizeof *log.first_readings_j)};
    for (const struct sensor_row *sensor = result->sensors; sensor < result->sensors + result->sensor_count; sensor++) {
        const enum component component = component_of_domain(sensor->domain);
        if ((size_t)sensor->node >= result->node_count || isnan(sensor->first_reading_j))
            continue;
        if (sensor->counted)
            log.first_readings_j[sensor->node][COMPONENT_TOTAL] += sensor->first_reading_j;
        if (sensor->in_part && component != COMPONENT_TOTAL && component != COMPONENT_GPU)
            log.first_readings_j[sensor->node][component] += sensor->first_reading_j;
    }
    const int status = has_node_rows ? export_rows(result, &node_records_table, out, put_pm6_row, &log)
                                     : export_rows(result, &records_table, out, put_single_node_row, &log);
    free(log.first_readings_j);
    return status;
}
