/* A part is the partial result that one node of a launched run writes. It is up to three files in the run's
 * folder of parts:
 *
 *     NAME.live     a struct part_head, then a struct part_row for each timed second so far
 *     NAME.tables   the pieces of the node's last checkpoint
 *     NAME.marks    a struct part_row for each mark, if there are any
 *
 * When the node finishes, its final tables are appended to the first file, which becomes NAME.done. */
#ifndef COMMON_PARTS_PART_FORMAT_H
#define COMMON_PARTS_PART_FORMAT_H

#include "common/base/clock.h"
#include "common/settings/counter_list.h"
#include "common/tables/contribution.h"

/* The last character is a version, raised at each change to these structs or to the rows of the tables. */
#define PART_MAGIC "pm_mpi 2"
#define FIRST_PART_MAGIC "pm_mpi 1" /* its attributes end before `work` */

#define PART_LIVE ".live"
#define PART_DONE ".done"
#define PART_TABLES ".tables"
#define PART_MARKS ".marks"

enum { PART_NAME_SIZE = 128, PART_ROW_TAG = 0x70617274 };

/* Times count from the start of the node's own run. */
struct part_row {
    uint32_t tag; /* at both ends, since a file can show zeros for a page that was never written */
    int32_t kind;
    int64_t step; /* in a timed row, how many marks came before it */
    int32_t substep;
    double time_s;
    struct contribution contribution;
    uint32_t end_tag;
    struct gauges gauges; /* only with PM_MPI_PER_NODE, and only in marks; the files otherwise leave it out */
};

static inline size_t part_row_size(bool has_gauges)
{
    return has_gauges ? sizeof(struct part_row) : offsetof(struct part_row, gauges);
}

struct part_facts {
    int32_t covered_ranks; /* all the job's ranks on the node, with or without pm_mpi; 0 for spawned workers */
    bool has_gauges, has_functions, has_regions;
    double since_init_s; /* from the end of MPI_Init to the run's start; NaN unless the run began with MPI_Init */
    double start_unix_s; /* by the node's clock, or by the file system's where the two disagree */
    struct node_row node;
    struct part_row opening;

    /* The rest is 0 until the node has finished. */
    int64_t tables_offset, tables_size, details_size; /* in the main file; the details follow the tables */
    bool has_marks, was_cut_short;
    struct part_row closing;
};

struct part_head {
    char magic[sizeof PART_MAGIC - 1];
    struct part_facts facts;
    struct run_attributes attributes;
    struct counter_list counters;
};

/* The least time between two writes of a node, so that a job makes about a thousand a second at most. */
static inline int64_t part_write_period(int nodes)
{
    return max_i64(250 * MILLISECOND, nodes * MILLISECOND);
}

/* Whether a part keeps the timed row of a second, counted from 1. A job that is both large and long keeps every second
 * row, then every fourth, and so on, so that its parts grow only with the logarithm of its length. */
static inline bool part_keeps_second(int64_t second, int nodes)
{
    enum { JOB_ROWS = 1 << 21, FEWEST_ROWS = 64 };
    int64_t stride = 1;
    while (second > stride * max_i64(FEWEST_ROWS, JOB_ROWS / nodes))
        stride *= 2;
    return second % stride == 0;
}

#endif
