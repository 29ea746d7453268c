/* Parses the values of options that several subcommands have. A bad value is a usage_error of `command`. */
#ifndef CLI_SHARED_OPTION_VALUES_H
#define CLI_SHARED_OPTION_VALUES_H

#include "cli/shared/command.h"
#include "common/settings/work.h"

#define JOULES_PER_KWH 3.6e6

/* What a kWh costs, in money and in grams of CO2. Each is NaN unless the user gave it. */
struct tariff {
    double price, carbon_g;
    char currency[16];
};

#define NO_TARIFF ((struct tariff){.price = NAN, .carbon_g = NAN})

void parse_price_option(const struct command *command, const char *text, struct tariff *tariff);
void parse_intensity_option(const struct command *command, const char *text, struct tariff *tariff);

/* Gives 0.05 for "5%" or "5". A bare number between 0 and 1 is refused, since 0.05 could mean 5% or 0.05%. */
double parse_percent_option(const struct command *command, const char *option, const char *text);

struct work parse_work_option(const struct command *command, const char *text);

#endif
