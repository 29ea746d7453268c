#include "common/settings/delays.h"

#include "common/base/text.h"
#include "common/settings/values.h"

#include <string.h>

#define SPACES " \t\r\n"
#define SEPARATORS SPACES ",;"
#define DIGITS "0123456789"
#define NO_DELAY "a delay is a number and a unit, as in 30ms or cray=30ms,nvml=80ms"

enum { OTHER_SOURCES = SOURCE_COUNT, WORD_BYTES = 64 };

/* Copies the word that the text starts with, and returns what follows it. A long word is cut, and so matches no
 * name. */
static const char *take_word(const char *text, char *word)
{
    const size_t length = strcspn(text, SEPARATORS DIGITS "=:.+-");
    text_format(word, WORD_BYTES, "%.*s", (int)min_size(length, WORD_BYTES), text);
    return text + length;
}

/* Consumes the "cray=" of an item. *source is OTHER_SOURCES if the item has none. Returns what is wrong, or NULL. */
static const char *take_source(const char **text, unsigned *source)
{
    char name[WORD_BYTES];
    const char *rest = take_word(*text, name);
    *source = OTHER_SOURCES;
    if (rest == *text)
        return NULL;
    rest += strspn(rest, SPACES);
    const bool has_sign = *rest == '=' || *rest == ':';
    if (!source_bit(name))
        return has_sign ? "it names an unknown source. The sources are " SOURCE_NAMES : NO_DELAY;
    *source = (unsigned)__builtin_ctz(source_bit(name));
    rest += has_sign;
    *text = rest + strspn(rest, SPACES);
    return NULL;
}

/* Consumes a number and its unit, which only 0 may lack. Returns what is wrong, or NULL. */
static const char *take_delay(const char **text, int64_t *delay)
{
    char *end, unit[WORD_BYTES], one_unit[2 * WORD_BYTES];
    const double number = text_to_double(*text, &end);
    if (end == *text || strspn(*text, DIGITS ".eE+-") < (size_t)(end - *text))
        return NO_DELAY;
    if (end[0] == ',' && strspn(end + 1, DIGITS) > 0)
        return "a number needs a decimal point, not a comma, and a unit, as in 0.03s";
    if (number < 0)
        return "a delay can't be negative";
    *text = take_word(end + strspn(end, SPACES), unit);
    if (!unit[0] || source_bit(unit)) {
        *text = end;
        *delay = 0;
        if (number != 0)
            return "a delay needs a unit, as in 30ms or 0.03s";
        return strchr(SEPARATORS, *end) ? NULL : NO_DELAY;
    }
    int64_t unit_length;
    text_format(one_unit, sizeof one_unit, "1 %s", unit);
    if (!parse_duration(one_unit, &unit_length))
        return "it has an unknown unit. Use us, ms or s";
    if (number * (double)unit_length > (double)LONGEST_DELAY)
        return "a delay can't be over 2 s. Check its unit";
    *delay = llround(number * (double)unit_length);
    return strchr(SEPARATORS, **text) ? NULL : NO_DELAY;
}

const char *delays_parse(const char *text, struct delays *delays)
{
    int64_t found[OTHER_SOURCES + 1] = {0};
    unsigned given = 0;
    while (*(text += strspn(text, SEPARATORS))) {
        unsigned source;
        int64_t delay = 0;
        const char *flaw = take_source(&text, &source);
        if (flaw || (flaw = take_delay(&text, &delay)))
            return flaw;
        if (given & 1U << source && found[source] != delay)
            return source == OTHER_SOURCES ? "two delays have no source. Name theirs, as in cray=30ms,nvml=80ms"
                                           : "it gives one source two delays";
        given |= 1U << source;
        found[source] = delay;
    }
    if (!given)
        return NO_DELAY;
    for (unsigned source = 0; source < SOURCE_COUNT; source++) {
        if (given & (1U << source | 1U << OTHER_SOURCES)) {
            delays->of[source] = found[given & 1U << source ? source : OTHER_SOURCES];
            delays->given |= 1U << source;
        }
    }
    return NULL;
}
