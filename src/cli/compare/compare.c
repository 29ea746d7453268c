/* `pm-mpi compare`: its options, and the loading and grouping of runs. */
#include "cli/compare/compare.h"

#include "cli/shared/output.h"
#include "common/base/text.h"
#include "common/settings/values.h"

#include <string.h>

enum { MAX_FILES = 10000 };

void choose_keys(const struct command *command, struct keys *keys, const char *by, const struct compared_run *runs,
                 size_t count)
{
    if (!by && (!keys_by_default(keys, runs, count) ||
                (command == &compare_command && !keys_add_for_comparing(keys, runs, count))))
        exit(failure("the runs have over 56 different tags, or one of over 63 letters. Choose among them with --by"));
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

/* Returns how many runs were loaded, and warns of the rest. A file that is named twice is loaded once, or it would pass
 * for a repeat with no noise. */
static size_t load_runs(struct compared_run *runs, char **paths, size_t count)
{
    size_t loaded = 0;
    char **real_paths = allocate(count, sizeof *real_paths);
    for (size_t i = 0; i < count; i++) {
        char problem[256];
        size_t earlier = 0;
        real_paths[i] = realpath(paths[i], NULL);
        while (earlier < i && !(real_paths[i] && real_paths[earlier] && !strcmp(real_paths[i], real_paths[earlier])))
            earlier++;
        if (earlier < i)
            warning("%s is named twice, and is used once", paths[i]);
        else if (compared_run_load(&runs[loaded], paths[i], problem, sizeof problem))
            loaded++;
        else
            warning("cannot read %s: %s", paths[i], problem);
        progress_update("reading runs", (double)(i + 1) / (double)count);
    }
    for (size_t i = 0; i < count; i++)
        free(real_paths[i]);
    free(real_paths);
    return loaded;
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

static int compare_main(int argc, char **argv)
{
    static const struct option options[] = {PRESENTATION_OPTIONS,
                                            {"by", required_argument, NULL, 'b'},
                                            {"scaling", no_argument, NULL, 's'},
                                            {"predict", required_argument, NULL, 'p'},
                                            {0}};
    struct presentation presentation = {0};
    struct comparison comparison = {0};
    const char *by = NULL;
    bool wants_scaling = false;
    for (int option; (option = next_option(&compare_command, argc, argv, "", options)) != OPTIONS_END;) {
        presentation_take_option(&presentation, &compare_command, option);
        if (option == 'b')
            by = optarg;
        wants_scaling |= option == 's' || option == 'p';
        if (option == 'p')
            take_sizes(&comparison);
    }
    const size_t count = (size_t)(argc - optind);
    if (count == 0 || count > MAX_FILES)
        usage_error(&compare_command, "compare takes from 1 to %d files", MAX_FILES);
    struct compared_run *runs = allocate(count, sizeof *runs);
    comparison.runs = runs;
    comparison.run_count = load_runs(runs, argv + optind, count);
    compared_runs_name_arguments(runs, comparison.run_count);
    const int status = comparison.run_count ? compare(&comparison, by, wants_scaling, &presentation) : EXIT_FAILURE;
    for (size_t i = 0; i < comparison.run_count; i++)
        compared_run_free(&runs[i]);
    free(runs);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "say which configuration is cheapest",
    .help =
        "Usage: pm-mpi compare [OPTION]... FILE...\n"
        "Put runs into groups of one configuration, and say which is cheapest and whether that is more than noise.\n"
        "A FILE is a run or a log of pm_mpi_lib. Runs that were killed or measured in another way are set aside.\n\n"
        "Options:\n" PRESENTATION_HELP "  --by NAMES            group by these tags, or by program, nodes, ranks, "
        "threads, power_cap, arguments,\n"
        "                        affinity, hosts, cabinets, chassis or file; by all tags and the first six of those\n"
        "                        unless given\n"
        "  --scaling             say whether more cores pay, and fit Amdahl's law to time and energy\n"
        "  --predict SIZES       predict time and energy at these sizes; twice the largest unless given\n\n"
        "Examples:\n"
        "  pm-mpi compare before.h5 after.h5\n"
        "  pm-mpi compare runs/*.h5\n"
        "  pm-mpi compare --by threads,affinity --html sweep.html runs/*.h5\n"
        "  pm-mpi compare --scaling --predict 4096 strong/*.h5\n",
    .main = compare_main,
};
