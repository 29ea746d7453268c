#include "writer/join.h"

#include "common/base/message.h"
#include "common/base/text.h"
#include "common/tables/lost_node.h"
#include "writer/job_tables.h"
#include "writer/join_rows.h"
#include "writer/write_queue.h"

#include <stdlib.h>
#include <string.h>

struct join {
    struct join_nodes nodes;
    struct job_tables tables;
    struct counter_table counters;
    struct joined_run *joined;
    struct buffer pieces; /* of the part at hand */
    double *counts;       /* PAPI's, for each row that is not timed */
    size_t count_rows;
};

/* A node knows neither its number in the job nor when it began on the job's clock, so its rows are given both here. */
static void place_rows(const struct piece *piece, double start_s)
{
    const enum table_id table = piece->head.table;
    const struct column *node = table_column(table_of(table), "node");
    char *row = (char *)piece->rows;
    for (size_t i = 0; !table_is_summed(table) && i < piece->head.count; i++, row += piece->head.row_size) {
        if (node)
            memcpy(row + node->offset, &piece->head.node, sizeof piece->head.node);
        if (table == TABLE_NODES) {
            ((struct node_row *)row)->start_s = start_s;
        } else if (table == TABLE_TIMELINE) {
            ((struct timeline_row *)row)->start_s += start_s;
            ((struct timeline_row *)row)->end_s += start_s;
        } else if (table == TABLE_VISITS) {
            ((struct visit_row *)row)->start_s += start_s;
            ((struct visit_row *)row)->end_s += start_s;
        }
    }
}

static void put(struct join *join, const struct join_node *node, struct piece piece)
{
    piece.head.node = (int32_t)(node - join->nodes.list);
    place_rows(&piece, node->start_s);
    second_host_trim_piece(&node->second_host, &node->part.facts.node, &piece);
    summary_add(&join->joined->summary, &piece);
    join_nodes_await_queue(&join->nodes);
    job_tables_add(&join->tables, &piece);
}

/* Adds a part's PAPI counts, which may be NULL, to the job's. A finished part's last row is its closing row. A sum
 * that lacks a node is NaN. */
static void add_counts(struct join *join, const struct part *part, const struct piece *piece)
{
    const size_t width = join->counters.counted.column_count;
    const size_t rows = piece && piece->head.row_size == width * sizeof(double) ? piece->head.count : 0;
    const size_t open_rows = rows - (rows > 0 && part_is_finished(part));
    for (size_t row = 0; join->counts && part->facts.covered_ranks > 0 && row < join->count_rows; row++) {
        const bool is_closing = join->nodes.have_ended && row + 1 == join->count_rows;
        const size_t own = is_closing ? open_rows : row;
        const bool has_row = own < (is_closing ? rows : open_rows);
        for (size_t i = 0; i < width; i++)
            join->counts[row * width + i] += has_row ? ((const double *)piece->rows)[own * width + i] : NAN;
    }
}

static void put_loss(struct join *join, const struct join_node *node, struct node_row *row)
{
    const struct part_row *last = &node->part.last;
    const struct event_row loss = lost_node_describe(row, &last->contribution, last->time_s,
                                                     fmax(last->time_s, join->nodes.end_s - node->start_s));
    text_copy(row->problem, sizeof row->problem, "it stopped writing its part");
    put(join, node, piece_of(TABLE_EVENTS, 0, &loss, 1));
}

static bool is_valid_piece(const struct piece *piece)
{
    return table_merging(piece->head.table) != APPENDED_AT_MARKS &&
           piece->head.row_size == table_of(piece->head.table)->row_size;
}

/* A lost node keeps its energy, but its timeline and regions are of an earlier time and are left out. */
static void put_tables(struct join *join, const struct join_node *node)
{
    struct node_row row = node->part.facts.node;
    struct piece piece, counts = {0};
    part_read_tables(&node->part, false, &join->pieces);
    for (size_t offset = 0; piece_next(join->pieces.bytes, join->pieces.size, &offset, &piece);) {
        const enum table_id table = piece.head.table;
        if (table == TABLE_PAPI_COUNTERS)
            counts = piece;
        else if (!is_valid_piece(&piece) || piece.head.count == 0)
            continue;
        else if (table == TABLE_NODES)
            row = *(const struct node_row *)piece.rows;
        else if (!node->is_lost || table == TABLE_SENSORS || table == TABLE_EVENTS || table == TABLE_SUBSTEP_NAMES)
            put(join, node, piece);
    }
    add_counts(join, &node->part, counts.rows ? &counts : NULL);
    if (node->is_lost)
        put_loss(join, node, &row);
    put(join, node, piece_of(TABLE_NODES, 0, &row, 1));
}

