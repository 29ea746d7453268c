#include "analysis/run/log_lines.h"

#include "common/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define NOT_A_LOG "it is not an HDF5 file, nor a log of pm_mpi_lib"
#define BLANKS " \t\r\n;|\"'\xC2\xA0"

enum { LONGEST_LINE = 4096, LONGEST_TITLE = 100, MAX_LINES = 1 << 24, SUBSTEP_COLUMN = 3 };

static bool add_line(struct log_lines *lines, const struct log_line *line)
{
    if (lines->count == lines->capacity) {
        const size_t capacity = lines->capacity ? 2 * lines->capacity : 256;
        struct log_line *list = capacity <= MAX_LINES ? realloc(lines->list, capacity * sizeof *list) : NULL;
        if (!list)
            return false;
        lines->list = list;
        lines->capacity = capacity;
    }
    lines->list[lines->count++] = *line;
    return true;
}

static bool is_whole(double value)
{
    return fabs(value) < 0x1p53 && value == floor(value);
}

/* pm_mpi_lib writes labels and energies as whole numbers, so a fraction there shows that a separator was misread. The
 * columns are the rank (per node only), time, step, substep, powers and energies. */
static bool is_plausible(const double *values, enum log_form form)
{
    const size_t time = form == LOG_PER_NODE, powers = form == LOG_TOTALS ? 1 : 3, first_energy = time + 3 + powers;
    bool good = fabs(values[time + 2]) <= INT32_MAX && (time == 0 || (values[0] >= 0 && values[0] <= INT32_MAX));
    for (size_t i = 0; i < form; i++) {
        const bool is_power = i > time + 2 && i < first_energy;
        if (i == time)
            good &= isfinite(values[i]) != 0;
        else if (!is_power)
            good &= is_whole(values[i]);
    }
    return good;
}

/* Splits a line into numbers, and returns how many there are, or 0 if a field is not a number. */
static size_t split(const char *text, bool has_decimal_comma, double *values)
{
    char copy[LONGEST_LINE], *rest = copy, *end;
    text_copy(copy, sizeof copy, text);
    for (char *comma = copy; (comma = strchr(comma, ','));)
        *comma = has_decimal_comma ? '.' : ' ';
    size_t count = 0;
    for (char *field; (field = strtok_r(rest, BLANKS, &rest)) && *field != '#'; count++) {
        const double value = text_to_double(field, &end);
        if (*end)
            return 0;
        values[min_size(count, LOG_PER_NODE - 1)] = value;
    }
    return count;
}

static bool read_as(enum log_form form, const char *text, double *values)
{
    return (split(text, false, values) == form && is_plausible(values, form)) ||
           (!strchr(text, '.') && split(text, true, values) == form && is_plausible(values, form));
}

static bool is_header(const char *text)
{
    return strcasestr(text, "substep") && strcasestr(text, "time") &&
           (strcasestr(text, "energy") || strcasestr(text, "(J)"));
}

static bool has_in_order(const char *text, const char *const *words)
{
    for (; text && *words; words++)
        text = strcasestr(text, *words) ? strcasestr(text, *words) + strlen(*words) : NULL;
    return text != NULL;
}

/* Takes the form and the version from a header. False if its columns are not in the order of that form. */
static bool take_header(struct log_lines *lines, const char *text)
{
    const char *version = strcasestr(text, "pm_mpi_lib v");
    if (version)
        text_format(lines->version, sizeof lines->version, "%.*s", (int)strspn(version + 12, "0123456789."),
                    version + 12);
    if (strcasestr(text, "rank"))
        lines->form = LOG_PER_NODE;
    else
        lines->form = strcasestr(text, "cpu") ? LOG_WITH_COMPONENTS : LOG_TOTALS;
    return lines->form == LOG_PER_NODE
               ? has_in_order(text, (const char *const[]){"rank", "time", "step", "substep", "node", "cpu", "mem",
                                                          "node", "(J)", NULL})
               : has_in_order(text, (const char *const[]){"time", "step", "substep", "power", "energy", NULL});
}

