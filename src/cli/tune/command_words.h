/* Makes a setting's command from the user's, in which {name} stands for a value. A list of words ends in NULL. No shell
 * ever sees a value. */
#ifndef CLI_TUNE_COMMAND_WORDS_H
#define CLI_TUNE_COMMAND_WORDS_H

#include "cli/tune/choices.h"

/* Makes a usage_error of a choice that the command lacks, or of a value that a shell in the command would read as code.
 */
void command_words_check(char *const *pattern, const struct choices *choices);

/* Returns a new list. A word that becomes empty is left out, and a command that starts with NAME=value gets `env` in
 * front. */
char **command_words_fill(char *const *pattern, const struct choices *choices, int setting);

/* Returns a new list with `pm_mpi run --` before each program that srun or mpirun starts. NULL if the command has
 * neither of those, or if no program is found. A command that has pm-mpi run already is copied as it is. */
char **command_words_measure_tasks(char *const *words, const char *pm_mpi);

/* Returns a new list of the words of one list, and then of another. */
char **command_words_join(const char *const *first, char *const *second);

void command_words_free(char **words);

/* The words as one line for a shell, which the caller frees. */
char *command_words_quote(char *const *words);

/* Whether the choice's name, or a word in which it stands, or the option before that, contains the text in any letter
 * case. */
bool command_words_mention(char *const *pattern, const struct choice *choice, const char *text);

#endif
