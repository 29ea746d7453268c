/* The figures of a report. Each is left out if the run has nothing for it, or the page takes none. */
#ifndef CLI_REPORT_REPORT_FIGURES_H
#define CLI_REPORT_REPORT_FIGURES_H

#include "analysis/run/result.h"
#include "cli/shared/page.h"

void draw_steps(struct page *page, const struct result *result);

/* Over time, as a distribution, node by node, and against its parts. */
void draw_power(struct page *page, const struct result *result);

struct bar {
    const char *name;
    double joules, low_j, high_j; /* the interval may be NaN */
};

void draw_bars(struct page *page, const char *name, const char *caption, const struct bar *bars, size_t count);

#endif
