/* `pm-mpi compare`: its options, and the loading and grouping of runs. */
#include "cli/compare/compare.h"

#include "cli/compare/compare_baseline.h"
#include "cli/compare/run_files.h"
#include "cli/shared/option_values.h"
#include "common/base/text.h"
#include "common/settings/values.h"

#include <string.h>

#define DEFAULT_LIMIT 0.05

enum { MAX_FILES = 10000 };

void choose_keys(const struct command *command, struct keys *keys, const char *by, const struct compared_run *runs,
                 size_t count)
{
    if (!by && (!keys_by_default(keys, runs, count) || !keys_add_for_comparing(keys, runs, count)))
        exit(failure("the runs have over 56 different tags. Choose among them with --by"));
    if (by && (!keys_parse(keys, by) || keys->count == 0))
        usage_error(command, "--by takes up to 64 names of tags, or of " COMPARED_RUN_FIELDS);
    for (size_t key = 0; by && key < keys->count; key++) {
        char value[FIELD_SIZE] = "";
        for (size_t i = 0; i < count && !value[0]; i++)
            compared_run_field(&runs[i], keys->names[key], value);
        if (!value[0])
            usage_error(command, "no run has \"%s\". --by takes names of tags, or of " COMPARED_RUN_FIELDS,
                        keys->names[key]);
    }
}

static int by_falling_energy(const void *a, const void *b)
{
    return compare_descending((*(const struct phase_cost *const *)a)->energy_j,
                              (*(const struct phase_cost *const *)b)->energy_j);
}

const struct phase_cost **phases_in_order(const struct group *group, enum phase_kind kind)
{
    const struct phase_cost **phases = allocate(group->phase_counts[kind], sizeof(const struct phase_cost *));
    for (size_t i = 0; i < group->phase_counts[kind]; i++)
        phases[i] = &group->phases[kind][i];
    if (kind != PHASE_KIND_SUBSTEP)
        qsort(phases, group->phase_counts[kind], sizeof(const struct phase_cost *), by_falling_energy);
    return phases;
}

double measured_dynamic_share(const struct group *base)
{
    struct moments share = {0};
    for (size_t i = 0; i < base->count; i++)
        moments_add(&share, 1 - base->runs[i]->idle_power_w * base->runs[i]->time_s / base->runs[i]->energy_j);
    return moments_mean(&share);
}

static void take_sizes(struct comparison *comparison)
{
    char *list = optarg;
    for (const char *item; (item = next_item(&list, ",; "));) {
        int64_t size;
        if (!parse_count(item, &size) || size < 1 || comparison->size_count == MAX_PREDICTIONS)
            usage_error(&compare_command, "--predict takes up to 8 sizes, such as 512,1024, and not \"%s\"", item);
        comparison->sizes[comparison->size_count++] = (double)size;
    }
}

static int compare(struct comparison *comparison, const char *by, bool wants_scaling, struct presentation *presentation)
{
    struct keys keys;
    struct series series = {0};
    choose_keys(&compare_command, &keys, by, comparison->runs, comparison->run_count);
    if (!groups_form(&comparison->groups, &keys, comparison->runs, comparison->run_count))
        exit(failure("out of memory"));
    const char *problem = wants_scaling ? series_form(&series, &comparison->groups) : NULL;
    comparison->series = wants_scaling && !problem ? &series : NULL;
    if (comparison->series && comparison->size_count == 0)
        comparison->sizes[comparison->size_count++] = 2 * series.points[series.count - 1].size;
    int status =
        present(presentation, &(struct renderer){.print = compare_print, .to_json = compare_json, .data = comparison});
    if (comparison->groups.count == 0)
        status = failure("no run is complete and wholly measured, so none is ranked");
    else if (problem)
        status = failure("--scaling has no answer: %s", problem);
    comparison->series = NULL;
    series_free(&series);
    groups_free(&comparison->groups);
    return status;
}

