/* Cells of CSV, quoted as in RFC 4180. */
#ifndef CLI_SHARED_CSV_H
#define CLI_SHARED_CSV_H

#include <stdio.h>

/* The text stays text in a spreadsheet, even if it looks like a formula. */
void csv_put_text(FILE *out, const char *raw);

/* Writes so many significant digits, or NaN. */
void csv_put_real(FILE *out, double value, int digits);

#endif
