#include "cli/shared/csv.h"

#include "cli/shared/printable.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* A spreadsheet would run a cell that starts like a formula; the apostrophe keeps it text. */
void csv_put_text(FILE *out, const char *raw)
{
    const struct printable shown = printable(raw);
    const char *text = shown.text, *start = text + strspn(text, " ");
    const bool is_quoted = strpbrk(text, ",;\"") != NULL;
    (void)fprintf(out, "%s%s", is_quoted ? "\"" : "", *start && strchr("=+-@", *start) ? "'" : "");
    for (; *text; text++)
        (void)fprintf(out, *text == '"' ? "\"%c" : "%c", *text);
    (void)fputs(is_quoted ? "\"" : "", out);
}

void csv_put_real(FILE *out, double value, int digits)
{
    if (isnan(value))
        (void)fputs("NaN", out);
    else
        (void)fprintf(out, "%.*g", digits, value);
}
