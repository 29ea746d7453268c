#include "analysis/run/log_lines.h"

#include "common/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define NOT_A_LOG "it is not an HDF5 file, nor a log of pm_mpi_lib"
#define BLANKS " \t\r\n;|\"'\xC2\xA0"

enum { LONGEST_LINE = 4096, LONGEST_TITLE = 100, MAX_LINES = 1 << 24 };

/* For a binary log, and for a log that has lost its header. */
static const char *const usual_headers[] = {"rank time step substep (W) cpu (W) mem (W) (J) cpu (J) mem (J) (C) (C)",
                                            "time step substep (W) cpu (W) mem (W) (J) cpu (J) mem (J)",
                                            "time step substep (W) (J)"};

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

/* pm_mpi_lib writes all but times and powers as whole numbers, so a fraction shows that a separator was misread. */
static bool is_plausible(const double *values)
{
    bool good = isfinite(values[LOG_TIME]) && fabs(values[LOG_SUBSTEP]) <= INT32_MAX && values[LOG_RANK] >= 0 &&
                values[LOG_RANK] <= INT32_MAX;
    for (int field = 0; field < LOG_FIELDS; field++)
        good &= field == LOG_TIME || (field >= LOG_POWERS && field < LOG_ENERGIES) || is_whole(values[field]);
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
        values[min_size(count, LOG_FIELDS - 1)] = value;
    }
    return count;
}

static bool read_with(const struct log_columns *columns, const char *text, bool has_decimal_comma, double *values)
{
    double numbers[LOG_FIELDS];
    if (split(text, has_decimal_comma, numbers) != columns->count)
        return false;
    memset(values, 0, LOG_FIELDS * sizeof *values);
    values[LOG_SUBSTEP] = 1;
    for (size_t i = 0; i < columns->count; i++)
        values[columns->fields[i]] = numbers[i];
    return is_plausible(values);
}

static bool read_row(const struct log_columns *columns, const char *text, double *values)
{
    return read_with(columns, text, false, values) || (!strchr(text, '.') && read_with(columns, text, true, values));
}

static void take_version(struct log_lines *lines, const char *text)
{
    const char *version = strcasestr(text, "pm_mpi_lib v");
    if (version)
        text_format(lines->version, sizeof lines->version, "%.*s", (int)strspn(version + 12, "0123456789."),
                    version + 12);
}

/* Without its header, a log is known by its opening row. */
static bool guess_columns(struct log_lines *lines, const char *text)
{
    double values[LOG_FIELDS];
    struct log_columns columns;
    for (size_t i = 0; i < COUNT_OF(usual_headers) && !lines->columns.count; i++)
        if (log_columns_parse(&columns, usual_headers[i]) && read_row(&columns, text, values) &&
            values[LOG_SUBSTEP] == 1 && (columns.has_ranks ? values[LOG_STEP] <= 0 : values[LOG_ENERGIES] == 0))
            lines->columns = columns;
    return lines->columns.count > 0;
}

/* A line that starts with a word is a damaged row, and no remark, if it ends in about as many numbers as a row has. */
static bool is_remark(const char *text, size_t columns)
{
    double values[LOG_FIELDS];
    if ((*text == '#' && !isupper((unsigned char)text[1])) || !strpbrk(text, "0123456789"))
        return true;
    if (strchr("0123456789+-.", *text))
        return false;
    for (const char *rest = text; columns > 0 && *rest; rest++)
        if (strchr(BLANKS ",", *rest) && split(rest, false, values) + 1 >= columns)
            return false;
    return true;
}

/* Returns what is wrong with the line, or NULL. */
static const char *take_line(struct log_lines *lines, const char *text, size_t number, bool is_unended)
{
    const char *start = text + strspn(text, BLANKS ",\xEF\xBB\xBF");
    if (strchr(start, '\r') && strpbrk(strchr(start, '\r'), "0123456789"))
        return "ends in a bare carriage return. Save the file with Unix or Windows line ends";
    struct log_columns columns;
    if (!isdigit((unsigned char)*start) && log_columns_parse(&columns, start)) {
        if (lines->count > 0)
            return "starts a second run. Put each run in a file of its own";
        lines->columns = columns;
        take_version(lines, start);
        return NULL;
    }
    if (is_remark(start, lines->columns.count) || !guess_columns(lines, start))
        return NULL;
    struct log_line line = {.number = number};
    if (read_row(&lines->columns, start, line.values))
        return add_line(lines, &line) ? NULL : "is past the limit of 16 million";
    lines->is_cut = is_unended && split(start, false, line.values) < lines->columns.count;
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
        if (lines->columns.count == 0 &&
            (flaw ? !log_columns_parse(&(struct log_columns){0}, text) : number > LONGEST_TITLE))
            break;
        if (flaw) {
            text_format(problem, size, "line %zu %s", number, flaw);
            return false;
        }
    }
    text_copy(problem, size, lines->columns.count == 0 ? NOT_A_LOG : "it is a log of pm_mpi_lib with no rows");
    return lines->count > 0;
}

static bool read_binary(struct log_lines *lines, FILE *file, char *problem, size_t size)
{
    log_columns_parse(&lines->columns, usual_headers[0]);
    struct log_line line = {.number = 1};
    size_t got;
    for (; (got = fread(line.values, 1, sizeof line.values, file)) == sizeof line.values; line.number++) {
        if (!is_plausible(line.values) || !add_line(lines, &line)) {
            text_format(problem, size, "row %zu is damaged, or is past the limit of 16 million", line.number);
            return false;
        }
    }
    lines->is_cut = got > 0;
    return true;
}

bool log_lines_read(struct log_lines *lines, FILE *file, char *problem, size_t size)
{
    double start[LOG_FIELDS] = {0};
    const size_t got = fread(start, 1, sizeof start, file);
    rewind(file);
    *lines = (struct log_lines){0};
    if (got == sizeof start && is_plausible(start) && start[LOG_SUBSTEP] != 0 && fabs(start[LOG_TIME]) < 1e12)
        return read_binary(lines, file, problem, size);
    if (memcmp(start, "\xFF\xFE", 2) != 0 && memcmp(start, "\xFE\xFF", 2) != 0)
        return read_text(lines, file, problem, size);
    text_copy(problem, size, "it is UTF-16 text. Save it as UTF-8");
    return false;
}
