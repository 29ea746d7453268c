#include "cli/report.h"

#include "base/text.h"
#include "store/writer.h"

#include <string.h>

static const struct tariff no_tariff = {NAN, NAN, ""};

struct result *load_or_complain(const char *path)
{
    char problem[256];
    struct result *result = result_load(path, problem, sizeof problem);
    if (!result)
        warning("cannot read %s: %s", path, problem);
    return result;
}

int report_file(const char *path, const struct tariff *tariff, struct presentation *presentation)
{
    struct result *result = load_or_complain(path);
    if (!result)
        return EXIT_FAILURE;
    struct report report = {.path = path, .result = result, .tariff = tariff ? *tariff : no_tariff};
    findings_make(&report.findings, result);
    const int status = present(presentation, &(struct answer){report_show, report_json, &report});
    result_free(result);
    return status;
}

/* "0.30", "EUR 0.30/kWh" or "120 $/MWh". Returns the amount for a kWh, or NaN. `unit` gets what stands around it. */
static double read_rate(const char *text, char *unit, size_t size)
{
    char *end, around[64];
    const int before = (int)strcspn(text, "0123456789.-");
    const double amount = text_to_double(text + before, &end);
    const char *per = end + strcspn(end, "/"), *energy = per + strspn(per, "/ ");
    text_format(around, sizeof around, "%.*s%.*s", before, text, (int)(per - end), end);
    const bool is_clear = text_copy(unit, size, text_trim(around)) && end > text + before && !strchr(unit, ',') &&
                          !strpbrk(end, ".13456789") && amount >= 0 && isfinite(amount);
    return !is_clear                            ? NAN
           : !*per || text_after(energy, "kWh") ? amount
           : text_after(energy, "MWh")          ? amount / 1000
                                                : NAN;
}

static void take_rate(struct tariff *tariff, int option)
{
    char unit[sizeof tariff->currency];
    const double rate = read_rate(optarg, unit, sizeof unit);
    if (option == 'p' && isnan(rate))
        usage_error(&report_command,
                    "--price takes the price of a kWh with a decimal point, such as 0.30 or \"0.30 EUR\", not \"%s\"",
                    optarg);
    if (option == 'p') {
        tariff->price = rate;
        text_copy(tariff->currency, sizeof tariff->currency, unit);
        return;
    }
    tariff->carbon_g = text_after(unit, "kg") ? 1000 * rate : !unit[0] || text_after(unit, "g") ? rate : NAN;
    if (isnan(tariff->carbon_g))
        usage_error(&report_command, "--intensity takes grams of CO2 for a kWh, such as 200 or 0.2kg, not \"%s\"",
                    optarg);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {PRESENTATION_OPTIONS,
                                            {"price", required_argument, NULL, 'p'},
                                            {"intensity", required_argument, NULL, 'i'},
                                            {0}};
    struct presentation presentation = {0};
    struct tariff tariff = no_tariff;
    for (int option; (option = next_option(&report_command, argc, argv, "", options)) != OPTIONS_END;)
        if (!presentation_take(&presentation, &report_command, option))
            take_rate(&tariff, option);
    if (argc - optind > 1)
        usage_error(&report_command, "report takes one file, not %d. compare takes several", argc - optind);
    const char *path = optind < argc ? argv[optind] : DEFAULT_OUTPUT;
    if (presentation.html &&
        (are_one_file(presentation.html, path) || (optind == argc && strstr(presentation.html, ".h5"))))
        usage_error(&report_command, "--html takes the page to write, as in --html run.html %s", presentation.html);
    return report_file(path, &tariff, &presentation);
}

const struct command report_command = {
    .name = "report",
    .summary = "say where the energy of one run went",
    .help = "Usage: pm-mpi report [OPTION]... [FILE]\n"
            "Say where the energy of one run went, findings first. FILE is a run or a log of pm_mpi_lib, and "
            "is " DEFAULT_OUTPUT "\n"
            "unless given.\n\n"
            "Options:\n" PRESENTATION_HELP
            "  --price PRICE         give the cost, at this price for a kWh: 0.30, or \"0.30 EUR\"\n"
            "  --intensity GRAMS     give the CO2, at so many grams for a kWh\n\n"
            "Examples:\n"
            "  pm-mpi report run.h5\n"
            "  pm-mpi report --html run.html --price \"0.30 EUR\" --intensity 200 run.h5\n"
            "  pm-mpi report --figures paper --figure-format pdf run.h5\n"
            "  pm-mpi report --json run.h5 | jq .energy_j\n",
    .run = run,
};
