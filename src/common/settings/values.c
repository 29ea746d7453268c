#include "common/settings/values.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_VALUE = 128 };

struct suffix {
    const char *spellings; /* as in "|s|sec|"; "||" allows a bare number */
    double size;
};

static bool is_one_of(const char *word, const char *spellings)
{
    char copy[LONGEST_VALUE], barred[LONGEST_VALUE + 2];
    return text_copy(copy, sizeof copy, word) && !strchr(copy, '|') &&
           text_format(barred, sizeof barred, "|%s|", text_trim(copy)) && strcasestr(spellings, barred);
}

static bool parse_quantity(const char *text, const struct suffix *suffixes, size_t count, double most, double *value)
{
    char *unit;
    double number = text_to_double(text, &unit);
    if (unit == text || !isfinite(number) || signbit(number) || strpbrk(text, "xX"))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (is_one_of(unit, suffixes[i].spellings) && number <= most / suffixes[i].size) {
            *value = number * suffixes[i].size;
            return true;
        }
    }
    return false;
}

bool parse_switch(const char *text, bool *on)
{
    bool yes = is_one_of(text, "|1|y|yes|t|true|.true.|on|");
    if (!yes && !is_one_of(text, "|0|n|no|f|false|.false.|off|"))
        return false;
    *on = yes;
    return true;
}

bool parse_duration(const char *text, int64_t *nanoseconds)
{
    static const struct suffix suffixes[] = {
        {"|us|\u00b5s|", 1e3},
        {"|ms|msec|millisecond|milliseconds|", 1e6},
        {"|s|sec|secs|second|seconds|", 1e9},
        {"|m|min|mins|minute|minutes|", 60e9},
        {"|h|hr|hour|hours|", 3600e9},
    };
    double value;
    if (!parse_quantity(text, suffixes, COUNT_OF(suffixes), 366 * 86400e9, &value))
        return false;
    *nanoseconds = llround(value);
    return true;
}

bool parse_power(const char *text, double *watts)
{
    static const struct suffix suffixes[] = {{"||w|watt|watts|", 1}, {"|kw|", 1e3}};
    return parse_quantity(text, suffixes, COUNT_OF(suffixes), 50e3, watts);
}

bool parse_count(const char *text, int64_t *count)
{
    static const struct suffix suffixes[] = {{"||", 1}, {"|k|", 1e3}, {"|m|", 1e6}};
    double value;
    const char *point = strchr(text, '.');
    /* In 20.000, the point may separate the thousands. */
    if (point && strspn(point + 1, "0123456789") == 3 && text_is_blank(point + 4))
        return false;
    if (!parse_quantity(text, suffixes, COUNT_OF(suffixes), 1e15, &value) || fabs(value - round(value)) > 1e-15 * value)
        return false;
    *count = llround(value);
    return true;
}

bool parse_time_range(const char *text, int64_t *from, int64_t *until)
{
    char copy[LONGEST_VALUE], with_unit[2 * LONGEST_VALUE], *last = copy, *unit;
    if (!text_copy(copy, sizeof copy, text))
        return false;
    const char *first = strsep(&last, "-,:;");
    int64_t start = 0, end = INT64_MAX;
    if (!last || (!text_is_blank(last) && !parse_duration(last, &end)))
        return false;
    /* A start with no unit takes the unit of the end. */
    text_to_double(last, &unit);
    text_format(with_unit, sizeof with_unit, "%s%s", first, unit);
    if ((!text_is_blank(first) && !parse_duration(first, &start) && !parse_duration(with_unit, &start)) || start >= end)
        return false;
    *from = start;
    *until = end;
    return true;
}

char *next_item(char **list, const char *separators)
{
    for (char *item; (item = strsep(list, separators));)
        if (!text_is_blank(item))
            return text_trim(item);
    return NULL;
}

bool parse_power_range(const char *text, double *low, double *high)
{
    char copy[LONGEST_VALUE], *rest = copy;
    if (!text_copy(copy, sizeof copy, text))
        return false;
    double watts[2];
    for (size_t i = 0; i < COUNT_OF(watts); i++) {
        const char *item = next_item(&rest, ",;:");
        if (!item || !parse_power(item, &watts[i]))
            return false;
    }
    if (next_item(&rest, ",;:") || watts[0] > watts[1] || watts[1] == 0)
        return false;
    *low = watts[0];
    *high = watts[1];
    return true;
}

char *unquote(char *text)
{
    const size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", text[0]) || strchr(text + 1, text[0]) != text + length - 1)
        return text;
    text[length - 1] = '\0';
    return text_trim(text + 1);
}
