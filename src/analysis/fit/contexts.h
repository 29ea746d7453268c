/* Tells a label's visits apart by the labels before and after them. A region's own time before its first call is
 * other code than its time after the last, and may well draw another power. */
#ifndef ANALYSIS_FIT_CONTEXTS_H
#define ANALYSIS_FIT_CONTEXTS_H

#include "analysis/fit/visits.h"

enum { MOST_CONTEXTS = 4 };

/* Numbers the contexts of one label's visits from 0, the one with most time first. Visits in a rare context get
 * MOST_CONTEXTS. Returns how many there are, or 0 if nearly all visits have the same. */
size_t contexts_number(struct label_visits *all, size_t labels, size_t label);

#endif
