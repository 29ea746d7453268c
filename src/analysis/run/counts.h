/* The totals of the events in a run's /counters. */
#ifndef ANALYSIS_RUN_COUNTS_H
#define ANALYSIS_RUN_COUNTS_H

#include "common/store/result_reader.h"

struct counts {
    struct count {
        char name[128];
        double total;
    } * list;
    size_t count;
};

/* Energies, powers and temperatures are left out. There are no counts if the table can't be read, nor for a run that is
 * incomplete or reset its counters, since they would not cover the same time as its energy. */
void counts_load(struct counts *counts, struct result_reader *reader);
void counts_free(struct counts *counts);

#endif
