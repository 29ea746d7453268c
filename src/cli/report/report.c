#include "cli/report/report.h"

#include "analysis/run/step_fit.h"
#include "cli/report/report_job.h"
#include "common/base/text.h"
#include "common/store/writer.h"

#include <string.h>

static const struct tariff no_tariff = {NAN, NAN, ""};

struct result *load_or_complain(const char *path, const struct delays *delays)
{
    char problem[256];
    struct result *result = result_load_with_delays(path, delays, problem, sizeof problem);
    if (!result)
        warning("cannot read %s: %s", path, problem);
    return result;
}

void take_delays(const struct command *command, const char *text, struct delays *delays)
{
    const char *flaw = delays_parse(text, delays);
    if (flaw)
        usage_error(command, "cannot use --delay \"%.80s\": %s", text, flaw);
}

static int report_run(const char *path, const struct tariff *tariff, const struct delays *delays,
                      struct presentation *presentation, bool looks_for_other_steps)
{
    struct result *result = load_or_complain(path, delays);
    if (!result)
        return EXIT_FAILURE;
    step_fit_apply(result);
    struct report report = {.path = path, .result = result, .tariff = tariff ? *tariff : no_tariff};
    if (looks_for_other_steps)
        find_other_steps(&report.findings, path, &result->attributes);
    findings_make(&report.findings, result);
    const int status = present(presentation, &(struct answer){report_show, report_json, &report});
    result_free(result);
    return status;
}

int report_file(const char *path, const struct tariff *tariff, struct presentation *presentation)
{
    return report_run(path, tariff, &(struct delays){0}, presentation, false);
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
                                            {"delay", required_argument, NULL, 'd'},
                                            {0}};
    struct presentation presentation = {0};
    struct tariff tariff = no_tariff;
    struct delays delays = {0};
    for (int option; (option = next_option(&report_command, argc, argv, "", options)) != OPTIONS_END;)
        if (option == 'd')
            take_delays(&report_command, optarg, &delays);
        else if (!presentation_take(&presentation, &report_command, option))
            take_rate(&tariff, option);
    const size_t count = (size_t)(argc - optind);
    const char *path = count > 0 ? argv[optind] : DEFAULT_OUTPUT, *html = presentation.html;
    bool page_is_input = html && count == 0 && (are_one_file(html, path) || strstr(html, ".h5"));
    for (int i = optind; html && i < argc; i++)
        page_is_input |= are_one_file(html, argv[i]);
    if (page_is_input)
        usage_error(&report_command, "--html takes the page to write, as in --html run.html %s", html);
    if (count < 2)
        return report_run(path, &tariff, &delays, &presentation, true);
    if (presentation.page.figure_folder || presentation.page.figure_format)
        usage_error(&report_command, "%s needs one file, not %zu: the report on a job's steps has no figures",
                    presentation.page.figure_folder ? "--figures" : "--figure-format", count);
    return report_job(argv + optind, count, &tariff, &presentation);
}

const struct command report_command = {
    .name = "report",
    .summary = "say where the energy of a run went, or add up a job's steps",
    .help = "Usage: pm-mpi report [OPTION]... [FILE]...\n"
            "Say where the energy of one run went, findings first. FILE is a run or a log of pm_mpi_lib, and "
            "is " DEFAULT_OUTPUT "\n"
            "unless given.\n\n"
            "Several files are the steps of one job, and their energy is added up. Where steps ran on one node at the\n"
            "same time, that time counts once. Figures need one file.\n\n"
            "Options:\n" PRESENTATION_HELP
            "  --price PRICE         give the cost, at this price for a kWh: 0.30, or \"0.30 EUR\"\n"
            "  --intensity GRAMS     give the CO2, at so many grams for a kWh\n"
            "  --delay DELAY         how late the meters report: 30ms, or cray=30ms,nvml=80ms\n\n"
            "Examples:\n"
            "  pm-mpi report run.h5\n"
            "  pm-mpi report energy-12.h5 energy-12.1.h5\n"
            "  pm-mpi report --html run.html --price \"0.30 EUR\" --intensity 200 run.h5\n"
            "  pm-mpi report --figures paper --figure-format pdf run.h5\n"
            "  pm-mpi report --json run.h5 | jq .energy_j\n",
    .run = run,
};
