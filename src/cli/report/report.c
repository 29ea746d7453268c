/* `pm-mpi report`: its options, and the choice between a report on one run and on several job steps. */
#include "cli/report/report.h"

#include "analysis/run/step_fit.h"
#include "cli/report/report_job.h"
#include "common/base/text.h"
#include "common/store/writer.h"

#include <string.h>

static const struct tariff no_tariff = {.price = NAN, .carbon_g = NAN};

struct result *load_result_or_warn(const char *path, const struct delays *delays)
{
    char problem[256];
    struct result *result = result_load_with_delays(path, delays, problem, sizeof problem);
    if (!result)
        warning("cannot read %s: %s", path, problem);
    return result;
}

void parse_delay_option(const struct command *command, const char *text, struct delays *delays)
{
    const char *problem = delays_parse(text, delays);
    if (problem)
        usage_error(command, "cannot use --delay \"%.80s\": %s", text, problem);
}

static int report_run(const char *path, const struct tariff *tariff, const struct delays *delays,
                      struct presentation *presentation, bool looks_for_other_job_steps)
{
    struct result *result = load_result_or_warn(path, delays);
    if (!result)
        return EXIT_FAILURE;
    step_fit_apply(result);
    struct report report = {.path = path, .result = result, .tariff = tariff ? *tariff : no_tariff};
    if (looks_for_other_job_steps)
        find_other_job_steps(&report.findings, path, &result->attributes);
    findings_of_run(&report.findings, result);
    const int status =
        present(presentation, &(struct renderer){.print = report_print, .to_json = report_json, .data = &report});
    result_free(result);
    return status;
}

int report_file(const char *path, const struct tariff *tariff, struct presentation *presentation)
{
    return report_run(path, tariff, &(struct delays){0}, presentation, false);
}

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

/* Applies --price or --intensity. */
static void take_tariff_option(struct tariff *tariff, int option)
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
    if (text_after(unit, "kg"))
        tariff->carbon_g = 1000 * rate;
    else if (!unit[0] || text_after(unit, "g"))
        tariff->carbon_g = rate;
    else
        tariff->carbon_g = NAN;
    if (isnan(tariff->carbon_g))
        usage_error(&report_command, "--intensity takes grams of CO2 for a kWh, such as 200 or 0.2kg, not \"%s\"",
                    optarg);
}

static int report_main(int argc, char **argv)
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
            parse_delay_option(&report_command, optarg, &delays);
        else if (!presentation_take_option(&presentation, &report_command, option))
            take_tariff_option(&tariff, option);
    const size_t count = (size_t)(argc - optind);
    const char *path = count > 0 ? argv[optind] : DEFAULT_OUTPUT, *html = presentation.html;
    /* In `report --html run.h5`, the user has left out the page's name. */
    bool html_is_input = html && count == 0 && (is_same_file(html, path) || strstr(html, ".h5"));
    for (int i = optind; html && i < argc; i++)
        html_is_input |= is_same_file(html, argv[i]);
    if (html_is_input)
        usage_error(&report_command, "--html takes the page to write, as in --html run.html %s", html);
    if (count < 2)
        return report_run(path, &tariff, &delays, &presentation, true);
    if (presentation.doc.figure_folder || presentation.doc.figure_format)
        usage_error(&report_command, "%s needs one file, not %zu: the report on a job's steps has no figures",
                    presentation.doc.figure_folder ? "--figures" : "--figure-format", count);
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
    .main = report_main,
};
