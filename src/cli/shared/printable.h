/* Makes text from a file or from the user safe to show on a terminal. */
#ifndef CLI_SHARED_PRINTABLE_H
#define CLI_SHARED_PRINTABLE_H

#include <stddef.h>

/* Replaces unprintable characters, and bytes that are not UTF-8, with '?' in place. Returns the text's width in
 * terminal columns. */
size_t make_printable(char *text);

struct printable {
    char text[1024];
};

/* A printable copy, cut to fit. `printable(x).text` lives to the end of the expression. */
struct printable printable(const char *text);

#endif
