/* Steps that write to one name leave run.h5, run.1.h5, run.2.h5 and so on. A report on one of them says so. */
#include "cli/report/report_job.h"

#include "analysis/run/run_file.h"
#include "common/base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { UNNUMBERED = -1, NO_RELATION = -2, MOST_DIGITS = 9 };

/* The files STEM.EXTENSION and STEM.N.EXTENSION that are of one job. */
struct family {
    char stem[PATH_MAX]; /* with the folder */
    size_t folder_length;
    const char *extension; /* with its dot */
    struct buffer numbers; /* of type long */
    size_t count;
    bool has_later_step;
    bool pattern_has_others; /* STEM.[0-9]*.EXTENSION also matches files that are not of the job */
};

static long number_of(struct family *family, const char *name)
{
    const char *stem = family->stem + family->folder_length;
    const size_t stem_length = strlen(stem), extension_length = strlen(family->extension), length = strlen(name);
    if (length < stem_length + extension_length || strncmp(name, stem, stem_length) != 0 ||
        strcmp(name + length - extension_length, family->extension) != 0)
        return NO_RELATION;
    const char *middle = name + stem_length;
    const size_t middle_length = length - stem_length - extension_length;
    if (middle_length == 0)
        return UNNUMBERED;
    if (middle_length < 2 || middle[0] != '.' || !isdigit((unsigned char)middle[1]))
        return NO_RELATION;
    const size_t digits = strspn(middle + 1, "0123456789");
    if (digits + 1 == middle_length && digits <= MOST_DIGITS && (digits == 1 || middle[1] != '0'))
        return strtol(middle + 1, NULL, 10);
    family->pattern_has_others = true;
    return NO_RELATION;
}

static void consider(struct family *family, const char *name, const struct run_attributes *run)
{
    const long number = number_of(family, name);
    if (number == NO_RELATION)
        return;
    char path[PATH_MAX], problem[256];
    text_format(path, sizeof path, "%.*s%s", (int)family->folder_length, family->stem, name);
    struct reader *reader = run_file_open(path, problem, sizeof problem);
    if (reader && strcmp(reader_attributes(reader)->job_id, run->job_id) == 0) {
        family->count += buffer_append(&family->numbers, &number, sizeof number);
        family->has_later_step |= strcmp(reader_attributes(reader)->start_time, run->start_time) > 0;
    } else if (number != UNNUMBERED) {
        family->pattern_has_others = true;
    }
    reader_close(reader);
}

static int by_number(const void *a, const void *b)
{
    const long first = *(const long *)a, second = *(const long *)b;
    return (first > second) - (first < second);
}

static void list_family(struct family *family, const struct run_attributes *run)
{
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "%.*s.", (int)family->folder_length, family->stem);
    buffer_free(&family->numbers);
    family->count = 0;
    family->has_later_step = family->pattern_has_others = false;
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        consider(family, entry->d_name, run);
    closedir(listing);
    if (family->count > 1)
        qsort(family->numbers.bytes, family->count, sizeof(long), by_number);
}

struct command_line {
    char text[FINDING_SIZE - 200];
    bool is_cut;
};

static void append(struct command_line *line, const char *text, size_t length)
{
    line->is_cut |= !text_join(line->text, sizeof line->text, "", "%.*s", (int)length, text);
}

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

/* `pattern` is left for the shell to expand. Without one, the name is quoted as a whole. */
static void append_name(struct command_line *line, const struct family *family, long number, const char *pattern)
{
    char name[PATH_MAX];
    text_format(name, sizeof name, "%s%s", family->stem[0] == '-' ? "./" : "", family->stem);
    append(line, " ", 1);
    if (pattern) {
        append_quoted(line, name);
        append(line, pattern, strlen(pattern));
        name[0] = '\0';
    } else if (number != UNNUMBERED) {
        text_join(name, sizeof name, "", ".%ld", number);
    }
    text_join(name, sizeof name, "", "%s", family->extension);
    append_quoted(line, name);
}

enum form { FORM_NAMES, FORM_PATTERN, FORM_RANGES, FORM_COUNT };

/* False if this form is too long, or would name other files too. */
static bool write_command(struct command_line *line, const struct family *family, enum form form)
{
    *line = (struct command_line){.text = "pm-mpi report"};
    const long *numbers = (const long *)family->numbers.bytes;
    const bool has_unnumbered = numbers[0] == UNNUMBERED;
    if (form == FORM_PATTERN)
        append_name(line, family, 0, ".[0-9]*");
    for (size_t first = has_unnumbered, last; form != FORM_PATTERN && first < family->count; first = last + 1) {
        for (last = first; form == FORM_RANGES && last + 1 < family->count && numbers[last + 1] == numbers[last] + 1;)
            last++;
        char range[64];
        text_format(range, sizeof range, ".{%ld..%ld}", numbers[first], numbers[last]);
        append_name(line, family, numbers[first], last > first ? range : NULL);
    }
    if (has_unnumbered)
        append_name(line, family, UNNUMBERED, NULL);
    return !line->is_cut && !(form == FORM_PATTERN && family->pattern_has_others);
}

static void say(struct findings *findings, const struct family *family, const char *job_id, bool is_last)
{
    char *text = findings_add(findings, "job", "numbered files beside this one, with the same job id");
    SAY(text, "This file is only %s of %zu steps of job %.64s.", is_last ? "the last" : "one", family->count, job_id);
    struct command_line line;
    for (enum form form = FORM_NAMES; form < FORM_COUNT; form++) {
        if (write_command(&line, family, form)) {
            SAY(text, " For the whole job, run: %s", line.text);
            return;
        }
    }
    SAY(text, " For the whole job, give pm-mpi report all of their files.");
}

void find_other_steps(struct findings *findings, const char *path, const struct run_attributes *run)
{
    if (!run->job_id[0])
        return;
    const char *name = path_last_name(path), *dot = strrchr(name, '.');
    struct family family = {.folder_length = (size_t)(name - path),
                            .extension = dot && dot > name ? dot : name + strlen(name)};
    text_format(family.stem, sizeof family.stem, "%.*s", (int)(family.extension - path), path);
    list_family(&family, run);
    bool is_last = !family.has_later_step;
    /* This may be one of the numbered files. */
    char *number = strrchr(family.stem + family.folder_length, '.');
    if (family.count < 2 && number) {
        *number = '\0';
        is_last = false;
        if (number_of(&family, name) >= 0)
            list_family(&family, run);
    }
    if (family.count > 1)
        say(findings, &family, run->job_id, is_last);
    buffer_free(&family.numbers);
}
