/* `pm-mpi tune`: its options, and the loop over runs. */
#include "cli/shared/option_values.h"
#include "cli/tune/command_words.h"
#include "cli/tune/tuning.h"
#include "common/base/text.h"
#include "common/settings/settings.h"
#include "common/settings/values.h"

#include <string.h>

#define DEFAULT_FOLDER "tuning"
#define PAGE_NAME "tuning.html"

enum { FEWEST_RUNS = 8 };

static void show_progress(const struct tuning *tuning)
{
    const struct trial *trial = &tuning->list[tuning->trials.count - 1];
    const struct tuning_run *run = &tuning->runs[tuning->trials.count - 1];
    char stage[64], result[256];
    double spent_s = 0;
    for (size_t i = 0; i < tuning->trials.count; i++)
        spent_s += tuning->list[i].wall_s;
    if (trial->stage == STAGE_CONFIRMATION)
        text_format(stage, sizeof stage, "pair %d of %d", trial->round, trial->pairs);
    else
        text_format(stage, sizeof stage, trial->stage == STAGE_SEARCH ? "round %d" : "warm-up", trial->round);
    if (run->problem[0])
        text_format(result, sizeof result, "%s; see run-%03d.log", run->problem, run->number);
    else
        text_format(result, sizeof result, "%s in %s",
                    isnan(run->energy_j) ? "no energy" : show_joules(run->energy_j).text,
                    show_seconds(run->time_s).text);
    warning("run %zu of at most %d, %s, %s so far: %s: %s", tuning->trials.count, tuning->plan.most_runs, stage,
            show_seconds(spent_s).text, choices_label(&tuning->choices, trial->setting).text, result);
}

static int tell_of_failed_baseline(const struct tuning *tuning)
{
    size_t last = tuning->trials.count - 1;
    while (tuning->list[last].setting != BASELINE || tuning->list[last].outcome != OUTCOME_FAILED)
        last--;
    const struct tuning_run *run = &tuning->runs[last];
    const char *advice = "";
    if (strstr(run->problem, "not measured"))
        advice = " Without a meter, set PM_MPI_SOURCES=auto,model for an estimate, or use --goal time.";
    if (strstr(run->problem, "partly covered"))
        advice = " In a script, put pm-mpi run before the program, so that every node has it.";
    return failure(
        "the baseline can't be measured (%s), so nothing can be compared with it. Its output is in %s/run-%03d.log.%s",
        run->problem, tuning->folder, run->number, advice);
}

static int tune(struct tuning *tuning, struct presentation *presentation)
{
    char page[PATH_MAX];
    const struct renderer renderer = {.print = tuning_print, .to_json = tuning_json, .data = tuning};
    tuning_open_folder(tuning);
    for (struct trial next; (tuning->state = search_next(&tuning->plan, &tuning->trials, &next)) == SEARCH_GOES_ON;) {
        tuning->list[tuning->trials.count] = next;
        tuning_run_next(tuning);
        show_progress(tuning);
        if (tuning_save(tuning) != EXIT_SUCCESS)
            return EXIT_FAILURE;
    }
    if (tuning->state == SEARCH_BASELINE_FAILED)
        return tell_of_failed_baseline(tuning);
    text_format(page, sizeof page, "%s/" PAGE_NAME, tuning->folder);
    const int page_status = present(&(struct presentation){.html = page}, &renderer);
    if (page_status == EXIT_SUCCESS)
        warning("the page with energy against time is %s", page);
    const int status = present(presentation, &renderer);
    return status != EXIT_SUCCESS ? status : page_status;
}

static double seconds_option(const char *option, const char *text)
{
    int64_t duration;
    if (!parse_duration(text, &duration) || duration == 0)
        usage_error(&tune_command, "%s takes a time with its unit, such as 90s, 30m or 2h, not \"%s\"", option, text);
    return to_seconds(duration);
}

static enum goal goal_option(char *text)
{
    text = text_trim(text);
    for (char *letter = text; (letter = strpbrk(letter, "_ "));)
        *letter = '-';
    for (enum goal goal = 0; goal < GOAL_COUNT; goal++)
        if (strcasecmp(text, goal_names[goal]) == 0)
            return goal;
    usage_error(&tune_command, "--goal takes energy, time or energy-delay, not \"%s\"", text);
}

static int runs_option(const char *text)
{
    int64_t runs;
    if (!parse_count(text, &runs) || runs < FEWEST_RUNS || runs >= MAX_TRIALS)
        usage_error(&tune_command, "--runs takes a number from %d to %d, not \"%s\"", FEWEST_RUNS, MAX_TRIALS - 1,
                    text);
    return (int)runs;
}

