#include "common/settings/work.h"

#include "common/base/text.h"

#include <string.h>

/* NaN for a unit that is not of time. */
static double seconds_in(const char *unit)
{
    static const struct {
        const char *symbol, *word;
        double seconds;
    } times[] = {{"fs", "femtosecond", 1e-15}, {"ps", "picosecond", 1e-12},  {"ns", "nanosecond", 1e-9},
                 {"us", "microsecond", 1e-6},  {"\u00b5s", "\u03bcs", 1e-6}, {"ms", "millisecond", 1e-3},
                 {"s", "second", 1},           {"min", "minute", 60},        {"h", "hour", 3600},
                 {"d", "day", 86400}};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        const char *rest = text_after(unit, times[i].word);
        if (strcasecmp(unit, times[i].symbol) == 0 || (rest && (!*rest || strcasecmp(rest, "s") == 0)))
            return times[i].seconds;
    }
    return NAN;
}

static bool is_plural_of(const char *plural, const char *singular)
{
    const char *rest = text_after(plural, singular);
    return rest && strcasecmp(rest, "s") == 0;
}

/* How many of the second unit make one of the first. */
static double conversion(const char *from, const char *to)
{
    if (strcasecmp(from, to) == 0)
        return 1;
    if (!isnan(seconds_in(from)) || !isnan(seconds_in(to)))
        return seconds_in(from) / seconds_in(to);
    return is_plural_of(from, to) || is_plural_of(to, from) ? 1 : NAN;
}

double work_in(const struct work *work, const char *unit)
{
    return work_is_known(work) ? work->amount * conversion(work->unit, unit) : NAN;
}

bool work_add(struct work *work, double amount, const char *unit)
{
    char copy[WORK_UNIT_SIZE];
    if (text_is_blank(unit) || !text_copy(copy, sizeof copy, unit + strspn(unit, " ")))
        return false;
    unit = text_trim(copy);
    const double sum = work->unit[0] ? work->amount + amount * conversion(unit, work->unit) : amount;
    if (!(amount >= 0) || !isfinite(sum))
        return false;
    work->amount = sum;
    return work->unit[0] || text_copy(work->unit, sizeof work->unit, unit);
}

bool work_parse(const char *text, struct work *work)
{
    char *unit;
    struct work parsed = {0};
    const double amount = text_to_double(text, &unit);
    const bool is_hexadecimal = strcspn(text, "xX") < (size_t)(unit - text);
    unit += strspn(unit, " \t");
    /* In "2,5 ns" or "10 000 steps", the number was not read whole. */
    if (is_hexadecimal || strspn(unit, "0123456789.,'_*^+-") > 0 || !(amount > 0) ||
        !work_add(&parsed, amount, text_is_blank(unit) ? "unit" : unit))
        return false;
    *work = parsed;
    return true;
}
