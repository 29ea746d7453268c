/* Job steps that write to one name leave run.h5, run.1.h5, run.2.h5 and so on. The report on any of these files says
 * that there are others, and gives the command that adds them up. */
#include "cli/report/report_job.h"

#include "analysis/run/run_file.h"
#include "common/base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { UNNUMBERED = -1, UNRELATED = -2, MOST_DIGITS = 9 };

/* The files STEM.EXTENSION and STEM.N.EXTENSION that are of one job. */
struct job_files {
    char stem[PATH_MAX]; /* with the folder */
    size_t folder_length;
    const char *extension; /* with its dot */
    struct buffer numbers; /* each file's N or UNNUMBERED, as a long */
    size_t count;
    bool has_later_job_step;
    bool pattern_has_others; /* STEM.[0-9]*.EXTENSION also matches files that are not of the job */
};

/* Returns the N in a file's name, UNNUMBERED or UNRELATED. Sets pattern_has_others for an unrelated name that the glob
 * would match. */
static long number_of(struct job_files *files, const char *name)
{
    const char *stem = files->stem + files->folder_length;
    const size_t stem_length = strlen(stem), extension_length = strlen(files->extension), length = strlen(name);
    if (length < stem_length + extension_length || strncmp(name, stem, stem_length) != 0 ||
        strcmp(name + length - extension_length, files->extension) != 0)
        return UNRELATED;
    const char *middle = name + stem_length;
    const size_t middle_length = length - stem_length - extension_length;
    if (middle_length == 0)
        return UNNUMBERED;
    if (middle_length < 2 || middle[0] != '.' || !isdigit((unsigned char)middle[1]))
        return UNRELATED;
    const size_t digits = strspn(middle + 1, "0123456789");
    if (digits + 1 == middle_length && digits <= MOST_DIGITS && (digits == 1 || middle[1] != '0'))
        return strtol(middle + 1, NULL, 10);
    files->pattern_has_others = true;
    return UNRELATED;
}

static void add_if_same_job(struct job_files *files, const char *name, const struct run_attributes *run)
{
    const long number = number_of(files, name);
    if (number == UNRELATED)
        return;
    char path[PATH_MAX], problem[256];
    text_format(path, sizeof path, "%.*s%s", (int)files->folder_length, files->stem, name);
    struct result_reader *reader = run_file_open(path, problem, sizeof problem);
    if (reader && strcmp(result_reader_attributes(reader)->job_id, run->job_id) == 0) {
        files->count += buffer_append(&files->numbers, &number, sizeof number);
        files->has_later_job_step |= strcmp(result_reader_attributes(reader)->start_time, run->start_time) > 0;
    } else if (number != UNNUMBERED) {
        files->pattern_has_others = true;
    }
    result_reader_close(reader);
}

static int by_number(const void *a, const void *b)
{
    const long first = *(const long *)a, second = *(const long *)b;
    return (first > second) - (first < second);
}

static void list_job_files(struct job_files *files, const struct run_attributes *run)
{
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "%.*s.", (int)files->folder_length, files->stem);
    buffer_free(&files->numbers);
    files->count = 0;
    files->has_later_job_step = files->pattern_has_others = false;
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        add_if_same_job(files, entry->d_name, run);
    closedir(listing);
    if (files->count > 1)
        qsort(files->numbers.bytes, files->count, sizeof(long), by_number);
}

struct command_line {
    char text[FINDING_SIZE - 200];
    bool is_cut;
};

static void append(struct command_line *line, const char *text, size_t length)
{
    line->is_cut |= !text_join(line->text, sizeof line->text, "", "%.*s", (int)length, text);
}

/* Quotes the text for a shell, if it needs that. */
static void append_quoted(struct command_line *line, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@%,";
    const size_t quotes = text[strspn(text, plain)] != '\0';
    append(line, "'", quotes);
    for (; *text; text++) {
        if (*text == '\'')
            append(line, "'\\''", 4);
        else
            append(line, text, 1);
    }
    append(line, "'", quotes);
}

