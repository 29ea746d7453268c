/* The call tree as a flame graph, in which a box's width is its energy. */
#ifndef CLI_REPORT_FLAME_GRAPH_H
#define CLI_REPORT_FLAME_GRAPH_H

#include "analysis/run/result.h"
#include "cli/shared/document.h"

/* Puts the figure in an HTML document, and in the document's folder of figures as call_paths.svg. It is always SVG,
 * because a narrow box shows its name only as a tooltip. The run must have a call tree. */
void draw_flame_graph(struct document *doc, const struct result *result);

#endif
