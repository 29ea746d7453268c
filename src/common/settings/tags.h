/* A run's tags, which are kept as "name=value,name=value". */
#ifndef COMMON_SETTINGS_TAGS_H
#define COMMON_SETTINGS_TAGS_H

#include <stdbool.h>

enum { TAGS_SIZE = 1024 };

/* Puts tags as a user typed them into the form that is kept. Commas, semicolons and line ends separate them, and so do
 * spaces before a further "name=". Quotes round a value or round everything are dropped. A name that comes again, in
 * any letter case, replaces its earlier value.
 *
 * Returns false, and leaves `tags` alone, if a tag lacks a name or a value, if a value has a comma, or if the result
 * does not fit. */
bool tags_parse(const char *text, char tags[static TAGS_SIZE]);

#endif
