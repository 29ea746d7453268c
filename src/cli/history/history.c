/* `pm-mpi history`: finds the runs under a folder, and compares each with earlier runs of its configuration. */
#include "cli/history/history.h"

#include "cli/compare/compare.h"
#include "cli/compare/run_files.h"
#include "cli/report/report.h"
#include "cli/shared/output.h"
#include "cli/shared/plot.h"
#include "common/base/text.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define DEFAULT_THRESHOLD 0.05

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
            report_file(run, &(struct presentation){.html = path, .doc.back_link = back_link}) == EXIT_SUCCESS)
            history->links[i] = duplicate(path + (name - html_path));
        progress_update("writing each run's page", (double)(i + 1) / (double)history->count);
    }
    return status;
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
            history.threshold = parse_percent_option(&history_command, "--fail-above", optarg);
        fails_on_regression |= option == 'f';
        has_pages &= option != 'n';
    }
    if (argc - optind != 1)
        usage_error(&history_command, "history takes one folder");
    history.folder = argv[optind];
    static struct keys keys;
    struct run_files files = {0};
    run_files_add_folder(&files, history.folder);
    struct compared_run *runs = run_files_load(&files, true, &history.count, &(size_t){0});
    run_files_free(&files);
    if (history.count == 0)
        exit(failure("there is no run under %s", history.folder));
    compared_runs_name_arguments(runs, history.count);
    if (by)
        choose_keys(&history_command, &keys, by, runs, history.count);
    history.keys = by ? &keys : NULL;
    struct history_entry *entries = history_judge(history.keys, history.threshold, runs, history.count);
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
        status = history_check(&history);
    for (size_t i = 0; history.links && i < history.count; i++)
        free(history.links[i]);
    free(history.links);
    free(entries);
    run_files_free_runs(runs, history.count);
    return status;
}

const struct command history_command = {
    .name = "history",
    .summary = "say whether runs have got worse over time",
    .help =
        "Usage: pm-mpi history [OPTION]... FOLDER\n"
        "List every run under a folder by program and date. A run is a regression if its energy or time is over 5%\n"
        "above the median of the 10 sound runs of its configuration before it, or has drifted up by as much, and that\n"
        "is more than their noise.\n\n"
        "Options:\n" PRESENTATION_HELP "  --no-pages            with --html, write no page for each run\n"
        "  --by NAMES            what makes a configuration, as for compare\n"
        "  --fail-above PERCENT  use this threshold, and exit with 1 if a configuration's latest run is a regression\n"
        "                        or was killed, or if tags kept every run from being compared\n\n"
        "Examples:\n"
        "  pm-mpi history --html history.html runs\n"
        "  pm-mpi history --by case,nodes --fail-above 5% nightly\n",
    .only_reads_runs = true,
    .main = history_main,
};
