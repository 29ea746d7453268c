#include "common/archive/host_ranges.h"

#include "common/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { MOST_DIGITS = 9 };

/* A name, split at the last number before its domain. `width` is 0 if it has no such number. */
struct split_name {
    const char *text;
    int start, width;
    long number;
};

static struct split_name split(const char *host)
{
    int end = (int)strcspn(host, "."), width = 0;
    while (end > 0 && !isdigit((unsigned char)host[end - 1]))
        end--;
    while (width < end && width < MOST_DIGITS && isdigit((unsigned char)host[end - width - 1]))
        width++;
    return (struct split_name){host, end - width, width, width ? strtol(host + end - width, NULL, 10) : 0};
}

static const char *suffix_of(const struct split_name *name)
{
    return name->text + name->start + name->width;
}

/* Gives 0 for names that can share a pair of brackets. */
static int by_pattern(const struct split_name *a, const struct split_name *b)
{
    int order = strncmp(a->text, b->text, (size_t)min_i64(a->start, b->start));
    order = order ? order : a->start - b->start;
    order = order ? order : a->width - b->width;
    return order ? order : strcmp(suffix_of(a), suffix_of(b));
}

static int by_pattern_and_number(const void *a, const void *b)
{
    const struct split_name *first = a, *second = b;
    const int order = by_pattern(first, second);
    return order ? order : (first->number > second->number) - (first->number < second->number);
}

static bool is_plain(const char *host)
{
    return host[0] && text_is_printable_ascii(host) && !strpbrk(host, "[],");
}

/* Appends as many of the sorted names, which have one pattern, as fit. */
static void append_alike(const struct split_name *names, size_t count, char *text, size_t size)
{
    enum { LONGEST_RANGE = 2 * MOST_DIGITS + 2 };
    const size_t room = sizeof ",[]" + LONGEST_RANGE + strlen(names->text);
    if (strlen(text) + room > size)
        return;
    if (names[0].number == names[count - 1].number) {
        text_join(text, size, ",", "%s", names->text);
        return;
    }
    text_join(text, size, ",", "%.*s[", names->start, names->text);
    size_t end = 0;
    for (size_t first = 0; first < count && (first == 0 || strlen(text) + room <= size); first = end) {
        for (end = first + 1; end < count && names[end].number <= names[end - 1].number + 1;)
            end++;
        text_join(text, size, first ? "," : "", "%0*ld", names->width, names[first].number);
        if (names[end - 1].number > names[first].number)
            text_join(text, size, "-", "%0*ld", names->width, names[end - 1].number);
    }
    text_join(text, size, "", "]%s", suffix_of(names));
}

void host_ranges_write(const struct node_row *nodes, size_t count, char *text, size_t size)
{
    struct split_name *names = calloc(count + 1, sizeof *names);
    size_t named = 0;
    text[0] = '\0';
    if (!names)
        return;
    for (size_t i = 0; i < count; i++)
        if (is_plain(nodes[i].host))
            names[named++] = split(nodes[i].host);
    qsort(names, named, sizeof *names, by_pattern_and_number);
    for (size_t first = 0, end; first < named; first = end) {
        for (end = first + 1; end < named && by_pattern(&names[first], &names[end]) == 0;)
            end++;
        append_alike(names + first, end - first, text, size);
    }
    free(names);
}

struct reading {
    int64_t count, most;
    void (*take)(const char *host, void *context);
    void *context;
};

/* Reads a number and moves past it. Returns its width, or 0 if there is none. */
static int read_number(const char **text, long *number)
{
    const size_t width = strspn(*text, DIGITS);
    *number = strtol(*text, NULL, 10);
    *text += width;
    return width <= MOST_DIGITS ? (int)width : 0;
}

/* Reads an item such as "nid[001-004,007].site", whose first bracket is at `open`. Returns its end, or NULL. */
static const char *read_ranges(struct reading *reading, const char *item, const char *open)
{
    const char *close = strchr(open, ']');
    if (!close)
        return NULL;
    const int suffix = (int)strcspn(close + 1, ",");
    for (const char *at = open; at < close;) {
        long first, last;
        at++;
        const int width = read_number(&at, &first);
        last = first;
        if (*at == '-' && (at++, !read_number(&at, &last)))
            return NULL;
        if (!width || last < first || (*at != ',' && at != close) ||
            (reading->count += last - first + 1) > reading->most)
            return NULL;
        for (char host[HOST_SIZE]; reading->take && first <= last; first++) {
            text_format(host, sizeof host, "%.*s%0*ld%.*s", (int)(open - item), item, width, first, suffix, close + 1);
            reading->take(host, reading->context);
        }
    }
    return close + 1 + suffix;
}

int64_t host_ranges_read(const char *text, int64_t most, void (*take)(const char *host, void *context), void *context)
{
    struct reading reading = {.most = most, .take = take, .context = context};
    while (*text) {
        const char *end = text + strcspn(text, ",[");
        if (*end == '[') {
            end = read_ranges(&reading, text, end);
        } else if (end == text || ++reading.count > most) {
            end = NULL;
        } else if (take) {
            char host[HOST_SIZE];
            text_format(host, sizeof host, "%.*s", (int)(end - text), text);
            take(host, context);
        }
        if (!end)
            return -1;
        text = end + (*end == ',');
    }
    return reading.count;
}
