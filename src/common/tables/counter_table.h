/* The table /counters, whose columns are the events that the user asked for. It travels in two halves, which are known
 * at different times: the "served" events, which come from our own meters, and the events that PAPI counts. */
#ifndef COMMON_TABLES_COUNTER_TABLE_H
#define COMMON_TABLES_COUNTER_TABLE_H

#include "common/settings/counter_list.h"
#include "common/tables/schema.h"

#define COUNTERS_TABLE "counters"

/* The words of the attribute `counter_kinds`. The last three are counts, and say what they cover. */
#define COUNTER_LEVEL "level"
#define COUNTER_ENERGY "energy"
#define COUNTER_OF_THREAD "thread"
#define COUNTER_OF_RANK "rank"
#define COUNTER_OF_NODE "node"

/* The columns that come before the events: time_s, step, substep and kind. */
enum { COUNTER_LABELS = 4 };

struct counter_row {
    double time_s;
    int64_t step;
    int32_t substep, kind;
    double values[];
};

struct counter_table {
    struct table whole;   /* all columns, as the file has them */
    struct table served;  /* the labels and the served events, at the same offsets as in `whole` */
    struct table counted; /* PAPI's events, as rows of bare doubles */
    const struct served_counter *served_by[COUNTER_LABELS + MAX_COUNTERS]; /* for each column of `served` */
    struct column columns[3][COUNTER_LABELS + MAX_COUNTERS];               /* storage for the three tables */
};

/* The table points into itself and into `list`, so it must not be moved, and `list` must outlive it. */
void counter_table_init(struct counter_table *table, const struct counter_list *list);

/* Fills `row`, a row of the served half, from a row of /records and its SUM_CORES energy. `reset_j` has SUM_COUNT
 * energies: those at the last reset, from which the counters count. */
void counter_table_serve(const struct counter_table *table, const struct record *record, double cores_j,
                         const double *reset_j, void *row);

#endif