static void put_details(struct join *join, const struct join_node *node)
{
    struct piece piece;
    part_read_tables(&node->part, true, &join->pieces);
    for (size_t offset = 0; piece_next(join->pieces.bytes, join->pieces.size, &offset, &piece);)
        if (is_valid_piece(&piece) && table_merging(piece.head.table) == LISTED_AT_CLOSE)
            put(join, node, piece);
}

static void queue_counts(const struct join *join)
{
    const struct piece piece =
        piece_of_sized_rows(TABLE_PAPI_COUNTERS, 0, join->counts, join->count_rows, join->counters.counted.row_size);
    write_queue_lock();
    write_queue_restart(TABLE_PAPI_COUNTERS);
    write_queue_append(&piece);
    write_queue_unlock();
}

/* Sets the attributes that depend on all the nodes. Returns whether the run is complete. */
static bool describe_job(struct join *join, const struct join_request *request, struct round_end *end)
{
    struct run_attributes *attributes = &end->attributes;
    struct joined_run *joined = join->joined;
    int64_t covered_ranks = 0;
    bool is_complete = join->nodes.have_ended;
    joined->fewest_marks = joined->most_marks = join->nodes.list[0].part.marks;
    for (const struct join_node *node = join->nodes.list; node < join->nodes.list + join->nodes.count; node++) {
        const struct part_facts *facts = &node->part.facts;
        covered_ranks += facts->covered_ranks;
        end->has_regions |= facts->has_regions;
        is_complete &= !facts->was_cut_short && (!node->is_lost || request->job == JOB_HAS_FINISHED);
        if (part_is_finished(&node->part) && !isnan(facts->since_init_s)) {
            joined->fewest_marks = min_i64(joined->fewest_marks, node->part.marks);
            joined->most_marks = max_i64(joined->most_marks, node->part.marks);
        }
    }
    summary_set_attributes(&joined->summary, attributes);
    attributes->nodes = (int32_t)join->nodes.count;
    attributes->ranks = (int32_t)clamp_i64(covered_ranks, attributes->ranks, INT32_MAX);
    attributes->unmeasured_ranks = (int32_t)max_i64(0, attributes->ranks - covered_ranks);
    attributes->coverage *= 1 - (double)attributes->unmeasured_ranks / fmax(1, attributes->ranks);
    attributes->checkpoint_s = join->nodes.have_ended ? join->nodes.end_s : joined->summary.first_node_time_s;
    part_folders_to_text(&request->folders, attributes->parts, sizeof attributes->parts);
    return is_complete;
}

static void join_tables(struct join *join, const struct join_request *request, const struct run_attributes *attributes)
{
    static struct round_end end;
    const struct join_node *const first = join->nodes.list, *const last = first + join->nodes.count - 1;
    end = (struct round_end){.attributes = *attributes};
    job_tables_begin_round(&join->tables, ROUND_FINAL);
    for (const struct join_node *node = first; node <= last; node++, join->nodes.note_progress())
        put_tables(join, node);
    if (join->counts)
        queue_counts(join);
    const bool is_complete = describe_job(join, request, &end);
    job_tables_end_round(&join->tables, &end);

    job_tables_begin_round(&join->tables, ROUND_DETAILS);
    for (const struct join_node *node = first; join->nodes.have_ended && node <= last;
         node++, join->nodes.note_progress())
        put_details(join, node);
    end.attributes.complete = is_complete;
    end.attributes.checkpoint_s = is_complete ? NAN : end.attributes.checkpoint_s;
    if (request->job == JOB_HAS_FINISHED)
        end.attributes.parts[0] = '\0';
    job_tables_end_round(&join->tables, &end);
    join->joined->attributes = end.attributes;
}

void join_parts(const struct join_request *request, const struct counter_list *counters, void (*note_progress)(void),
                struct joined_run *joined)
{
    static struct part_head head;
    static struct join join;
    const int64_t start = clock_now();
    *joined = (struct joined_run){0};
    join = (struct join){.joined = joined};
    counter_table_init(&join.counters, counters);
    join_nodes_open(&join.nodes, request, note_progress);
    if (join.nodes.count > 0 && part_read_head(&join.nodes.list[0].part, &head)) {
        const int64_t rows = join_rows(&join.nodes, &join.counters, joined);
        const size_t counts_size = join.counters.counted.row_size;
        join.count_rows = (size_t)max_i64(0, rows);
        join.counts = rows > 0 && counts_size > 0 ? calloc(join.count_rows, counts_size) : NULL;
        if (job_tables_init(&join.tables, (int)join.nodes.count, head.facts.has_functions) && rows >= 0)
            join_tables(&join, request, &head.attributes);
        else
            message("there is no memory to join the parts of %zu nodes.", join.nodes.count);
        job_tables_destroy(&join.tables);
    }
    free(join.counts);
    buffer_free(&join.pieces);
    join_nodes_close(&join.nodes);
    joined->work = clock_now() - start;
}
