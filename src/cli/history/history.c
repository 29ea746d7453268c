/* `pm-mpi history`: finds the runs under a folder, and compares each with earlier runs of its configuration. */
#include "cli/history/history.h"

#include "cli/compare/compare.h"
#include "cli/report/report.h"
#include "cli/shared/output.h"
#include "cli/shared/plot.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define DEFAULT_THRESHOLD 0.05

enum { MAX_RUNS = 50000 };

struct file_list {
    struct found_file {
        char *path;
        struct timespec modified;
        dev_t device;
        ino_t inode;
    } * list;
    size_t count;
};

/* Oldest first. Two paths compare equal only if they lead to the same file. */
static int by_age(const void *a, const void *b)
{
    const struct found_file *first = a, *second = b;
    if (first->modified.tv_sec != second->modified.tv_sec)
        return first->modified.tv_sec < second->modified.tv_sec ? -1 : 1;
    if (first->modified.tv_nsec != second->modified.tv_nsec)
        return first->modified.tv_nsec < second->modified.tv_nsec ? -1 : 1;
    return first->inode == second->inode && first->device == second->device ? 0 : strverscmp(first->path, second->path);
}

/* A run's file may have any name, so every HDF5 file is tried. A file with an HDF5 extension is tried too, so that a
 * damaged run gives a warning. */
static bool may_be_run(const FTSENT *file)
{
    const char *extension = strrchr(file->fts_name, '.');
    return (extension && (!strcasecmp(extension, ".h5") || !strcasecmp(extension, ".hdf5"))) ||
           result_reader_is_hdf5(file->fts_path);
}

