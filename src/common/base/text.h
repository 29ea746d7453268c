/* Strings in buffers of fixed size, and other small operations on text. */
#ifndef COMMON_BASE_TEXT_H
#define COMMON_BASE_TEXT_H

#include "common/base/common.h"

#include <stdarg.h>
#include <stdbool.h>

/* These write at most `size` bytes, which must be 1 or more, and always end the text with a null. They return false if
 * the text was cut to fit. A cut never splits a UTF-8 character. */
bool text_vformat(char *out, size_t size, const char *format, va_list arguments);
bool text_format(char *out, size_t size, const char *format, ...) PRINTF_LIKE(3);
bool text_copy(char *out, size_t size, const char *text);

/* Appends an item to a list, after the separator unless the list is empty. Returns false if the list was cut. */
bool text_join(char *list, size_t size, const char *separator, const char *format, ...) PRINTF_LIKE(4);

/* Removes white space from both ends, in place, and returns the new start. */
char *text_trim(char *text);

/* Whether the text is NULL, empty or all white space. */
bool text_is_blank(const char *text);

/* Whether every character is from the space to the tilde. */
bool text_is_printable_ascii(const char *text);

/* Returns what follows the prefix, which matches in any letter case, or NULL if the text starts otherwise. */
const char *text_after(const char *text, const char *prefix);

/* What follows the path's last slash, or the whole path if it has none. */
const char *path_last_name(const char *path);

/* Hashes the text. `key` is a seed, or an earlier hash to continue from. The result is the same on every node. */
static inline uint64_t text_hash(uint64_t key, const char *text)
{
    for (; *text; text++)
        key = (key ^ (unsigned char)*text) * UINT64_C(0x100000001B3);
    return (key ^ key >> 29) * UINT64_C(0xBF58476D1CE4E5B9);
}

/* strtod with a decimal point, whatever the application's locale. */
double text_to_double(const char *text, char **end);

#endif
