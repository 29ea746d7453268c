/* `pm-mpi usage`: its options, and the reading of an archive into a ledger. */
#include "cli/usage/usage.h"

#include "analysis/usage/entry_file.h"
#include "cli/shared/folder_walk.h"
#include "cli/shared/output.h"
#include "cli/usage/period.h"
#include "common/base/text.h"
#include "common/settings/values.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define KEY_NAMES "account, user, program, partition, cluster, job_name or job"

enum { WASTEFUL_JOBS_LISTED = 10, MOST_FILES = 20000000, BATCH_FILES = 1024 };

static const struct key {
    const char *name;
    size_t offset; /* of its text in an entry */
} keys[] = {{"account", offsetof(struct archive_entry, job.account)},
            {"user", offsetof(struct archive_entry, job.user)},
            {"program", offsetof(struct archive_entry, program)},
            {"partition", offsetof(struct archive_entry, job.partition)},
            {"cluster", offsetof(struct archive_entry, job.cluster)},
            {"job_name", offsetof(struct archive_entry, job.name)},
            {"job", offsetof(struct archive_entry, job_id)}};

struct reading {
    struct usage *usage;
    const struct key *by[COUNT_OF(keys)];
    size_t by_count, files, files_seen, runs_read;
    struct entry_file *batch; /* the files that are next to be read */
    size_t batch_count;
};

static void take_keys(struct reading *reading, char *list)
{
    reading->by_count = 0;
    reading->usage->by[0] = '\0';
    for (const char *name; (name = next_item(&list, ",;+ \t"));) {
        const struct key *key = keys;
        for (const char *rest; key < keys + COUNT_OF(keys); key++)
            if ((rest = text_after(name, key->name)) && (!*rest || !strcasecmp(rest, "s")))
                break;
        if (key == keys + COUNT_OF(keys) || reading->by_count == COUNT_OF(keys))
            usage_error(&usage_command, "--by takes " KEY_NAMES ", and not \"%s\"", name);
        reading->by[reading->by_count++] = key;
        text_join(reading->usage->by, sizeof reading->usage->by, "/", "%s", key->name);
    }
    if (reading->by_count == 0)
        usage_error(&usage_command, "--by takes " KEY_NAMES);
}

static struct period take_period(const char *option)
{
    struct period period;
    if (!period_parse(optarg, &period))
        usage_error(
            &usage_command,
            "%s takes a date with its year first, such as 2026-11-30, or a month such as 2026-11, and not \"%s\"",
            option, optarg);
    return period;
}

static void count_file(const char *path, void *context)
{
    struct reading *reading = context;
    if (++reading->files > MOST_FILES)
        exit(failure("there are over %d files, up to %s. Give a folder with fewer", MOST_FILES, path));
    /* The number of files is not known yet, so the share only shows that the listing goes on. */
    progress_update("listing files", (double)reading->files / ((double)reading->files + 1e6));
}

static void add_entry(struct reading *reading, const struct archive_entry *entry)
{
    char label[1024] = "";
    for (size_t i = 0; i < reading->by_count; i++) {
        const char *value = (const char *)entry + reading->by[i]->offset;
        text_join(label, sizeof label, "/", "%s", value[0] ? value : "(none)");
    }
    reading->runs_read++;
    if (!ledger_add(&reading->usage->ledger, entry, label))
        exit(failure("out of memory"));
}

static void read_batch(struct reading *reading)
{
    entry_files_read(reading->batch, reading->batch_count);
    for (const struct entry_file *file = reading->batch; file < reading->batch + reading->batch_count; file++) {
        reading->usage->skipped_files += file->problem[0] != '\0';
        if (file->problem[0])
            warning("%s is skipped: %s", file->path, file->problem);
        else
            add_entry(reading, &file->entry);
    }
    reading->batch_count = 0;
}

static void take_file(const char *path, void *context)
{
    struct reading *reading = context;
    /* Jobs add files while the folder is read. */
    progress_update("reading runs", fmin(0.99, (double)reading->files_seen++ / (double)reading->files));
    if (path_last_name(path)[0] == '.' || !(is_entry_path(path) || may_be_run(path)))
        return;
    text_copy(reading->batch[reading->batch_count++].path, PATH_MAX, path);
    if (reading->batch_count == BATCH_FILES || !is_entry_path(path))
        read_batch(reading);
}

static void read_folders(struct reading *reading, char **folders, int count)
{
    for (int i = 0; i < count; i++)
        if (!folder_walk(folders[i], false, count_file, reading))
            exit(EXIT_FAILURE);
    reading->batch = allocate(BATCH_FILES, sizeof *reading->batch);
    for (int i = 0; i < count; i++)
        if (!folder_walk(folders[i], true, take_file, reading))
            exit(EXIT_FAILURE);
    read_batch(reading);
    free(reading->batch);
    if (!ledger_close(&reading->usage->ledger))
        exit(failure("out of memory"));
    progress_update("reading runs", 1);
    if (reading->runs_read == 0)
        exit(failure("there is no run under %s", folders[0]));
}

static int by_falling_energy(const void *a, const void *b, void *context)
{
    const struct ledger *ledger = context;
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    const int order = compare_descending(ledger_joules(&ledger->groups[first]), ledger_joules(&ledger->groups[second]));
    return order ? order : strcmp(name_set_text(&ledger->labels, first), name_set_text(&ledger->labels, second));
}

