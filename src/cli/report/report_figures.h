/* The figures of a report. Each is left out if the run has no data for it, or the document takes no figures. */
#ifndef CLI_REPORT_REPORT_FIGURES_H
#define CLI_REPORT_REPORT_FIGURES_H

#include "analysis/run/result.h"
#include "cli/shared/document.h"

/* The energy and time of each of the application's steps. */
void draw_steps(struct document *doc, const struct result *result);

/* Four figures of power: over time, as a distribution, node by node, and the node meter against its components. Warns
 * if the table that they come from is damaged. */
void draw_power(struct document *doc, const struct result *result);

struct bar {
    const char *name;
    double joules, low_j, high_j; /* the ends of the 95% interval may be NaN */
};

/* A bar chart of energies. `name` is the figure's file name, without an extension. */
void draw_bars(struct document *doc, const char *name, const char *caption, const struct bar *bars, size_t count);

#endif
