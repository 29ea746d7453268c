/* An answer for a person, as aligned text or as one self-contained HTML page. Whatever it is given stays text. */
#ifndef CLI_SHARED_PAGE_H
#define CLI_SHARED_PAGE_H

#include "cli/shared/grid.h"

struct page {
    FILE *out;
    bool is_html;
    bool lists_all;            /* or else long lists are cut */
    const char *figure_folder; /* where figures are saved too, or NULL */
    const char *figure_format;
    bool lacks_gnuplot, has_failed;
};

void page_begin(struct page *page, const char *title);
void page_end(struct page *page);

void page_heading(struct page *page, const char *format, ...) PRINTF_LIKE(2);

enum tone { TONE_PLAIN, TONE_FINDING, TONE_CAUTION, TONE_ASIDE };
void page_say(struct page *page, enum tone tone, const char *format, ...) PRINTF_LIKE(3);

/* A headline figure. Those in a row are shown together. */
void page_fact(struct page *page, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* Under a heading unless that is NULL, and only if it has rows. Frees the grid. */
void page_table(struct page *page, const char *heading, struct grid *grid);

void page_picture(struct page *page, const char *svg, const char *caption);

#endif