static int by_falling_waste(const void *a, const void *b, void *context)
{
    const struct ledger *ledger = context;
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    const int order = compare_descending(ledger_job(ledger, first)->wasted_j, ledger_job(ledger, second)->wasted_j);
    return order ? order
                 : strverscmp(name_set_text(&ledger->job_names, first), name_set_text(&ledger->job_names, second));
}

static void put_in_order(struct usage *usage, bool lists_all)
{
    struct ledger *ledger = &usage->ledger;
    usage->groups = allocate(ledger->labels.count, sizeof *usage->groups);
    for (uint32_t i = 0; i < ledger->labels.count; i++)
        usage->groups[i] = i;
    qsort_r(usage->groups, ledger->labels.count, sizeof *usage->groups, by_falling_energy, ledger);
    usage->wasteful_jobs = allocate(ledger->job_names.count, sizeof *usage->wasteful_jobs);
    for (uint32_t i = 0; i < ledger->job_names.count; i++)
        if (ledger_job(ledger, i)->worst_j > 0 && ledger_job(ledger, i)->wasted_j > 0)
            usage->wasteful_jobs[usage->wasteful_count++] = i;
    qsort_r(usage->wasteful_jobs, usage->wasteful_count, sizeof *usage->wasteful_jobs, by_falling_waste, ledger);
    if (!lists_all)
        usage->wasteful_count = min_size(usage->wasteful_count, WASTEFUL_JOBS_LISTED);
}

/* The file's name is optional. The next word is taken for it unless that is an option, a folder or a run. */
static const char *take_csv_path(int argc, char **argv)
{
    struct stat status;
    const char *next = optind < argc ? argv[optind] : NULL;
    if (optarg)
        return optarg;
    if (!next || (next[0] == '-' && next[1]) || may_be_run(next) || is_entry_path(next) ||
        (stat(next, &status) == 0 && S_ISDIR(status.st_mode)))
        return "-";
    return argv[optind++];
}

static int usage_main(int argc, char **argv)
{
    static const struct option options[] = {PRESENTATION_OPTIONS,
                                            {"by", required_argument, NULL, 'b'},
                                            {"since", required_argument, NULL, 's'},
                                            {"until", required_argument, NULL, 'u'},
                                            {"price", required_argument, NULL, 'p'},
                                            {"intensity", required_argument, NULL, 'i'},
                                            {"csv", optional_argument, NULL, 'c'},
                                            {0}};
    struct presentation presentation = {0};
    struct usage usage = {.ledger = {.since_s = -INFINITY, .until_s = INFINITY, .now_s = (double)time(NULL)},
                          .by = "account",
                          .tariff = NO_TARIFF};
    struct reading reading = {.usage = &usage, .by = {keys}, .by_count = 1};
    const char *csv = NULL;
    for (int option; (option = next_option(&usage_command, argc, argv, "", options)) != OPTIONS_END;) {
        presentation_take_option(&presentation, &usage_command, option);
        if (option == 'b')
            take_keys(&reading, optarg);
        if (option == 's')
            usage.ledger.since_s = take_period("--since").start_s;
        if (option == 'u')
            usage.ledger.until_s = take_period("--until").end_s;
        if (option == 'p')
            parse_price_option(&usage_command, optarg, &usage.tariff);
        if (option == 'i')
            parse_intensity_option(&usage_command, optarg, &usage.tariff);
        if (option == 'c')
            csv = take_csv_path(argc, argv);
    }
    const bool prints_csv = csv && !strcmp(csv, "-");
    if (optind == argc)
        usage_error(&usage_command, "usage takes the folder of an archive, or of runs");
    if (usage.ledger.until_s <= usage.ledger.since_s)
        usage_error(&usage_command, "--until comes before --since");
    if (prints_csv && presentation.as_json)
        usage_error(&usage_command, "with --json, --csv needs the name of a file to write");
    read_folders(&reading, argv + optind, argc - optind);
    put_in_order(&usage, presentation.doc.lists_all);
    int status = csv ? output_write(csv, usage_csv, &usage) : EXIT_SUCCESS;
    if (status == EXIT_SUCCESS && (!prints_csv || presentation.html))
        status =
            present(&presentation, &(struct renderer){.print = usage_print, .to_json = usage_json, .data = &usage});
    free(usage.groups);
    free(usage.wasteful_jobs);
    ledger_free(&usage.ledger);
    return status;
}

const struct command usage_command = {
    .name = "usage",
    .summary = "say who used a centre's energy, and which jobs wasted it",
    .help =
        "Usage: pm-mpi usage [OPTION]... FOLDER...\n"
        "Add up the runs in an archive, or in a folder of runs. Where runs were on one node at the same time, that\n"
        "time counts once.\n\n"
        "Options:\n" PRESENTATION_HELP "  --by NAMES            group by " KEY_NAMES ";\n"
        "                        by account unless given\n"
        "  --since DATE          count from the start of this day or month, in local time: 2026-11-01, or 2026-11\n"
        "  --until DATE          count up to the end of this day or month\n"
        "  --price PRICE         give the cost, at this price for a kWh: 0.30, or \"0.30 EUR\"\n"
        "  --intensity GRAMS     give the CO2, at so many grams for a kWh\n"
        "  --csv [FILE]          write the groups as CSV, to the standard output unless a file is given\n\n"
        "Examples:\n"
        "  pm-mpi usage --since 2026-11 --until 2026-11 --price \"0.30 EUR\" --intensity 200 archive\n"
        "  pm-mpi usage --by account,user --csv users.csv --html users.html archive\n",
    .only_reads_runs = true,
    .main = usage_main,
};
