/* Draws a figure with gnuplot, and puts it in an HTML document, in the document's folder of figures, or in both. */
#ifndef CLI_SHARED_PLOT_H
#define CLI_SHARED_PLOT_H

#include "cli/shared/document.h"

/* The number of line types, each of its own colour. Types 1 to 4 are for the members of `enum component`. */
enum { PLOT_COLOURS = 8 };

#define NO_FIGURES_NOTE "This page has no figures, because gnuplot was not on the PATH."

struct plot {
    struct document *doc;
    int height;   /* in pixels, for a width of 900 */
    FILE *script; /* a memory stream, which fills `text` and `size` */
    char *text;
    size_t size;
};

/* Starts a script in the common style. False if the document takes no figures, gnuplot is known to be missing, or
 * memory has run out; plot_end is then not called. */
bool plot_begin(struct plot *plot, struct document *doc, int height);

/* Appends to the script. gnuplot can run shell commands, so text from a file or the user must go through plot_quote. */
void plot_put(struct plot *plot, const char *format, ...) PRINTF_LIKE(2);

/* Runs gnuplot, and frees the script. `name` is the figure's file name, without an extension. A failure of gnuplot
 * gives a warning; see also the document's `lacks_gnuplot` and `has_failed`. */
void plot_end(struct plot *plot, const char *name, const char *caption);

struct quoted {
    char text[400];
};

/* The text as a gnuplot string, shortened to fit a figure. gnuplot reads a tic's label as a format, so plot_quote_tic
 * also escapes '%'. */
struct quoted plot_quote(const char *text);
struct quoted plot_quote_tic(const char *text);

struct axis_unit {
    double size; /* in base units: 1000 for "kJ" */
    char name[8];
};

/* The unit in which an axis that reaches `greatest` reads well. `symbol` is the base unit, such as "J" or "s". */
struct axis_unit plot_unit(double greatest, const char *symbol);

#endif