static struct file_list find_files(char *folder)
{
    struct file_list found = {.list = allocate(MAX_RUNS, sizeof *found.list)};
    FTS *tree = fts_open((char *[]){folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *file; tree && (file = fts_read(tree));) {
        if (file->fts_info == FTS_DNR || file->fts_info == FTS_NS || file->fts_info == FTS_ERR)
            warning("cannot read %s: %s", file->fts_path, strerror(file->fts_errno));
        if (file->fts_info != FTS_F || !may_be_run(file))
            continue;
        if (found.count == MAX_RUNS)
            exit(failure("%s has over %d HDF5 files. Give a folder below it", folder, MAX_RUNS));
        found.list[found.count++] = (struct found_file){.path = duplicate(file->fts_path),
                                                        .modified = file->fts_statp->st_mtim,
                                                        .device = file->fts_statp->st_dev,
                                                        .inode = file->fts_statp->st_ino};
    }
    if (tree)
        fts_close(tree);
    qsort(found.list, found.count, sizeof *found.list, by_age);
    return found;
}

/* Warns of each file that can't be read. A file that several links lead to is read once. */
static struct compared_run *load_runs(char *folder, size_t *count)
{
    const struct file_list found = find_files(folder);
    struct compared_run *runs = allocate(found.count, sizeof *runs);
    *count = 0;
    for (size_t i = 0; i < found.count; i++) {
        const struct found_file *file = &found.list[i];
        char problem[256];
        /* Another path to this file would be among the files just before, which have the same time. */
        size_t earlier = i;
        while (earlier > 0 && !memcmp(&found.list[earlier - 1].modified, &file->modified, sizeof file->modified) &&
               by_age(&found.list[earlier - 1], file) != 0)
            earlier--;
        const bool is_duplicate = earlier > 0 && by_age(&found.list[earlier - 1], file) == 0;
        if (!is_duplicate && compared_run_load_brief(&runs[*count], file->path, problem, sizeof problem))
            ++*count;
        else if (!is_duplicate)
            warning("cannot read %s: %s", file->path, problem);
        progress_update("reading runs", (double)(i + 1) / (double)found.count);
    }
    for (size_t i = 0; i < found.count; i++)
        free(found.list[i].path);
    free(found.list);
    return runs;
}

static bool is_newer(const char *path, const char *than)
{
    struct stat first, second;
    return stat(path, &first) == 0 && stat(than, &second) == 0 && first.st_mtime > second.st_mtime;
}

/* Whether a page has its figures and its link to the history. Pages are text, so one call reads all of it. */
static bool is_whole_page(const char *path)
{
    FILE *file = fopen(path, "re");
    char *page = NULL;
    const bool is_whole = file && getdelim(&page, &(size_t){0}, '\0', file) > 0 && strstr(page, "<nav>") &&
                          !strstr(page, NO_FIGURES_NOTE);
    free(page);
    if (file)
        (void)fclose(file);
    return is_whole;
}

/* Writes a report on each run into a folder beside the history's page, and sets history->links. A whole page that is
 * newer than its run is kept. */
static int write_run_pages(struct history *history, const char *html_path)
{
    const char *name = path_last_name(html_path), *dot = strrchr(name, '.');
    char path[PATH_MAX], back_link[PATH_MAX];
    text_format(back_link, sizeof back_link, "../%s", name);
    text_format(path, sizeof path, "%.*s_runs", (int)((dot && dot > name ? dot : name + strlen(name)) - html_path),
                html_path);
    const size_t folder = strlen(path);
    const int status = output_make_folder(path);
    history->links = allocate(history->count, sizeof *history->links);
    for (size_t i = 0; status == EXIT_SUCCESS && i < history->count; i++) {
        const char *run = history->entries[i].run->path, *file = path_last_name(run);
        text_format(
            path + folder, sizeof path - folder, "/%.100s-%012llx.html", file,
            (unsigned long long)(text_hash(text_hash(1, run), history->entries[i].run->attributes.start_time) >> 16));
        if ((is_newer(path, run) && is_whole_page(path)) ||
            report_file(run, NULL, &(struct presentation){.html = path, .doc.back_link = back_link}) == EXIT_SUCCESS)
            history->links[i] = duplicate(path + (name - html_path));
        progress_update("writing each run's page", (double)(i + 1) / (double)history->count);
    }
    return status;
}

static int check_latest(const struct history *history)
{
    int status = EXIT_SUCCESS;
    for (const struct history_entry *entry = history->entries; entry < history->entries + history->count; entry++)
        if (entry->is_latest && history_entry_regresses(entry, history->threshold))
            status = failure("%s is a regression: energy %s, time %s", entry->run->path,
                             show_change(entry->energy_change).text, show_change(entry->time_change).text);
    return status;
}

/* A bare number between 0 and 1 is refused, since 0.05 could mean 5% or 0.05%. */
static double threshold_option(void)
{
    char *end;
    const double percent = text_to_double(optarg, &end);
    const char *unit = text_trim(end);
    if (end == optarg || !(percent >= 0) || (strcmp(unit, "%") != 0 && (*unit || (percent > 0 && percent < 1))))
        usage_error(&history_command, "--fail-above takes a percentage, such as 5%% or 0.5%%, not \"%s\"", optarg);
    return percent / 100;
}

static int history_main(int argc, char **argv)
{
    static const struct option options[] = {PRESENTATION_OPTIONS,
                                            {"by", required_argument, NULL, 'b'},
                                            {"fail-above", required_argument, NULL, 'f'},
                                            {"no-pages", no_argument, NULL, 'n'},
                                            {0}};
    struct presentation presentation = {0};
    struct history history = {.threshold = DEFAULT_THRESHOLD};
    const char *by = NULL;
    bool fails_on_regression = false, has_pages = true;
    for (int option; (option = next_option(&history_command, argc, argv, "", options)) != OPTIONS_END;) {
        presentation_take_option(&presentation, &history_command, option);
        if (option == 'b')
            by = optarg;
        if (option == 'f')
            history.threshold = threshold_option();
        fails_on_regression |= option == 'f';
        has_pages &= option != 'n';
    }
    if (argc - optind != 1)
        usage_error(&history_command, "history takes one folder");
    history.folder = argv[optind];
    struct compared_run *runs = load_runs(argv[optind], &history.count);
    struct keys keys;
    if (history.count == 0)
        exit(failure("there is no run under %s", history.folder));
    compared_runs_name_arguments(runs, history.count);
    choose_keys(&history_command, &keys, by, runs, history.count);
    struct history_entry *entries = history_judge(&keys, runs, history.count);
    history.entries = entries;
    if (!entries)
        exit(failure("out of memory"));
    int status = EXIT_SUCCESS;
    if (presentation.html && has_pages && strcmp(presentation.html, "-") != 0)
        status = write_run_pages(&history, presentation.html);
    if (status == EXIT_SUCCESS)
        status = present(&presentation,
                         &(struct renderer){.print = history_print, .to_json = history_json, .data = &history});
    if (status == EXIT_SUCCESS && fails_on_regression)
        status = check_latest(&history);
    for (size_t i = 0; i < history.count; i++) {
        compared_run_free(&runs[i]);
        free(history.links ? history.links[i] : NULL);
    }
    free(history.links);
    free(entries);
    free(runs);
    return status;
}

const struct command history_command = {
    .name = "history",
    .summary = "say whether runs have got worse over time",
    .help =
        "Usage: pm-mpi history [OPTION]... FOLDER\n"
        "List every run under a folder by program and date. A run is a regression if its energy or time is over 5%\n"
        "above the median of the 10 sound runs of its configuration before it.\n\n"
        "Options:\n" PRESENTATION_HELP "  --no-pages            with --html, write no page for each run\n"
        "  --by NAMES            what makes a configuration, as for compare\n"
        "  --fail-above PERCENT  use this threshold, and exit with 1 if a configuration's latest run is a "
        "regression\n\n"
        "Examples:\n"
        "  pm-mpi history --html history.html runs\n"
        "  pm-mpi history --by case,nodes --fail-above 5% nightly\n",
    .main = history_main,
};
