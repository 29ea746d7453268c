/* The dates that --since and --until take. */
#ifndef CLI_USAGE_PERIOD_H
#define CLI_USAGE_PERIOD_H

#include <stdbool.h>

struct period {
    double start_s, end_s; /* Unix times */
};

/* Reads a year, a month, a day or a time of day, such as "2026", "2026-11", "2026-11-30" or "2026-11-30 12:00". It is
 * local time unless it ends in Z. A time of day has no length. False if the text is none of these. */
bool period_parse(const char *text, struct period *period);

#endif
