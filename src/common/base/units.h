/* Formats quantities for people to read. The text is returned by value, so `show_joules(j).text` is valid until the end
 * of the expression that uses it. */
#ifndef COMMON_BASE_UNITS_H
#define COMMON_BASE_UNITS_H

struct shown {
    char text[32];
};

/* These give four significant digits and a fitting unit, or "-" for NaN. */
struct shown show_joules(double joules);
struct shown show_watts(double watts);
struct shown show_seconds(double seconds);
struct shown show_joule_seconds(double product);
struct shown show_hertz(double hertz);
struct shown show_count(double count);
struct shown show_grams(double grams);

/* A fraction as a percentage with one decimal, or "-" unless it is finite. */
struct shown show_percent(double share);

/* Like show_percent, but always with a sign. */
struct shown show_change(double share);

/* How many decimals give a value four significant digits, from 0 to 12. It is 0 unless the value is positive. */
int decimals_for(double value);

/* The ending of an English noun that follows the count. */
static inline const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

#endif
