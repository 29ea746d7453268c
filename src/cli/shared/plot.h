/* A figure: a script for gnuplot, in the house style, that goes on a page and into its folder of figures. */
#ifndef CLI_SHARED_PLOT_H
#define CLI_SHARED_PLOT_H

#include "cli/shared/page.h"

/* Line types. The first four follow `enum figure`, and there are PLOT_COLOURS in all. */
enum { PLOT_COLOURS = 8 };

struct plot {
    struct page *page;
    int height; /* in pixels, for a width of 900 */
    FILE *script;
    char *text;
    size_t size;
};

/* False if the page takes no figures, or there is no gnuplot. */
bool plot_begin(struct plot *plot, struct page *page, int height);

/* Nothing of the user's may go in the format or its arguments, but through plot_quote. */
void plot_put(struct plot *plot, const char *format, ...) PRINTF_LIKE(2);

/* `name` is that of its file. */
void plot_end(struct plot *plot, const char *name, const char *caption);

struct quoted {
    char text[320];
};

/* A gnuplot string that shows the text, shortened to fit a figure. A tic's label is a format, and needs the second. */
struct quoted plot_quote(const char *text);
struct quoted plot_quote_tic(const char *text);

/* The unit in which an axis that reaches `greatest` reads well. */
struct axis_unit {
    double size;
    char name[8];
};

struct axis_unit plot_unit(double greatest, const char *symbol);

#endif
