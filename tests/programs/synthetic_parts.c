/* Writes the parts of a job that never ran, on nodes of steady power. It is built with pm_mpi's own part_file.c.
 *
 *     synthetic_parts FOLDER <NODES
 *
 * Each line of the input is a node: its watts, when it began and how long it ran in seconds, how many marks it made at
 * 0.3 s apart, and whether it finished. A node has as many sensors, samples and visits as one of a whole machine. */
#include "common/parts/part_file.h"

#include "common/base/text.h"
#include "common/tables/piece.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_NODES = 1 << 16, RANKS = 8, SENSORS = 30, METERS = 11, SAMPLES = 32, REGIONS = 20, VISITS = 200 };

#define MARK_PERIOD_S 0.3

struct node {
    double watts, start_s, time_s;
    long marks, has_finished;
};

static struct part_row row_at(const struct node *node, double time_s, int32_t kind, int64_t step)
{
    struct part_row row = {.tag = PART_ROW_TAG,
                           .end_tag = PART_ROW_TAG,
                           .kind = kind,
                           .step = step,
                           .substep = 1,
                           .time_s = time_s,
                           .contribution = contribution_unmeasured()};
    row.contribution.measures.energy_j[COMPONENT_TOTAL] = node->watts * time_s;
    row.contribution.measures.power_w[COMPONENT_TOTAL] = (float)node->watts;
    row.contribution.measures.nodes_reporting = 1;
    return row;
}

static void write_rows(struct part_file *part, const struct node *node, int nodes)
{
    struct buffer seconds = {0}, marks = {0};
    for (int64_t second = 1; (double)second <= node->time_s; second++) {
        const struct part_row row = row_at(node, (double)second, KIND_TIMED,
                                           min_i64(node->marks, (int64_t)((double)second / MARK_PERIOD_S + 1e-9)));
        if (part_keeps_second(second, nodes))
            buffer_append(&seconds, &row, part_row_size(false));
    }
    for (int64_t mark = 1; mark <= node->marks; mark++) {
        const struct part_row row = row_at(node, MARK_PERIOD_S * (double)mark, KIND_MARK, mark);
        buffer_append(&marks, &row, part_row_size(false));
    }
    part_file_append(part, &seconds, false, &marks);
    buffer_free(&seconds);
    buffer_free(&marks);
}

static void add(struct buffer *tables, enum table_id table, const void *rows, size_t count)
{
    const struct piece piece = piece_of(table, 0, rows, count);
    piece_append(tables, &piece);
}

static void add_meters(struct buffer *tables, const struct node *node)
{
    static struct timeline_row samples[METERS * SAMPLES];
    struct sensor_row sensors[SENSORS];
    const double sample_s = node->time_s / SAMPLES;
    for (int i = 0; i < METERS * SAMPLES; i++)
        samples[i] = (struct timeline_row){.sensor = i / SAMPLES,
                                           .start_s = sample_s * (i % SAMPLES),
                                           .end_s = sample_s * (i % SAMPLES + 1),
                                           .energy_j = node->watts * sample_s,
                                           .power_w = (float)node->watts,
                                           .peak_power_w = (float)node->watts};
    for (int i = 0; i < SENSORS; i++)
        sensors[i] = (struct sensor_row){.source = "cray",
                                         .name = "node",
                                         .domain = "node",
                                         .method = "counter",
                                         .counted = (int8_t)(i == 0),
                                         .energy_j = node->watts * node->time_s,
                                         .delay_s = NAN,
                                         .delay_error_s = NAN};
    add(tables, TABLE_TIMELINE, samples, COUNT_OF(samples));
    add(tables, TABLE_SENSORS, sensors, COUNT_OF(sensors));
}

/* The first path is outside any region, and has all the energy. */
static void add_regions(struct buffer *tables, const struct node *node)
{
    struct region_row paths[1 + REGIONS] = {{0}};
    for (unsigned i = 1; i <= REGIONS; i++) {
        paths[i] =
            (struct region_row){.key = i, .region_key = i, .outermost = 1, .threads = RANKS, .nodes = 1, .calls = 10};
        text_format(paths[i].name, sizeof paths[i].name, "region%u", i);
    }
    paths[0].inclusive.energy_j[COMPONENT_TOTAL] = paths[0].exclusive.energy_j[COMPONENT_TOTAL] =
        node->watts * node->time_s;
    add(tables, TABLE_PATHS, paths, 1 + REGIONS);
    add(tables, TABLE_REGIONS, paths + 1, REGIONS);
}

static void finish(struct part_file *part, const struct node *node)
{
    struct buffer tables = {0};
    struct visit_row visits[VISITS];
    struct node_row row = part->head.facts.node;
    row.time_s = node->time_s;
    row.coverage = 1;
    row.energy_j[COMPONENT_TOTAL] = node->watts * node->time_s;
    add_meters(&tables, node);
    add_regions(&tables, node);
    add(&tables, TABLE_NODES, &row, 1);
    const size_t before_details = tables.size;
    for (unsigned i = 0; i < VISITS; i++)
        visits[i] = (struct visit_row){.path_key = 1 + i % REGIONS, .rank = row.rank};
    add(&tables, TABLE_VISITS, visits, VISITS);
    part->head.facts.closing = row_at(node, node->time_s, KIND_CLOSE, 0);
    part_file_finish(part, &tables, tables.size - before_details);
    buffer_free(&tables);
}

static bool write_part(const char *folder, const struct node *node, int index, int nodes)
{
    static struct part_file part;
    part = (struct part_file){.head = {.facts = {.covered_ranks = RANKS,
                                                 .since_init_s = NAN,
                                                 .start_unix_s = 1.7e9 + node->start_s,
                                                 .opening = row_at(node, 0, KIND_OPEN, -1)},
                                       .attributes = {.format_version = FORMAT_VERSION,
                                                      .ranks = nodes * RANKS,
                                                      .threads_per_rank = 1,
                                                      .command_line = "./app"}}};
    struct node_row *row = &part.head.facts.node;
    table_blank_row(&nodes_table, row);
    text_format(row->host, sizeof row->host, "nid%05d", index);
    text_copy(row->scope, sizeof row->scope, "node");
    row->rank = index * RANKS;
    row->ranks = RANKS;
    text_format(part.name, sizeof part.name, "%s+%d", row->host, RANKS);
    if (part_file_place(&part, folder) != 0)
        return false;
    write_rows(&part, node, nodes);
    if (node->has_finished)
        finish(&part, node);
    part_file_close(&part);
    return !part.error;
}

int main(int argc, char **argv)
{
    static struct node nodes[MOST_NODES];
    char line[256], *rest;
    int count = 0;
    for (struct node *node = nodes; count < MOST_NODES && fgets(line, sizeof line, stdin); node++, count++) {
        node->watts = strtod(line, &rest);
        node->start_s = strtod(rest, &rest);
        node->time_s = strtod(rest, &rest);
        node->marks = strtol(rest, &rest, 10);
        node->has_finished = strtol(rest, &rest, 10);
    }
    for (int i = 0; i < count; i++)
        if (argc != 2 || !write_part(argv[1], &nodes[i], i, count))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
