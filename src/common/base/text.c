#include "common/base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char white_space[] = " \t\r\n\v\f";

/* Ends a text that was cut at `length`. A multi-byte character at the end may be incomplete, so it is dropped. */
static void end_at_whole_character(char *text, size_t length)
{
    while (length > 0 && ((unsigned char)text[length - 1] & 0xC0) == 0x80)
        length--;
    if (length > 0 && (unsigned char)text[length - 1] >= 0xC0)
        length--;
    text[length] = '\0';
}

bool text_vformat(char *out, size_t size, const char *format, va_list arguments)
{
    int length = vsnprintf(out, size, format, arguments);
    if (length >= 0 && (size_t)length < size)
        return true;
    end_at_whole_character(out, length < 0 ? 0 : size - 1);
    return false;
}

bool text_format(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool whole = text_vformat(out, size, format, arguments);
    va_end(arguments);
    return whole;
}

bool text_copy(char *out, size_t size, const char *text)
{
    /* This avoids printf, which needs more stack than a wrapped call may take. */
    const size_t length = strnlen(text, size);
    memmove(out, text, length < size ? length + 1 : size);
    if (length == size)
        end_at_whole_character(out, size - 1);
    return length < size;
}

bool text_join(char *list, size_t size, const char *separator, const char *format, ...)
{
    size_t used = strlen(list);
    if (used > 0 && !text_copy(list + used, size - used, separator))
        return false;
    used = strlen(list);
    va_list arguments;
    va_start(arguments, format);
    bool whole = text_vformat(list + used, size - used, format, arguments);
    va_end(arguments);
    return whole;
}

char *text_trim(char *text)
{
    text += strspn(text, white_space);
    size_t length = strlen(text);
    while (length > 0 && strchr(white_space, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

bool text_is_printable_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return *text == '\0';
}

bool text_is_blank(const char *text)
{
    return !text || text[strspn(text, white_space)] == '\0';
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncasecmp(text, prefix, length) == 0 ? text + length : NULL;
}

double text_to_double(const char *text, char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

const char *path_last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
