/* /counters, whose columns are the events that the user asked for. Its two halves are known at different times. */
#ifndef COMMON_TABLES_COUNTER_TABLE_H
#define COMMON_TABLES_COUNTER_TABLE_H

#include "common/settings/counter_list.h"
#include "common/tables/schema.h"

#define COUNTERS_TABLE "counters"

enum { COUNTER_LABELS = 4 };

struct counter_row {
    double time_s;
    int64_t step;
    int32_t substep, kind;
    double values[];
};

struct counter_table {
    struct table whole;
    struct table served;  /* the labels, and the events that our meters serve */
    struct table counted; /* PAPI's events, as rows of bare doubles */
    const struct served_counter *served_by[COUNTER_LABELS + MAX_COUNTERS]; /* for each column of `served` */
    struct column columns[3][COUNTER_LABELS + MAX_COUNTERS];
};

/* The table points into the list. */
void counter_table_init(struct counter_table *table, const struct counter_list *list);

/* Fills a row of the served half. Energies count from `reset_j`, which has one for each sum. */
void counter_table_serve(const struct counter_table *table, const struct record *record, double cores_j,
                         const double *reset_j, void *row);

#endif
