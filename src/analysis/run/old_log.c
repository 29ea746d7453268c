#include "analysis/run/old_log.h"

#include "analysis/run/log_lines.h"
#include "common/base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct conversion {
    struct log_lines lines;
    struct record *records;
    struct node_row *nodes;
    size_t record_count, node_count;
    const struct log_line *backwards; /* the first line whose time or energy falls */
};

static struct record blank_record(const double *values, double start_s)
{
    struct record record;
    table_blank_row(&records_table, &record);
    record.time_s = values[LOG_TIME] - start_s;
    record.step = (int64_t)values[LOG_STEP];
    record.substep = (int32_t)values[LOG_SUBSTEP];
    record.kind = KIND_MARK;
    return record;
}

/* Returns how many of the lines to use, and notes in `log` if the time or the energy falls. A fall in the last
 * line's energy only drops that line, since a kill can cut the number short. */
static size_t count_rising(struct conversion *log, const struct log_line *lines, size_t count)
{
    for (size_t i = 1; i < count && !log->backwards; i++) {
        const double *now = lines[i].values, *before = lines[i - 1].values;
        if (now[LOG_TIME] >= before[LOG_TIME] && now[LOG_ENERGIES] >= before[LOG_ENERGIES])
            continue;
        if (i + 1 == count && now[LOG_TIME] >= before[LOG_TIME]) {
            log->lines.is_cut = true;
            return i;
        }
        log->backwards = &lines[i];
    }
    return count;
}

/* A column's rise from the first line to `row`. NaN for a component whose counter never moved, since the node lacks
 * it. */
static double rise_of(const struct log_line *lines, size_t count, size_t row, size_t column, bool is_component)
{
    return is_component && lines[count - 1].values[column] == lines[0].values[column]
               ? NAN
               : lines[row].values[column] - lines[0].values[column];
}

/* For the forms without ranks. Their powers are left out: each is a mean over nodes, and the log does not say how
 * many. */
static void convert_totals(struct conversion *log)
{
    const struct log_line *lines = log->lines.list;
    const size_t count = log->record_count = count_rising(log, lines, log->lines.count);
    for (size_t i = 0; i < count; i++) {
        log->records[i] = blank_record(lines[i].values, lines[0].values[LOG_TIME]);
        for (size_t component = 0; component < LOG_COMPONENTS; component++)
            log->records[i].measures.energy_j[component] =
                rise_of(lines, count, i, LOG_ENERGIES + component, component > 0);
    }
}

static int by_rank(const void *a, const void *b)
{
    const struct log_line *first = a, *second = b;
    if (first->values[LOG_RANK] != second->values[LOG_RANK])
        return first->values[LOG_RANK] < second->values[LOG_RANK] ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

static size_t lines_of_rank(const struct log_lines *lines, size_t first)
{
    size_t end = first;
    while (end < lines->count && lines->list[end].values[LOG_RANK] == lines->list[first].values[LOG_RANK])
        end++;
    return end - first;
}

static void add_node(struct conversion *log, const struct log_line *lines)
{
    const size_t count = log->record_count;
    struct node_row *node = &log->nodes[log->node_count];
    table_blank_row(&nodes_table, node);
    node->rank = (int32_t)lines[0].values[LOG_RANK];
    text_format(node->host, sizeof node->host, "rank %d", node->rank);
    text_copy(node->scope, sizeof node->scope, scope_name(SCOPE_NODE));
    node->time_s = rise_of(lines, count, count - 1, LOG_TIME, false);
    node->coverage = 1;
    for (size_t i = 0; i < count; i++) {
        if (log->node_count == 0)
            log->records[i] = blank_record(lines[i].values, lines[0].values[LOG_TIME]);
        struct measures *sum = &log->records[i].measures;
        for (size_t component = 0; component < LOG_COMPONENTS; component++) {
            node->energy_j[component] = rise_of(lines, count, i, LOG_ENERGIES + component, component > 0);
            sum->energy_j[component] = add_measured(sum->energy_j[component], node->energy_j[component]);
            if (!isnan(node->energy_j[component]))
                sum->power_w[component] =
                    (float)add_measured(sum->power_w[component], lines[i].values[LOG_POWERS + component]);
        }
        sum->nodes_reporting++;
    }
    log->node_count++;
}

static bool convert_nodes(struct conversion *log)
{
    struct log_lines *lines = &log->lines;
    qsort(lines->list, lines->count, sizeof *lines->list, by_rank);
    size_t nodes = 0;
    log->record_count = lines->count;
    for (size_t first = 0, count; first < lines->count; first += count, nodes++) {
        count = lines_of_rank(lines, first);
        log->record_count = min_size(log->record_count, count_rising(log, lines->list + first, count));
    }
    lines->is_cut |= nodes * log->record_count != lines->count;
    log->nodes = calloc(nodes + 1, sizeof *log->nodes);
    for (size_t first = 0; log->nodes && first < lines->count; first += lines_of_rank(lines, first))
        add_node(log, lines->list + first);
    return log->nodes != NULL;
}

/* pm_mpi_lib's closing row has the step after the last, and substep 1. */
static struct run_attributes describe(const struct conversion *log)
{
    struct record *last = &log->records[log->record_count - 1];
    struct run_attributes attributes = {.nodes = (int32_t)log->node_count, .coverage = 1, .checkpoint_s = NAN};
    attributes.complete =
        !log->lines.is_cut && last > log->records && last->step == last[-1].step + 1 && last->substep == 1;
    log->records[0].kind = KIND_OPEN;
    if (attributes.complete)
        last->kind = KIND_CLOSE;
    text_copy(attributes.scope, sizeof attributes.scope, scope_name(SCOPE_NODE));
    text_copy(attributes.library_version, sizeof attributes.library_version, log->lines.version);
    return attributes;
}

static struct result_reader *convert(struct conversion *log, char *problem, size_t size)
{
    text_copy(problem, size, "out of memory");
    log->records = calloc(log->lines.count + 1, sizeof *log->records);
    if (!log->records || (log->lines.columns.has_ranks && !convert_nodes(log)))
        return NULL;
    if (!log->lines.columns.has_ranks)
        convert_totals(log);
    if (log->backwards) {
        text_format(problem, size,
                    "its time or energy goes back in row %zu. Its rows are out of order, it holds two runs, or a "
                    "counter restarted",
                    log->backwards->number);
        return NULL;
    }
    const struct run_attributes attributes = describe(log);
    return result_reader_of_rows(
        &attributes, (struct rows){.table = &records_table, .count = log->record_count, .data = log->records},
        (struct rows){.table = &nodes_table, .count = log->node_count, .data = log->nodes});
}

struct result_reader *old_log_open(const char *path, char *problem, size_t size)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        text_copy(problem, size, strerror(errno));
        return NULL;
    }
    struct conversion log = {0};
    struct result_reader *reader =
        log_lines_read(&log.lines, file, problem, size) ? convert(&log, problem, size) : NULL;
    (void)fclose(file);
    free(log.lines.list);
    if (!reader) {
        free(log.records);
        free(log.nodes);
    }
    return reader;
}
