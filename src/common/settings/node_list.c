#include "common/settings/node_list.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define SEPARATORS ",; \t"

/* Whether ranges such as "1-4,7", which stop at `end`, include the number. */
static bool in_ranges(const char *text, const char *end, unsigned long number)
{
    while ((text += strcspn(text, DIGITS)) < end) {
        char *rest;
        unsigned long first = strtoul(text, &rest, 10), last = first;
        if (*rest == '-')
            last = strtoul(rest + 1, &rest, 10);
        if (number >= first && number <= last)
            return true;
        text = rest;
    }
    return false;
}

/* Whether one item of a list, such as "nid[001-004]", matches the host. */
static bool names_host(const char *item, const char *end, const char *host)
{
    while (item < end) {
        const char *close = *item == '[' ? memchr(item, ']', (size_t)(end - item)) : NULL;
        char *rest = NULL;
        if (close ? !strspn(host, DIGITS) || !in_ranges(item, close, strtoul(host, &rest, 10))
                  : strncasecmp(item, host, 1) != 0)
            return false;
        item = close ? close + 1 : item + 1;
        host = close ? rest : host + 1;
    }
    return *host == '\0' || *host == '.';
}

bool node_list_has(const char *list, const char *host, int number)
{
    for (const char *end; *(list += strspn(list, SEPARATORS)); list = end) {
        bool in_brackets = false;
        for (end = list; *end && (in_brackets || !strchr(SEPARATORS, *end)); end++)
            in_brackets = *end == '[' || (in_brackets && *end != ']');
        const bool numeric = list + strspn(list, DIGITS "-") >= end;
        if (numeric ? in_ranges(list, end, (unsigned long)number) : names_host(list, end, host))
            return true;
    }
    return false;
}
