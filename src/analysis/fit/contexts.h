/* Tells a label's visits apart by their context: the labels just before and after. A region runs other code before its
 * first inner call than after its last, and may well draw another power there. */
#ifndef ANALYSIS_FIT_CONTEXTS_H
#define ANALYSIS_FIT_CONTEXTS_H

#include "analysis/fit/visits.h"

enum { MOST_CONTEXTS = 4 };

/* Sets `context` in each visit of `all[label]`. Contexts are numbered from 0 by falling time, and visits in a rare
 * context get MOST_CONTEXTS. Returns the number of contexts that are not rare, or 0 if there are fewer than two. */
size_t contexts_number(struct label_visits *all, size_t labels, size_t label);

#endif