/* Appends one file's name, or with a `pattern` in place of the number, several files'. The pattern is left unquoted for
 * the shell to expand. */
static void append_name(struct command_line *line, const struct job_files *files, long number, const char *pattern)
{
    char name[PATH_MAX];
    text_format(name, sizeof name, "%s%s", files->stem[0] == '-' ? "./" : "", files->stem);
    append(line, " ", 1);
    if (pattern) {
        append_quoted(line, name);
        append(line, pattern, strlen(pattern));
        name[0] = '\0';
    } else if (number != UNNUMBERED) {
        text_join(name, sizeof name, "", ".%ld", number);
    }
    text_join(name, sizeof name, "", "%s", files->extension);
    append_quoted(line, name);
}

/* Ways to name the files in a command, best first: one by one, as STEM.[0-9]*, or as STEM.{1..9}. */
enum name_style { NAMES_LISTED, NAMES_AS_GLOB, NAMES_AS_RANGES, NAME_STYLE_COUNT };

/* False if the command is too long in this style, or would name other files too. */
static bool write_command(struct command_line *line, const struct job_files *files, enum name_style style)
{
    *line = (struct command_line){.text = "pm-mpi report"};
    const long *numbers = (const long *)files->numbers.bytes;
    const bool has_unnumbered = numbers[0] == UNNUMBERED;
    if (style == NAMES_AS_GLOB)
        append_name(line, files, 0, ".[0-9]*");
    for (size_t first = has_unnumbered, last; style != NAMES_AS_GLOB && first < files->count; first = last + 1) {
        for (last = first;
             style == NAMES_AS_RANGES && last + 1 < files->count && numbers[last + 1] == numbers[last] + 1;)
            last++;
        char range[64];
        text_format(range, sizeof range, ".{%ld..%ld}", numbers[first], numbers[last]);
        append_name(line, files, numbers[first], last > first ? range : NULL);
    }
    if (has_unnumbered)
        append_name(line, files, UNNUMBERED, NULL);
    return !line->is_cut && !(style == NAMES_AS_GLOB && files->pattern_has_others);
}

static void add_finding(struct findings *findings, const struct job_files *files, const char *job_id, bool is_last)
{
    char *text = findings_add(findings, "job", "numbered files beside this one, with the same job id");
    FINDING_APPEND(text, "This file is only %s of %zu steps of job %.64s.", is_last ? "the last" : "one", files->count,
                   job_id);
    struct command_line line;
    for (enum name_style style = NAMES_LISTED; style < NAME_STYLE_COUNT; style++) {
        if (write_command(&line, files, style)) {
            FINDING_APPEND(text, " For the whole job, run: %s", line.text);
            return;
        }
    }
    FINDING_APPEND(text, " For the whole job, give pm-mpi report all of their files.");
}

void find_other_job_steps(struct findings *findings, const char *path, const struct run_attributes *run)
{
    if (!run->job_id[0])
        return;
    const char *name = path_last_name(path), *dot = strrchr(name, '.');
    struct job_files files = {.folder_length = (size_t)(name - path),
                              .extension = dot && dot > name ? dot : name + strlen(name)};
    text_format(files.stem, sizeof files.stem, "%.*s", (int)(files.extension - path), path);
    list_job_files(&files, run);
    bool is_last = !files.has_later_job_step;
    /* `path` may itself be a numbered file, so try again without its number. */
    char *number = strrchr(files.stem + files.folder_length, '.');
    if (files.count < 2 && number) {
        *number = '\0';
        is_last = false;
        if (number_of(&files, name) >= 0)
            list_job_files(&files, run);
    }
    if (files.count > 1)
        add_finding(findings, &files, run->job_id, is_last);
    buffer_free(&files.numbers);
}
