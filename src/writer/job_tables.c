#include "writer/job_tables.h"

#include "common/base/message.h"
#include "writer/openmp_names.h"
#include "writer/write_queue.h"

#include <stdlib.h>

bool job_tables_init(struct job_tables *tables, int nodes, bool has_functions)
{
    *tables = (struct job_tables){.nodes = nodes, .has_functions = has_functions};
    tables->first_sensors = calloc((size_t)tables->nodes + 1, sizeof *tables->first_sensors);
    tables->held = calloc((size_t)tables->nodes, sizeof *tables->held);
    table_sums_init(&tables->sums);
    return tables->first_sensors && tables->held;
}

void job_tables_destroy(struct job_tables *tables)
{
    table_sums_clear(&tables->sums);
    free(tables->first_sensors);
    free(tables->held);
}

void job_tables_begin_round(struct job_tables *tables, enum table_round round)
{
    tables->round = round;
    tables->sensors = 0;
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        tables->is_restarted[table] = false;
    /* The details name the final round's paths. */
    if (round != ROUND_DETAILS)
        table_sums_clear(&tables->sums);
}

/* A node numbers its own sensors, and names paths and sites by their keys. The file has row numbers for all. */
static void renumber(const struct job_tables *tables, const struct piece *piece)
{
    const int32_t first_sensor = tables->first_sensors[piece->head.node];
    void *rows = (void *)piece->rows;
    struct visit_row *visits = rows;
    struct fit_stretch_row *stretches = rows;
    for (size_t i = 0; i < piece->head.count; i++) {
        if (piece->head.table == TABLE_TIMELINE)
            ((struct timeline_row *)rows)[i].sensor += first_sensor;
        else if (piece->head.table == TABLE_FIT_UPDATES)
            ((struct fit_update_row *)rows)[i].sensor += first_sensor;
        else if (piece->head.table == TABLE_VISITS)
            visits[i].path = row_sums_row_number(&tables->sums.paths, visits[i].path_key);
        else if (piece->head.table == TABLE_FIT_STRETCHES && stretches[i].subject == SUBJECT_REGIONS)
            stretches[i].label = row_sums_row_number(&tables->sums.paths, stretches[i].key);
        else if (piece->head.table == TABLE_FIT_STRETCHES && stretches[i].subject == SUBJECT_FUNCTIONS)
            stretches[i].label = row_sums_row_number(&tables->sums.sites, stretches[i].key);
        else if (piece->head.table == TABLE_FIT_STRETCHES && stretches[i].subject == SUBJECT_CALL_PATHS)
            stretches[i].label = row_sums_row_number(&tables->sums.call_paths, stretches[i].key);
    }
}

/* The first rows of a table in a round replace those of the round before. The caller holds the queue's lock. */
static void queue_rows(struct job_tables *tables, struct piece piece)
{
    if (!tables->is_restarted[piece.head.table])
        write_queue_restart(piece.head.table);
    tables->is_restarted[piece.head.table] = true;
    write_queue_append(&piece);
}

/* /nodes is held in every round, so that a kill can't leave it with rows of two rounds. */
static bool is_held(const struct job_tables *tables, enum table_id table)
{
    return table == TABLE_NODES || (tables->round == ROUND_CHECKPOINT && table <= TABLE_TIMELINE);
}

void job_tables_add(struct job_tables *tables, const struct piece *piece)
{
    const enum table_id table = piece->head.table;
    if (table_is_summed(table)) {
        table_sums_add(&tables->sums, piece);
        return;
    }
    renumber(tables, piece);
    if (table == TABLE_OVERHEAD && piece->head.node == 0 && piece->head.count > 0)
        ((struct overhead_row *)piece->rows)->helpers_s += own_cpu_time_s();
    /* Sensors come only in rounds that keep the nodes' order, and a node's own row is the last of its pieces. */
    if (table == TABLE_SENSORS)
        tables->sensors += (int32_t)piece->head.count;
    if (table == TABLE_NODES && tables->round != ROUND_CHECKPOINT)
        tables->first_sensors[piece->head.node + 1] = tables->sensors;
    if (is_held(tables, table)) {
        buffer_append(&tables->held[piece->head.node].of_table[table], piece->rows, piece_size(piece));
    } else if (piece->head.count > 0) {
        write_queue_lock();
        queue_rows(tables, *piece);
        write_queue_unlock();
    }
}

static void queue_held(struct job_tables *tables, enum table_id table)
{
    for (int node = 0; node < tables->nodes; node++) {
        struct buffer *rows = &tables->held[node].of_table[table];
        queue_rows(tables, piece_of(table, node, rows->bytes, rows->size / table_of(table)->row_size));
        buffer_free(rows);
    }
}

static bool is_of_samples(enum table_id table)
{
    return table == TABLE_SITES || table == TABLE_MODULES || table == TABLE_CALL_PATHS;
}

static void queue_sums(struct job_tables *tables, bool has_regions)
{
    struct table_sums *sums = &tables->sums;
    table_sums_finish(sums, tables->nodes);
    FOR_EACH_SUMMED_TABLE (table)
        if (is_of_samples(table) ? tables->has_functions : has_regions || sums->regions.count > 0)
            queue_rows(tables, table_sums_piece(sums, table));
}

void job_tables_end_round(struct job_tables *tables, const struct round_end *end)
{
    const struct table_sums *sums = &tables->sums;
    if (tables->round == ROUND_FINAL && (sums->paths.lost || sums->regions.lost || sums->meters.lost))
        message("the job has too many different regions, and some are left out. The run's total is right.");
    if (tables->round == ROUND_FINAL)
        openmp_names_look_up(&tables->sums);

    write_queue_lock();
    if (tables->round != ROUND_DETAILS) {
        queue_held(tables, TABLE_NODES);
        queue_held(tables, TABLE_EVENTS);
    }
    if (tables->round == ROUND_OPENING) {
        queue_held(tables, TABLE_SENSORS);
    } else if (tables->round != ROUND_DETAILS) {
        queue_held(tables, TABLE_TIMELINE);
        queue_sums(tables, end->has_regions);
    }
    write_queue_set_attributes(&end->attributes);
    write_queue_unlock();
}
