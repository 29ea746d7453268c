#include "cli/tune/choices.h"

#include "common/base/text.h"

#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

enum { LONGEST_NAME = 63 };

/* Cuts off the text up to the next comma that has no backslash before it. NULL at the end of the list. */
static char *next_value(char **list)
{
    char *value = *list, *from = value, *to = value;
    if (!value)
        return NULL;
    for (; *from && *from != ','; *to++ = *from++)
        from += from[0] == '\\' && from[1] == ',';
    *list = *from && !text_is_blank(from + 1) ? from + 1 : NULL;
    *to = '\0';
    return text_trim(value);
}

const char *choices_add(struct choices *choices, char *text)
{
    if (choices->count == MAX_CHOICES)
        return "there may be up to 16 of them";
    struct choice *choice = &choices->list[choices->count];
    const int others = choices_count_settings(choices);
    *choice = (struct choice){.name = text_trim(strsep(&text, "="))};
    const size_t length = strlen(choice->name);
    if (text_is_blank(text) || length == 0 || length > LONGEST_NAME || strspn(choice->name, NAME_LETTERS) < length)
        return "it takes a name of letters and digits, and values with commas between them, as in threads=1,2,4";
    for (int i = 0; i < choices->count; i++)
        if (strcasecmp(choices->list[i].name, choice->name) == 0)
            return "that name was given before";
    for (char *value; (value = next_value(&text));) {
        for (int i = 0; i < choice->count; i++)
            if (strcmp(choice->values[i], value) == 0)
                return "it has a value twice";
        if (others * (choice->count + 1) > MAX_SETTINGS)
            return "the values make over 256 settings. Tune a few names at a time";
        choice->values[choice->count++] = value;
    }
    choices->count++;
    return NULL;
}

/* How many settings lie between one value of a choice and the next. The last choice changes fastest. */
static int stride_of(const struct choices *choices, int choice)
{
    int stride = 1;
    for (int i = choice + 1; i < choices->count; i++)
        stride *= choices->list[i].count;
    return stride;
}

int choices_count_settings(const struct choices *choices)
{
    return stride_of(choices, -1);
}

int choices_index(const struct choices *choices, int setting, int choice)
{
    return setting / stride_of(choices, choice) % choices->list[choice].count;
}

int choices_change(const struct choices *choices, int setting, int choice, int index)
{
    return setting + (index - choices_index(choices, setting, choice)) * stride_of(choices, choice);
}

struct printable choices_label(const struct choices *choices, int setting)
{
    struct printable label = {""};
    for (int i = 0; i < choices->count; i++)
        text_join(label.text, sizeof label.text, " ", "%s=%s", choices->list[i].name,
                  choices_value(choices, setting, i));
    make_printable(label.text);
    return label;
}

json_t *choices_json(const struct choices *choices, int setting)
{
    json_t *object = json_object();
    for (int i = 0; i < choices->count; i++) {
        const char *value = choices_value(choices, setting, i);
        json_object_set_new(object, choices->list[i].name, *value ? json_text(value) : json_string(""));
    }
    return object;
}
