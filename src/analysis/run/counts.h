/* The totals of the events that a run counted. */
#ifndef ANALYSIS_RUN_COUNTS_H
#define ANALYSIS_RUN_COUNTS_H

#include "common/store/reader.h"

struct counts {
    struct count {
        char name[128];
        double total;
    } * list;
    size_t count;
};

/* None for a run that is incomplete or reset its counters, since they would not go with its energy. Energies, powers
 * and temperatures are left out. */
void counts_load(struct counts *counts, struct reader *reader);
void counts_free(struct counts *counts);

#endif
