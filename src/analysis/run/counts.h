/* The totals of the events in a run's /counters. */
#ifndef ANALYSIS_RUN_COUNTS_H
#define ANALYSIS_RUN_COUNTS_H

#include "common/store/result_reader.h"

struct counts {
    struct count {
        char name[128];
        char covers[WORD_SIZE]; /* its word in `counter_kinds`; empty if the file does not say */
        double total;
    } * list;
    size_t count;
};

/* Energies, and levels such as temperatures, are left out. There are no counts if the table can't be read, nor for a
 * run that is incomplete or reset its counters, since they would not cover the same time as its energy. */
void counts_load(struct counts *counts, struct result_reader *reader);
void counts_free(struct counts *counts);

#endif
