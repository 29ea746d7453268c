/* Which program a command runs, and whether PM_MPI_EXCLUDE names it. Each list of words ends with NULL. */
#ifndef COMMON_SETTINGS_PROGRAM_NAME_H
#define COMMON_SETTINGS_PROGRAM_NAME_H

#include <stdbool.h>
#include <stddef.h>

enum { COMMAND_LINE_SIZE = 4096 };

/* The start of a command line. */
struct command_line {
    char *words[COMMAND_LINE_SIZE / 2 + 1];
    char text[COMMAND_LINE_SIZE];
};

/* Reads this process's words. */
void command_line_read(struct command_line *line);

/* Splits a text at its spaces, for an old file that has kept nothing better. */
void command_line_split(struct command_line *line, const char *text);

/* The program's name without its folder. For Python or a shell, that is the name of its script or module, but never
 * code that was given with -c. It points into one of the words, or is "" if there are none. */
const char *program_name(char *const *words);

/* Whether a list of shell patterns matches the program's name, or the first word with or without its folder. */
bool program_matches(char *const *words, const char *patterns);

/* Whether PM_MPI_EXCLUDE names this process's program. That is decided at the first call. */
bool program_is_excluded(void);

#endif
