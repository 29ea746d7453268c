/* Quantities as people read them. Each result lives to the end of the expression that uses it. */
#ifndef COMMON_BASE_UNITS_H
#define COMMON_BASE_UNITS_H

struct shown {
    char text[32];
};

/* Four significant digits and a fitting unit, or "-" for NaN. */
struct shown show_joules(double joules);
struct shown show_watts(double watts);
struct shown show_seconds(double seconds);
struct shown show_joule_seconds(double product);
struct shown show_count(double count);
struct shown show_grams(double grams);

struct shown show_percent(double share);

/* With its sign. */
struct shown show_change(double share);

/* For four significant digits, where there is no unit to choose. */
int decimals_for(double value);

static inline const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

#endif
