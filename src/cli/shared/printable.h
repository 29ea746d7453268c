/* Text from a file, made safe to show. */
#ifndef CLI_SHARED_PRINTABLE_H
#define CLI_SHARED_PRINTABLE_H

#include <stddef.h>

/* Replaces control characters, and bytes that are not UTF-8, with '?'. Returns its width on a terminal. */
size_t make_printable(char *text);

struct printable {
    char text[1024];
};

/* A copy made so, which lives to the end of the expression. */
struct printable printable(const char *text);

#endif