/* Without its header, a log is known by its opening row. */
static enum log_form guess_form(const char *text)
{
    double values[LOG_PER_NODE];
    if (read_as(LOG_PER_NODE, text, values) && values[2] <= 0 && values[3] == 1)
        return LOG_PER_NODE;
    if (read_as(LOG_WITH_COMPONENTS, text, values) && values[2] == 1 && values[6] == 0)
        return LOG_WITH_COMPONENTS;
    return read_as(LOG_TOTALS, text, values) && values[2] == 1 && values[4] == 0 ? LOG_TOTALS : LOG_UNKNOWN;
}

/* A line that starts with a word is a damaged row, and no remark, if it ends in about as many numbers as a row has. */
static bool is_remark(const char *text, enum log_form form)
{
    double values[LOG_PER_NODE];
    if ((*text == '#' && !isupper((unsigned char)text[1])) || !strpbrk(text, "0123456789"))
        return true;
    if (strchr("0123456789+-.", *text))
        return false;
    for (const char *rest = text; form != LOG_UNKNOWN && *rest; rest++)
        if (strchr(BLANKS ",", *rest) && split(rest, false, values) + 1 >= form)
            return false;
    return true;
}

/* Returns what is wrong with the line, or NULL. */
static const char *take_line(struct log_lines *lines, const char *text, size_t number, bool is_unended)
{
    const char *start = text + strspn(text, BLANKS ",\xEF\xBB\xBF");
    if (strchr(start, '\r') && strpbrk(strchr(start, '\r'), "0123456789"))
        return "ends in a bare carriage return. Save the file with Unix or Windows line ends";
    if (is_header(start)) {
        if (lines->count > 0)
            return "starts a second run. Put each run in a file of its own";
        return take_header(lines, start) ? NULL : "has its columns in another order than pm_mpi_lib's";
    }
    if (is_remark(start, lines->form))
        return NULL;
    if (lines->form == LOG_UNKNOWN && (lines->form = guess_form(start)) == LOG_UNKNOWN)
        return NULL;
    struct log_line line = {.number = number};
    if (read_as(lines->form, start, line.values))
        return add_line(lines, &line) ? NULL : "is past the limit of 16 million";
    lines->is_cut = is_unended && split(start, false, line.values) < lines->form;
    return lines->is_cut ? NULL
                         : "is not a row of this log: it has too few or too many numbers, or a step or energy that is "
                           "not whole. Write numbers without thousands separators";
}

static bool read_text(struct log_lines *lines, FILE *file, char *problem, size_t size)
{
    char text[LONGEST_LINE];
    for (size_t number = 1; fgets(text, sizeof text, file); number++) {
        const bool is_unended = !strchr(text, '\n');
        const char *flaw =
            is_unended && !feof(file) ? "is too long, or is not text" : take_line(lines, text, number, is_unended);
        if (lines->form == LOG_UNKNOWN && !is_header(text) && (flaw || number > LONGEST_TITLE))
            break;
        if (flaw) {
            text_format(problem, size, "line %zu %s", number, flaw);
            return false;
        }
    }
    text_copy(problem, size, lines->form == LOG_UNKNOWN ? NOT_A_LOG : "it is a log of pm_mpi_lib with no rows");
    return lines->count > 0;
}

static bool read_binary(struct log_lines *lines, FILE *file, char *problem, size_t size)
{
    lines->form = LOG_PER_NODE;
    struct log_line line = {.number = 1};
    size_t got;
    for (; (got = fread(line.values, 1, sizeof line.values, file)) == sizeof line.values; line.number++) {
        if (!is_plausible(line.values, LOG_PER_NODE) || !add_line(lines, &line)) {
            text_format(problem, size, "row %zu is damaged, or is past the limit of 16 million", line.number);
            return false;
        }
    }
    lines->is_cut = got > 0;
    return true;
}

bool log_lines_read(struct log_lines *lines, FILE *file, char *problem, size_t size)
{
    double start[LOG_PER_NODE] = {0};
    const size_t got = fread(start, 1, sizeof start, file);
    rewind(file);
    *lines = (struct log_lines){0};
    if (got == sizeof start && is_plausible(start, LOG_PER_NODE) && start[SUBSTEP_COLUMN] != 0 && fabs(start[1]) < 1e12)
        return read_binary(lines, file, problem, size);
    if (memcmp(start, "\xFF\xFE", 2) != 0 && memcmp(start, "\xFE\xFF", 2) != 0)
        return read_text(lines, file, problem, size);
    text_copy(problem, size, "it is UTF-16 text. Save it as UTF-8");
    return false;
}
