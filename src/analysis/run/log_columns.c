#include "analysis/run/log_columns.h"

#include "common/base/text.h"

#include <ctype.h>
#include <string.h>

struct header {
    struct log_columns *columns;
    unsigned named; /* a bit for each field */
    int component;  /* which the words since the last column have named */
    bool repeats;
};

static void add_column(struct header *header, int field)
{
    header->repeats |= (header->named >> field & 1) != 0;
    if (!header->repeats)
        header->columns->fields[header->columns->count++] = (enum log_field)field;
    header->named |= 1U << field;
    header->component = 0;
}

/* A label's column ends at its name. Any other ends at its unit, in brackets. */
static void take_word(struct header *header, const char *word, bool is_unit)
{
    static const char *const labels[] = {"rank", "time", "step", "substep"};
    for (int field = 0; field < (int)COUNT_OF(labels); field++)
        if (!strcasecmp(word, labels[field]))
            add_column(header, field);
    if (text_after(word, "cpu") || text_after(word, "mem"))
        header->component = text_after(word, "cpu") ? 1 : 2;
    if (is_unit && !strcasecmp(word, "W"))
        add_column(header, LOG_POWERS + header->component);
    if (is_unit && !strcasecmp(word, "J"))
        add_column(header, LOG_ENERGIES + header->component);
    if (is_unit && !strcasecmp(word, "C"))
        add_column(header, LOG_TEMPERATURES + (int)(header->named >> LOG_TEMPERATURES & 1));
}

bool log_columns_parse(struct log_columns *columns, const char *header)
{
    const unsigned needed = 1U << LOG_TIME | 1U << LOG_STEP | 1U << LOG_ENERGIES;
    struct header read = {.columns = columns};
    *columns = (struct log_columns){0};
    for (const char *start = header, *end; *start; start = end + (*end != '\0')) {
        char word[16];
        for (end = start; isalpha((unsigned char)*end);)
            end++;
        text_format(word, sizeof word, "%.*s", (int)(end - start), start);
        take_word(&read, word, *end == ')');
    }
    columns->has_ranks = read.named >> LOG_RANK & 1;
    return !read.repeats && (read.named & needed) == needed;
}
