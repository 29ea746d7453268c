/* Quantities as people read them. Each result lives to the end of the expression that uses it. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

struct shown {
    char text[32];
};

/* Four significant digits and a fitting unit, or "-" for NaN. */
struct shown show_joules(double joules);
struct shown show_watts(double watts);
struct shown show_seconds(double seconds);
struct shown show_count(double count);

struct shown show_percent(double share);

static inline const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

#endif
