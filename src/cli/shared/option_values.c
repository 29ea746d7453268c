#include "cli/shared/option_values.h"

#include "common/base/text.h"

#include <string.h>

/* Parses "0.30", "EUR 0.30/kWh" or "120 $/MWh". Returns the amount for a kWh, or NaN if the text is unclear. `unit`
 * gets the text around the number, up to the slash. */
static double read_rate(const char *text, char *unit, size_t size)
{
    char *end, around[64];
    const int before = (int)strcspn(text, "0123456789.-");
    const double amount = text_to_double(text + before, &end);
    const char *per = end + strcspn(end, "/"), *energy = per + strspn(per, "/ ");
    text_format(around, sizeof around, "%.*s%.*s", before, text, (int)(per - end), end);
    /* A comma or a further digit means that the number was not read whole. A 0 or 2 inside the unit is let through, as
     * in "gCO2". */
    const bool is_valid = text_copy(unit, size, text_trim(around)) && end > text + before && !strchr(unit, ',') &&
                          !strpbrk(end, ".13456789") && !strspn(end + strspn(end, " "), "02") && amount >= 0 &&
                          isfinite(amount);
    if (!is_valid)
        return NAN;
    if (!*per || text_after(energy, "kWh"))
        return amount;
    return text_after(energy, "MWh") ? amount / 1000 : NAN;
}

void parse_price_option(const struct command *command, const char *text, struct tariff *tariff)
{
    tariff->price = read_rate(text, tariff->currency, sizeof tariff->currency);
    if (isnan(tariff->price))
        usage_error(command,
                    "--price takes the price of a kWh with a decimal point, such as 0.30 or \"0.30 EUR\", not \"%s\"",
                    text);
}

void parse_intensity_option(const struct command *command, const char *text, struct tariff *tariff)
{
    char unit[sizeof tariff->currency];
    const double rate = read_rate(text, unit, sizeof unit);
    if (isnan(rate) || (unit[0] && !text_after(unit, "kg") && !text_after(unit, "g")))
        usage_error(command, "--intensity takes grams of CO2 for a kWh, such as 200 or 0.2kg, not \"%s\"", text);
    tariff->carbon_g = text_after(unit, "kg") ? 1000 * rate : rate;
}

double parse_percent_option(const struct command *command, const char *option, const char *text)
{
    char *end;
    const double percent = text_to_double(text, &end);
    const char *unit = end + strspn(end, " ");
    const bool has_sign = *unit == '%';
    if (end == text || !(percent >= 0) || isinf(percent) || !text_is_blank(unit + has_sign) ||
        (!has_sign && percent > 0 && percent < 1))
        usage_error(command, "%s takes a percentage, such as 5%% or 0.5%%, not \"%s\"", option, text);
    return percent / 100;
}

struct work parse_work_option(const struct command *command, const char *text)
{
    struct work work;
    if (!work_parse(text, &work))
        usage_error(command, "--work takes " WORK_ACCEPTED ", not \"%s\"", text);
    return work;
}
