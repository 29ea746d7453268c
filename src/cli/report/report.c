/* `pm-mpi report`: its options, and the choice between a report on one run and on several job steps. */
#include "cli/report/report.h"

#include "analysis/run/step_fit.h"
#include "cli/report/report_job.h"
#include "cli/report/report_sentences.h"
#include "common/base/text.h"
#include "common/store/writer.h"

#include <string.h>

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

static int present_result(struct report *report, struct result *result, struct presentation *presentation)
{
    step_fit_apply(result);
    findings_of_run(&report->findings, result);
    return present(presentation, &(struct renderer){.print = report_print, .to_json = report_json, .data = report});
}

int report_result(const char *path, struct result *result, const struct report_options *options,
                  struct presentation *presentation)
{
    struct report report = {.path = path, .result = result, .tariff = options->tariff};
    if (work_is_known(&options->work))
        result->attributes.work = options->work;
    if (options->form != FORM_WHOLE) {
        (options->form == FORM_BRIEF ? print_brief_of_run : print_methods)(result, &options->tariff);
        return EXIT_SUCCESS;
    }
    find_other_job_steps(&report.findings, path, &result->attributes);
    return present_result(&report, result, presentation);
}

int report_file(const char *path, struct presentation *presentation)
{
    struct result *result = load_result_or_warn(path, &(struct delays){0});
    const int status = result ? present_result(&(struct report){.path = path, .result = result, .tariff = NO_TARIFF},
                                               result, presentation)
                              : EXIT_FAILURE;
    result_free(result);
    return status;
}

static int report_run(const char *path, const struct report_options *options, struct presentation *presentation)
{
    struct result *result = load_result_or_warn(path, &options->delays);
    const int status = result ? report_result(path, result, options, presentation) : EXIT_FAILURE;
    result_free(result);
    return status;
}

static void take_option(struct report_options *options, int option)
{
    if (option == 'd')
        parse_delay_option(&report_command, optarg, &options->delays);
    if (option == 'p')
        parse_price_option(&report_command, optarg, &options->tariff);
    if (option == 'i')
        parse_intensity_option(&report_command, optarg, &options->tariff);
    if (option == 'w')
        options->work = parse_work_option(&report_command, optarg);
    if ((option == 'b' || option == 'm') && options->form != FORM_WHOLE)
        usage_error(&report_command, "give one of --brief and --methods");
    if (option == 'b' || option == 'm')
        options->form = option == 'b' ? FORM_BRIEF : FORM_METHODS;
}

static int report_main(int argc, char **argv)
{
    static const struct option names[] = {PRESENTATION_OPTIONS,
                                          {"price", required_argument, NULL, 'p'},
                                          {"intensity", required_argument, NULL, 'i'},
                                          {"delay", required_argument, NULL, 'd'},
                                          {"work", required_argument, NULL, 'w'},
                                          {"watch", no_argument, NULL, 'W'},
                                          {"brief", no_argument, NULL, 'b'},
                                          {"methods", no_argument, NULL, 'm'},
                                          {0}};
    struct presentation presentation = {0};
    struct report_options options = {.tariff = NO_TARIFF};
    bool watches = false;
    for (int option; (option = next_option(&report_command, argc, argv, "", names)) != OPTIONS_END;) {
        presentation_take_option(&presentation, &report_command, option);
        take_option(&options, option);
        watches |= option == 'W';
    }
    const size_t count = (size_t)(argc - optind);
    const char *path = count > 0 ? argv[optind] : DEFAULT_OUTPUT, *html = presentation.html;
    /* In `report --html run.h5`, the user has left out the page's name. */
    bool html_is_input = html && count == 0 && (is_same_file(html, path) || strstr(html, ".h5"));
    for (int i = optind; html && i < argc; i++)
        html_is_input |= is_same_file(html, argv[i]);
    if (html_is_input)
        usage_error(&report_command, "--html takes the page to write, as in --html run.html %s", html);
    if (watches && count > 1)
        usage_error(&report_command, "--watch follows one file, not %zu", count);
    if (options.form == FORM_METHODS && count > 1)
        usage_error(&report_command, "--methods describes one run, not %zu", count);
    if (options.form != FORM_WHOLE && (watches || html || presentation.as_json || presentation.doc.figure_folder))
        usage_error(&report_command,
                    "--brief and --methods print plain text, without --watch, --json, --html or --figures");
    if (count < 2)
        return (watches ? report_watch : report_run)(path, &options, &presentation);
    if (presentation.doc.figure_folder || presentation.doc.figure_format)
        usage_error(&report_command, "%s needs one file, not %zu: the report on a job's steps has no figures",
                    presentation.doc.figure_folder ? "--figures" : "--figure-format", count);
    return report_job(argv + optind, count, &options, &presentation);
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
            "  --delay DELAY         how late the meters report: 30ms, or cray=30ms,nvml=80ms\n"
            "  --work AMOUNT         give the energy for each unit of the run's work: \"2.5 ns\", or \"1e6 steps\"\n"
            "  --watch               follow a running job's file, and report on it when the job ends\n"
            "  --brief               print one line, which fits a batch job's comment\n"
            "  --methods             print a paragraph for a paper: what was measured, how, and how far to trust it\n\n"
            "Examples:\n"
            "  pm-mpi report run.h5\n"
            "  pm-mpi report energy-12.h5 energy-12.1.h5\n"
            "  pm-mpi report --html run.html --price \"0.30 EUR\" --intensity 200 run.h5\n"
            "  pm-mpi report --figures paper --figure-format pdf run.h5\n"
            "  pm-mpi report --json run.h5 | jq .energy_j\n",
    .only_reads_runs = true,
    .main = report_main,
};
