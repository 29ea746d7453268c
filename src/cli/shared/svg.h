/* Makes gnuplot's SVG fit for readers. */
#ifndef CLI_SHARED_SVG_H
#define CLI_SHARED_SVG_H

/* Returns a copy, which the caller frees, whose title is the caption's first sentence and whose description is the
 * caption. gnuplot's own titles, which browsers show as tooltips, are left out. */
char *svg_describe(const char *svg, const char *caption);

#endif
