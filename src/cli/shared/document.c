#include "cli/shared/document.h"

#include "cli/shared/command.h"
#include "cli/shared/printable.h"
#include "cli/shared/style_sheet.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

void put_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            (void)fprintf(out, "&#%d;", *text);
        else
            (void)fputc(*text, out);
    }
}

static void put_link_start(FILE *out, const char *path)
{
    (void)fputs("<a href=\"", out);
    for (; *path; path++)
        (void)fprintf(out, (*path >= 'a' && *path <= 'z') || strchr("0123456789/._-", *path) ? "%c" : "%%%02X",
                      (unsigned char)*path);
    (void)fputs("\">", out);
}

struct wrapping {
    const char *before, *after;
};

/* Writes `words` inside the wrapping for plain text or for HTML, whichever the document is. */
static void put_wrapped(struct document *doc, struct wrapping text, struct wrapping html, const char *words)
{
    const struct printable shown = printable(words);
    (void)fputs(doc->is_html ? html.before : text.before, doc->out);
    if (doc->is_html)
        put_escaped(doc->out, shown.text);
    else
        (void)fputs(shown.text, doc->out);
    (void)fputs(doc->is_html ? html.after : text.after, doc->out);
}

/* Declares the array `words`, and formats the calling function's variable arguments into it. */
#define FORMAT_INTO(words, format)                                                                                     \
    char words[sizeof(struct printable)];                                                                              \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    text_vformat(words, sizeof(words), format, arguments);                                                             \
    va_end(arguments)

void document_begin(struct document *doc, const char *title)
{
    if (doc->is_html) {
        put_wrapped(
            doc, (struct wrapping){0},
            (struct wrapping){"<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
                              "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
                              "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
                              "'unsafe-inline'; img-src data:\">\n<title>",
                              "</title>\n"},
            title);
        (void)fprintf(doc->out, "<style>%s</style></head><body>\n", STYLE_SHEET);
        if (doc->back_link) {
            (void)fputs("<nav>", doc->out);
            put_link_start(doc->out, doc->back_link);
            (void)fputs("All runs</a></nav>\n", doc->out);
        }
    }
    put_wrapped(doc, (struct wrapping){"", "\n"}, (struct wrapping){"<h1>", "</h1>\n"}, title);
}

void document_end(struct document *doc)
{
    if (doc->is_html)
        (void)fputs("</body></html>\n", doc->out);
}

void document_heading(struct document *doc, const char *format, ...)
{
    FORMAT_INTO(words, format);
    put_wrapped(doc, (struct wrapping){"\n", "\n"}, (struct wrapping){"<h2>", "</h2>\n"}, words);
}

void document_paragraph(struct document *doc, enum paragraph_style style, const char *format, ...)
{
    static const char *const starts[] = {[STYLE_PLAIN] = "<p>",
                                         [STYLE_FINDING] = "<p class=finding>",
                                         [STYLE_CAUTION] = "<p class=caution>",
                                         [STYLE_NOTE] = "<p class=aside>"};
    FORMAT_INTO(words, format);
    put_wrapped(doc, (struct wrapping){style == STYLE_NOTE ? "    " : "  ", "\n"},
                (struct wrapping){starts[style], "</p>\n"}, words);
}

void document_command(struct document *doc, const char *command)
{
    char *copy = duplicate(command);
    make_printable(copy);
    if (doc->is_html) {
        (void)fputs("<p><code>", doc->out);
        put_escaped(doc->out, copy);
        (void)fputs("</code></p>\n", doc->out);
    } else {
        (void)fprintf(doc->out, "  %s\n", copy);
    }
    free(copy);
}

void document_explain(struct document *doc, const char *text)
{
    if (doc->is_html)
        document_paragraph(doc, STYLE_NOTE, "%s", text);
}

void document_key_value(struct document *doc, const char *name, const char *format, ...)
{
    FORMAT_INTO(words, format);
    (void)fprintf(doc->out, doc->is_html ? "<div class=fact><span>%s</span>" : "  %-12s", name);
    put_wrapped(doc, (struct wrapping){"", "\n"}, (struct wrapping){"<b>", "</b></div>\n"}, words);
}

static void put_cell(FILE *out, const struct text_table *table, size_t row, size_t column)
{
    const char *tag = row == 0 ? "th" : "td", *link = column == 0 ? table->rows[row].link : NULL;
    (void)fprintf(out, "<%s%s>", tag, table->is_left_aligned[column] ? " class=left" : "");
    if (link)
        put_link_start(out, link);
    put_escaped(out, table->rows[row].cells[column]);
    (void)fprintf(out, "%s</%s>", link ? "</a>" : "", tag);
}

static void put_table(FILE *out, const struct text_table *table)
{
    bool is_empty[TEXT_TABLE_MAX_COLUMNS];
    for (size_t column = 0; column < table->column_count; column++)
        is_empty[column] = text_table_column_is_empty(table, column);
    (void)fputs("<div class=table tabindex=0><table>\n", out);
    for (size_t row = 0; row < table->row_count; row++) {
        (void)fputs("<tr>", out);
        for (size_t i = 0; i < table->column_count; i++) {
            const size_t column = table->has_names_last ? (i + table->column_count - 1) % table->column_count : i;
            if (!is_empty[column])
                put_cell(out, table, row, column);
        }
        (void)fputs("</tr>\n", out);
    }
    (void)fputs("</table></div>\n", out);
}

void document_table(struct document *doc, const char *heading, struct text_table *table)
{
    if (table->row_count > 1 && heading)
        document_heading(doc, "%s", heading);
    if (table->row_count > 1 && doc->is_html)
        put_table(doc->out, table);
    else if (table->row_count > 1)
        text_table_print(doc->out, table);
    text_table_free(table);
}

void document_figure(struct document *doc, const char *svg, const char *caption)
{
    (void)fprintf(doc->out, "<figure><div tabindex=0>%s</div>", svg);
    put_wrapped(doc, (struct wrapping){0}, (struct wrapping){"<figcaption>", "</figcaption></figure>\n"}, caption);
}
