/* Output for a person, written either as aligned text or as one self-contained HTML page. Text is made printable and
 * escaped, so nothing from a run's file can act as markup or as a terminal's control sequence. */
#ifndef CLI_SHARED_DOCUMENT_H
#define CLI_SHARED_DOCUMENT_H

#include "cli/shared/text_table.h"

struct document {
    FILE *out;
    bool is_html;
    bool lists_all;            /* --all: long lists are not cut short */
    const char *figure_folder; /* where each figure is saved as a file, or NULL */
    const char *figure_format; /* of those files: "svg", "png" or "pdf" */
    const char *back_link;     /* the relative path of a page that lists this one, or NULL */
    bool lacks_gnuplot;        /* set once gnuplot could not be started */
    bool has_failed;           /* set if a figure's file could not be drawn or written */
};

void document_begin(struct document *doc, const char *title);
void document_end(struct document *doc);

void document_heading(struct document *doc, const char *format, ...) PRINTF_LIKE(2);

/* A note is a remark on the paragraph before it. In plain text, the other styles look alike. */
enum paragraph_style { STYLE_PLAIN, STYLE_FINDING, STYLE_CAUTION, STYLE_NOTE };
void document_paragraph(struct document *doc, enum paragraph_style style, const char *format, ...) PRINTF_LIKE(3);

/* A command for the reader to copy, which is never cut short. */
void document_command(struct document *doc, const char *command);

/* Explains the terms of what comes before, in HTML only, because a page is often read without the manual. */
void document_explain(struct document *doc, const char *text);

/* A headline value, such as the total energy. In HTML, consecutive values stand side by side. `name` is not escaped. */
void document_key_value(struct document *doc, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* Writes the heading, which may be NULL, and the table; or nothing if the table has no rows. Frees the table. */
void document_table(struct document *doc, const char *heading, struct text_table *table);

/* Embeds a figure, in an HTML document only. `svg` is not escaped. */
void document_figure(struct document *doc, const char *svg, const char *caption);

/* Writes text for HTML or XML. */
void put_escaped(FILE *out, const char *text);

#endif