/* A file that is among the runs is left out of the baseline. */
static int judge(struct baseline_request *request, const char *path, struct run_files *files,
                 struct presentation *presentation)
{
    run_files_add(files, path);
    struct compared_run *baseline = run_files_load(files, false, &request->baseline_count, &(size_t){0});
    request->baseline = baseline;
    const int status = compare_with_baseline(request, presentation);
    run_files_free_runs(baseline, request->baseline_count);
    return status;
}

static int compare_main(int argc, char **argv)
{
    static const struct option options[] = {PRESENTATION_OPTIONS,
                                            {"by", required_argument, NULL, 'b'},
                                            {"baseline", required_argument, NULL, 'B'},
                                            {"fail-above", required_argument, NULL, 'f'},
                                            {"scaling", no_argument, NULL, 's'},
                                            {"predict", required_argument, NULL, 'p'},
                                            {0}};
    struct presentation presentation = {0};
    struct comparison comparison = {0};
    struct baseline_request request = {.limit = DEFAULT_LIMIT};
    const char *by = NULL, *baseline = NULL;
    bool wants_scaling = false;
    for (int option; (option = next_option(&compare_command, argc, argv, "", options)) != OPTIONS_END;) {
        presentation_take_option(&presentation, &compare_command, option);
        if (option == 'b')
            by = optarg;
        if (option == 'B')
            baseline = optarg;
        if (option == 'f')
            request.limit = parse_percent_option(&compare_command, "--fail-above", optarg);
        request.fails_if_worse |= option == 'f';
        wants_scaling |= option == 's' || option == 'p';
        if (option == 'p')
            take_sizes(&comparison);
    }
    const size_t count = (size_t)(argc - optind);
    if (count == 0 || count > MAX_FILES)
        usage_error(&compare_command, "compare takes from 1 to %d files", MAX_FILES);
    if (baseline ? wants_scaling : request.fails_if_worse)
        usage_error(&compare_command,
                    baseline ? "--baseline does not go with --scaling" : "--fail-above needs a --baseline");
    struct run_files files = {0};
    for (int i = optind; i < argc; i++)
        run_files_add(&files, argv[i]);
    struct compared_run *runs = run_files_load(&files, false, &comparison.run_count, &request.unread_files);
    compared_runs_name_arguments(runs, baseline ? 0 : comparison.run_count);
    comparison.runs = request.runs = runs;
    request.run_count = comparison.run_count;
    request.by = by;
    int status = EXIT_FAILURE;
    if (baseline)
        status = judge(&request, baseline, &files, &presentation);
    else if (comparison.run_count > 0)
        status = compare(&comparison, by, wants_scaling, &presentation);
    run_files_free_runs(runs, comparison.run_count);
    run_files_free(&files);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "say which configuration is cheapest",
    .help =
        "Usage: pm-mpi compare [OPTION]... FILE...\n"
        "Put runs into groups of one configuration, and say which is cheapest and whether that is more than noise.\n"
        "A FILE is a run, a folder of runs or a log of pm_mpi_lib. Runs that were killed or measured in another way\n"
        "are set aside.\n\n"
        "Options:\n" PRESENTATION_HELP "  --by NAMES            group by these tags, or by program, nodes, ranks, "
        "threads, power_cap, arguments,\n"
        "                        affinity, hosts, cabinets, chassis, user, account, partition, job_name, cluster or\n"
        "                        file; by all tags and the first six of those unless given\n"
        "  --baseline PATH       judge the files as repeats, against this run or folder of repeats\n"
        "  --fail-above PERCENT  with --baseline, exit with 1 if they are dearer by more than this, beyond the noise\n"
        "  --scaling             say whether more cores pay, and fit Amdahl's law to time and energy\n"
        "  --predict SIZES       predict time and energy at these sizes; twice the largest unless given\n\n"
        "Examples:\n"
        "  pm-mpi compare before.h5 after.h5\n"
        "  pm-mpi compare runs/*.h5\n"
        "  pm-mpi compare --by threads,affinity --html sweep.html runs/*.h5\n"
        "  pm-mpi compare --baseline pinned --fail-above 5% new/*.h5\n"
        "  pm-mpi compare --scaling --predict 4096 strong/*.h5\n",
    .only_reads_runs = true,
    .main = compare_main,
};
