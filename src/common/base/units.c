#include "common/base/units.h"

#include "common/base/text.h"

struct unit {
    double size;
    const char *prefix;
};

/* Here and below, 0.99995 is the least value that rounds up to 1 at four significant digits. */
static struct shown show(double value, const char *prefix, const char *symbol)
{
    struct shown shown = {"-"};
    int decimals = 3;
    for (int limit = 10; decimals > 0 && fabs(value) >= limit * 0.99995; limit *= 10)
        decimals--;
    if (!isnan(value))
        text_format(shown.text, sizeof shown.text, "%.*f %s%s", value == 0 ? 0 : decimals, value, prefix, symbol);
    return shown;
}

static struct shown show_metric(double value, const char *symbol)
{
    static const struct unit units[] = {{1e15, "P"}, {1e12, "T"}, {1e9, "G"},  {1e6, "M"}, {1e3, "k"},
                                        {1, ""},     {1e-3, "m"}, {1e-6, "u"}, {1e-9, "n"}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (fabs(value) >= units[i].size * 0.99995)
            return show(value / units[i].size, units[i].prefix, symbol);
    return show(value, "", symbol);
}

struct shown show_joules(double joules)
{
    return show_metric(joules, "J");
}

struct shown show_watts(double watts)
{
    return show_metric(watts, "W");
}

struct shown show_joule_seconds(double product)
{
    return show_metric(product, "Js");
}

struct shown show_hertz(double hertz)
{
    return show_metric(hertz, "Hz");
}

struct shown show_count(double count)
{
    return show_metric(count, "");
}

struct shown show_grams(double grams)
{
    return grams >= 1e6 ? show(grams / 1e6, "", "t") : show_metric(grams, "g");
}

struct shown show_seconds(double seconds)
{
    if (seconds >= 3600)
        return show(seconds / 3600, "", "h");
    return seconds >= 1 ? show(seconds, "", "s") : show_metric(seconds, "s");
}

struct shown show_percent(double share)
{
    struct shown shown = {"-"};
    if (isfinite(share))
        text_format(shown.text, sizeof shown.text, "%.1f%%", 100 * share);
    return shown;
}

struct shown show_change(double share)
{
    struct shown shown = {"-"};
    if (isfinite(share))
        text_format(shown.text, sizeof shown.text, "%+.1f%%", 100 * share);
    return shown;
}

int decimals_for(double value)
{
    return value > 0 ? (int)fmin(12, fmax(0, 3 - floor(log10(value)))) : 0;
}
