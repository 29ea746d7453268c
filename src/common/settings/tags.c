#include "common/settings/tags.h"

#include "common/base/text.h"
#include "common/settings/values.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATORS ",;\n"
#define SPACES " \t\r"
#define NAME_START "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

struct tag {
    const char *name, *value;
};

/* The first letter tells a name from an option, as in flags=-O2 -march=native. */
static bool starts_tag(const char *text)
{
    if (*text == '"' || *text == '\'')
        text++;
    const char *end = text + strspn(text, NAME_START "0123456789.-");
    return strspn(text, NAME_START) > 0 && end[strspn(end, SPACES)] == '=';
}

/* Skips a quotation that begins here. */
static char *skip_quoted(char *text)
{
    char *close = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    return close ? close + 1 : text;
}

/* Cuts the first tag off a list that does not start with a separator or a space. */
static char *cut_tag(char **list)
{
    char *tag = *list, *end = skip_quoted(tag);
    if (end == tag || !memchr(tag, '=', (size_t)(end - tag))) {
        end += strcspn(end, "=" SEPARATORS);
        if (*end == '=')
            end = skip_quoted(end + 1 + strspn(end + 1, SPACES));
    }
    while (*end && !strchr(SEPARATORS, *end) && !(strchr(SPACES, *end) && starts_tag(end + 1)))
        end++;
    *list = end + (*end != '\0');
    *end = '\0';
    return unquote(text_trim(tag));
}

/* Returns the number of tags, or -1. */
static int split(char *list, struct tag *tags, int most)
{
    int count = 0;
    while (*(list += strspn(list, SEPARATORS SPACES))) {
        char *value = cut_tag(&list);
        const char *name = unquote(text_trim(strsep(&value, "=")));
        int place = 0;
        while (place < count && strcasecmp(tags[place].name, name) != 0)
            place++;
        if (!value || place == most)
            return -1;
        tags[place] = (struct tag){name, unquote(text_trim(value))};
        if (!*name || !*tags[place].value || strpbrk(name, SEPARATORS) || strpbrk(tags[place].value, ",\n"))
            return -1;
        count += place == count;
    }
    return count;
}

bool tags_parse(const char *text, char tags[static TAGS_SIZE])
{
    struct tag list[TAGS_SIZE / sizeof "a=1"];
    char clean[TAGS_SIZE] = "", *copy = strdup(text);
    const int count = copy ? split(unquote(text_trim(copy)), list, COUNT_OF(list)) : -1;
    bool good = count >= 0;
    for (int i = 0; good && i < count; i++)
        good = text_join(clean, sizeof clean, ",", "%s=%s", list[i].name, list[i].value);
    if (good)
        text_copy(tags, TAGS_SIZE, clean);
    free(copy);
    return good;
}
