/* How the tables of substeps, regions and functions show an energy with its interval. */
#ifndef CLI_REPORT_REPORT_ESTIMATES_H
#define CLI_REPORT_REPORT_ESTIMATES_H

#include "cli/report/report_figures.h"

struct interval_text {
    char text[80];
};

#define METHODS                                                                                                        \
    " The true energy lies in its 95% interval 19 times out of 20. It is direct if it was read off the meter, fit if " \
    "it was fitted to many readings, and unresolved if the meter is too slow to tell it from what runs around it."

/* "1.2 J to 1.4 J", or "-" if it was not measured. */
struct interval_text show_interval_of(const struct estimate *estimate, enum component component);
struct interval_text show_interval(const struct estimate *estimate);

const char *show_method(const struct estimate *estimate);
struct bar bar_of(const char *name, const struct estimate *estimate);

/* Whether a phase is unresolved, and may have enough of the energy to deserve a caution. */
bool is_notably_unresolved(const struct result *result, const struct estimate *estimate);

/* "solver.c:120". */
struct line_text {
    char text[sizeof(struct source_line_row) + 16];
} show_line(const struct source_line_row *line);

#endif
