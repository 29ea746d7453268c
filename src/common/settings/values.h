/* Parses the values of settings, as users type them. Letter case and surrounding spaces don't matter. Each parse_
 * function returns false for bad text, and sets its outputs only on success. */
#ifndef COMMON_SETTINGS_VALUES_H
#define COMMON_SETTINGS_VALUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* 1, yes, true, on, or their opposites. */
bool parse_switch(const char *text, bool *on);

/* "1ms", "0.5 s", "2m", "1h". A bare number is ambiguous and refused. At most a year. */
bool parse_duration(const char *text, int64_t *nanoseconds);

/* "150W", "1.2 kW" or a bare number of watts. At most 50 kW. */
bool parse_power(const char *text, double *watts);

/* "10s-20s", "1m,90s" or "10-20s", in nanoseconds. A missing start is 0, and a missing end is INT64_MAX. */
bool parse_time_range(const char *text, int64_t *from, int64_t *until);

/* "4096", "16.1k", "1e6". "20.000" is ambiguous and refused. */
bool parse_count(const char *text, int64_t *count);

/* "90W,400W": two powers, the first no greater than the second. */
bool parse_power_range(const char *text, double *low, double *high);

/* Returns the next trimmed, non-empty item of a list, or NULL at its end. Like strsep, it cuts the list up in place. */
char *next_item(char **list, const char *separators);

/* Removes a pair of quotes that is round the whole text, in place, and returns the new start. */
char *unquote(char *text);

#endif