static void take_option(struct tuning *tuning, int option)
{
    const char *problem = option == 't' ? choices_add(&tuning->choices, duplicate(optarg)) : NULL;
    if (problem)
        usage_error(&tune_command, "cannot use --try \"%.80s\": %s", optarg, problem);
    if (option == 'g')
        tuning->goal = goal_option(optarg);
    if (option == 's')
        tuning->plan.most_slowdown = parse_percent_option(&tune_command, "--max-slowdown", optarg);
    if (option == 'b')
        tuning->plan.budget_s = seconds_option("--budget", optarg);
    if (option == 'l')
        tuning->timeout_s = seconds_option("--timeout", optarg);
    if (option == 'r')
        tuning->plan.most_runs = runs_option(optarg);
    if (option == 'o')
        tuning->folder = optarg;
    if (option == 'w' && parse_work_option(&tune_command, optarg).amount > 0)
        setenv("PM_MPI_WORK", optarg, 1);
}

static int tune_main(int argc, char **argv)
{
    static const struct option options[] = {PRESENTATION_OPTIONS,
                                            {"try", required_argument, NULL, 't'},
                                            {"goal", required_argument, NULL, 'g'},
                                            {"max-slowdown", required_argument, NULL, 's'},
                                            {"budget", required_argument, NULL, 'b'},
                                            {"timeout", required_argument, NULL, 'l'},
                                            {"runs", required_argument, NULL, 'r'},
                                            {"work", required_argument, NULL, 'w'},
                                            {"output", required_argument, NULL, 'o'},
                                            {0}};
    static struct tuning tuning;
    struct presentation presentation = {0};
    tuning.folder = DEFAULT_FOLDER;
    tuning.timeout_s = NAN;
    tuning.plan = (struct search_plan){.most_slowdown = INFINITY, .budget_s = INFINITY};
    for (int option; (option = next_option(&tune_command, argc, argv, "+o:", options)) != OPTIONS_END;)
        if (!presentation_take_option(&presentation, &tune_command, option))
            take_option(&tuning, option);
    tuning.pattern = argv + optind;
    tuning.plan.settings = choices_count_settings(&tuning.choices);
    if (tuning.plan.settings < 2)
        usage_error(&tune_command, "tune needs two or more values with commas between them, as in --try threads=1,2,4");
    if (optind == argc)
        usage_error(&tune_command, "tune needs a command, after --");
    command_words_check(tuning.pattern, &tuning.choices);
    if (settings_disabled())
        return failure("PM_MPI_DISABLE is set, so no run would be measured");
    if (tuning.plan.most_runs == 0)
        tuning.plan.most_runs = search_usual_runs(tuning.plan.settings);
    return tune(&tuning, &presentation);
}

const struct command tune_command = {
    .name = "tune",
    .summary = "find the setting that saves most energy, and prove the saving",
    .help =
        "Usage: pm-mpi tune --try NAME=VALUES... [OPTION]... -- COMMAND...\n"
        "Run a short case under each setting, and confirm the best on fresh runs. {NAME} in the command stands for a\n"
        "value, and the first values are the baseline. The tuner does the measuring, under srun, mpirun or a script.\n"
        "If it is stopped, the same command goes on from there.\n\n"
        "Options:\n"
        "  --try NAME=VALUES     values to try, with commas between them; several --try give every combination\n"
        "  --goal GOAL           energy, time or energy-delay; energy unless given\n"
        "  --max-slowdown SHARE  accept no setting that is slower than the baseline by more than this, such as 5%\n"
        "  --budget TIME         stop after this long in all, such as 30m\n"
        "  --runs N              make at most N runs; 60 unless given, or more for over 8 settings\n"
        "  --timeout TIME        count a run as failed after this long; by the baseline's time unless given\n"
        "  --work AMOUNT         each run's work, such as \"2.5 ns\", to give energies for each unit\n"
        "  -o, --output FOLDER   keep the runs and the page here; " DEFAULT_FOLDER " unless given\n" PRESENTATION_HELP
        "\n"
        "Examples:\n"
        "  pm-mpi tune --try khz=2250000,2000000 --max-slowdown 5% -- srun --cpu-freq={khz} ./app short-input\n"
        "  pm-mpi tune --try threads=1,2,4 --budget 30m -- OMP_NUM_THREADS={threads} mpirun -n 8 ./app\n",
    .main = tune_main,
};
