#include "analysis/job/job_step_file.h"

#include "analysis/run/run_file.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

static bool keep_last_written(const void *rows, size_t count, void *context)
{
    const struct record *row = rows, *end = row + count;
    for (; row < end && !isnan(row->time_s); row++)
        *(struct record *)context = *row;
    return row == end;
}

static bool read_last_record(struct job_step_file *file)
{
    const uint64_t rows = result_reader_count(file->reader, &records_table);
    table_blank_row(&records_table, &file->last);
    if (file->attributes->complete && rows > 0)
        return result_reader_read(file->reader, &records_table, rows - 1, 1, &file->last);
    /* A kill can leave the table longer than what can be read of it. */
    return result_reader_scan(file->reader, &records_table, keep_last_written, &file->last) ||
           !isnan(file->last.time_s);
}

static bool take_lost_agents(const void *rows, size_t count, void *context)
{
    struct job_step_file *file = context;
    for (const struct event_row *event = rows; event < (const struct event_row *)rows + count; event++) {
        if (strcmp(event->source, LOST_AGENT_SOURCE) != 0 || (size_t)event->node >= file->node_count)
            continue;
        struct job_step_node *node = &file->nodes[event->node];
        node->measured_end_s = fmin(node->measured_end_s, node->start_s + event->start_s);
    }
    return true;
}

struct host_row {
    const char *host;
    struct job_step_node *node;
};

static int by_host_and_start(const void *a, const void *b)
{
    const struct host_row *first = a, *second = b;
    const int order = strcmp(first->host, second->host);
    return order ? order : compare_descending(second->node->start_s, first->node->start_s);
}

/* For an incomplete file: the last row of each host, and any row that ends after the last record, ends at that
 * record. */
static bool extend_times(struct job_step_file *file)
{
    struct host_row *order = calloc(file->node_count + 1, sizeof *order);
    if (!order)
        return false;
    for (size_t i = 0; i < file->node_count; i++)
        order[i] = (struct host_row){.host = file->rows[i].host, .node = &file->nodes[i]};
    qsort(order, file->node_count, sizeof *order, by_host_and_start);
    for (size_t i = 0; i < file->node_count; i++) {
        struct job_step_node *node = order[i].node;
        if (i + 1 == file->node_count || strcmp(order[i].host, order[i + 1].host) != 0 ||
            node->end_s > file->last.time_s)
            node->end_s = node->measured_end_s = fmax(node->start_s, file->last.time_s);
    }
    free(order);
    return true;
}

/* A node's weight in the energy since the checkpoint: its mean power, or `usual_w` if it had no checkpoint yet. NaN if
 * the node was not measuring at the last record. */
static double later_weight(const struct job_step_file *file, size_t node, int component, double usual_w)
{
    const struct node_row *row = &file->rows[node];
    if (!(file->nodes[node].measured_end_s >= file->last.time_s))
        return NAN;
    if (row->time_s > 0)
        return row->energy_j[component] / row->time_s;
    return strcmp(row->scope, scope_name(SCOPE_NONE)) != 0 ? usual_w : NAN;
}

/* The last record has only the sum over nodes, so the nodes share whatever it has beyond the sum of their rows. */
static void extend_energy(struct job_step_file *file, int component)
{
    double later_j = file->last.measures.energy_j[component], known_j = 0, known_s = 0, weights = 0;
    for (const struct node_row *row = file->rows; row < file->rows + file->node_count; row++) {
        if (row->time_s > 0 && !isnan(row->energy_j[component])) {
            known_j += row->energy_j[component];
            known_s += row->time_s;
        }
    }
    later_j -= known_j;
    const double usual_w = known_j > 0 ? known_j / known_s : 1;
    for (size_t i = 0; i < file->node_count; i++)
        weights = add_measured(weights, later_weight(file, i, component, usual_w));
    for (size_t i = 0; weights > 0 && i < file->node_count; i++)
        file->nodes[i].energy_j[component] = add_measured(
            file->nodes[i].energy_j[component], later_j * later_weight(file, i, component, usual_w) / weights);
}

static bool describe_nodes(struct job_step_file *file)
{
    file->nodes = calloc(file->node_count + 1, sizeof *file->nodes);
    if (!file->nodes)
        return false;
    for (size_t i = 0; i < file->node_count; i++) {
        const struct node_row *row = &file->rows[i];
        struct job_step_node *node = &file->nodes[i];
        node->start_s = isfinite(row->start_s) ? row->start_s : 0;
        /* A node whose agent never started has no time of its own. */
        node->end_s = fmax(node->start_s, isfinite(row->time_s) ? node->start_s + row->time_s : file->last.time_s);
        node->measured_end_s = node->end_s;
        memcpy(node->energy_j, row->energy_j, sizeof node->energy_j);
    }
    const bool is_complete = file->attributes->complete;
    if ((!is_complete && !extend_times(file)) ||
        !result_reader_scan(file->reader, &events_table, take_lost_agents, file))
        return false;
    for (int component = 0; !is_complete && component < COMPONENT_COUNT; component++)
        extend_energy(file, component);
    for (struct job_step_node *node = file->nodes; node < file->nodes + file->node_count; node++)
        if (isnan(node->energy_j[COMPONENT_TOTAL]) || isnan(file->last.measures.energy_j[COMPONENT_TOTAL]) ||
            node->measured_end_s < node->start_s)
            node->measured_end_s = node->start_s;
    return true;
}

bool job_step_file_load(struct job_step_file *file, const char *path, const struct record *last, char *problem,
                        size_t size)
{
    *file = (struct job_step_file){.reader = run_file_open(path, problem, size)};
    if (!file->reader)
        return false;
    file->attributes = result_reader_attributes(file->reader);
    file->rows = result_reader_load(file->reader, &nodes_table, &file->node_count);
    file->sensors = result_reader_load(file->reader, &sensors_table, &file->sensor_count);
    if (last)
        file->last = *last;
    if (file->rows && file->sensors && (last || read_last_record(file)) && describe_nodes(file))
        return true;
    text_copy(problem, size, JOB_STEP_FILE_DAMAGED);
    job_step_file_free(file);
    return false;
}

void job_step_file_free(struct job_step_file *file)
{
    result_reader_close(file->reader);
    free(file->rows);
    free(file->nodes);
    free(file->sensors);
    *file = (struct job_step_file){0};
}
