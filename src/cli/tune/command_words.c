#include "cli/tune/command_words.h"

#include "cli/shared/command.h"
#include "common/base/executable.h"
#include "common/base/text.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"

#define SHELLS "@(sh|bash|dash|ksh|zsh|csh|tcsh|fish)"
#define LAUNCHERS "@(srun|mpirun|mpiexec|orterun|prterun|aprun)?(.*)"

/* The launchers' options whose values could be mistaken for a program, as with `-p test` or `--map-by node`. */
#define OPTIONS_WITH_A_WORD                                                                                            \
    "?(-)-@([ACDHJLMeiopqwx]|account|bind-to|chdir|comment|constraint|cpu-bind|distribution|?(task-)@(pro|epi)log|"    \
    "error|export|host?(s|file)|input|job-name|launch-agent|launcher?(-exec)|machinefile|map-by|mpi|nodelist|output|"  \
    "partition|qos|rank-by|reservation|wdir)"
#define OPTIONS_WITH_TWO_WORDS "?(-)-@(?(g|prte|pmix)mca|?(g)env)"

static bool matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

static size_t count_words(const char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

static bool starts_with_name(const char *text, const struct choice *choice)
{
    const char *rest = *text == '{' ? text_after(text + 1, choice->name) : NULL;
    return rest && *rest == '}';
}

static bool has_name(const char *word, const struct choice *choice)
{
    for (; *word; word++)
        if (starts_with_name(word, choice))
            return true;
    return false;
}

static bool is_plain(const char *text)
{
    return text[strspn(text, PLAIN_LETTERS)] == '\0';
}

/* The first word after a shell's options is its script, if one of those options is -c. */
static bool is_shell_script(char *const *pattern, size_t index)
{
    bool has_c = false;
    while (index > 0 && pattern[index - 1][0] == '-')
        has_c |= matches("-*([a-z])c*([a-z])", pattern[--index]);
    while (index > 0 && !matches(SHELLS, path_last_name(pattern[index - 1])))
        index--;
    return has_c && index > 0;
}

void command_words_check(char *const *pattern, const struct choices *choices)
{
    for (const struct choice *choice = choices->list; choice < choices->list + choices->count; choice++) {
        bool is_used = false;
        for (size_t i = 0; pattern[i]; i++) {
            if (!has_name(pattern[i], choice))
                continue;
            is_used = true;
            for (int value = 0; value < choice->count && is_shell_script(pattern, i); value++)
                if (!is_plain(choice->values[value]))
                    usage_error(&tune_command,
                                "the shell would read the value \"%s\" as code. Pass it as an argument, as in sh -c "
                                "'./app \"$1\"' sh {%s}",
                                choice->values[value], choice->name);
        }
        if (!is_used)
            usage_error(&tune_command, "the command has no {%s}. To set a variable, start the command with %s={%s}",
                        choice->name, choice->name, choice->name);
    }
}

static FILE *open_text(char **text, size_t *size)
{
    FILE *stream = open_memstream(text, size);
    if (!stream)
        exit(failure("out of memory"));
    return stream;
}

static void close_text(FILE *stream)
{
    if (fclose(stream) != 0)
        exit(failure("out of memory"));
}

static char *fill_word(const char *word, const struct choices *choices, int setting)
{
    char *filled = NULL;
    size_t size;
    FILE *out = open_text(&filled, &size);
    while (*word) {
        int choice = 0;
        while (choice < choices->count && !starts_with_name(word, &choices->list[choice]))
            choice++;
        if (choice == choices->count) {
            (void)fputc(*word++, out);
        } else {
            (void)fputs(choices_value(choices, setting, choice), out);
            word += strlen(choices->list[choice].name) + strlen("{}");
        }
    }
    close_text(out);
    return filled;
}

char **command_words_fill(char *const *pattern, const struct choices *choices, int setting)
{
    char **words = allocate(count_words((const char *const *)pattern) + 2, sizeof *words), **next = words;
    if (matches("[A-Za-z_]*([A-Za-z0-9_])=*", pattern[0]))
        *next++ = duplicate("env");
    for (; *pattern; pattern++) {
        char *word = fill_word(*pattern, choices, setting);
        if (*word || !**pattern)
            *next++ = word;
        else
            free(word);
    }
    return words;
}

char **command_words_join(const char *const *first, char *const *second)
{
    char **words = allocate(count_words(first) + count_words((const char *const *)second) + 1, sizeof *words),
         **next = words;
    while (*first)
        *next++ = duplicate(*first++);
    while (*second)
        *next++ = duplicate(*second++);
    return words;
}

char **command_words_measure_tasks(char *const *words, const char *pm_mpi)
{
    const size_t count = count_words((const char *const *)words);
    for (size_t i = 0; i + 1 < count; i++)
        if (strcmp(path_last_name(words[i]), "pm-mpi") == 0 && strcmp(words[i + 1], "run") == 0)
            return command_words_join((const char *const[]){NULL}, words);
    char **measured = allocate(4 * count + 1, sizeof *measured), path[PATH_MAX];
    enum { BEFORE_LAUNCHER, IN_OPTIONS, IN_PROGRAM } place = BEFORE_LAUNCHER;
    size_t used = 0;
    for (size_t i = 0, values_left = 0; i < count; measured[used++] = duplicate(words[i++])) {
        const char *word = words[i];
        if (values_left > 0) {
            values_left--;
        } else if (place != IN_OPTIONS) {
            /* A colon starts the options of another program of the same job. */
            if (place == BEFORE_LAUNCHER ? matches(LAUNCHERS, path_last_name(word)) : strcmp(word, ":") == 0)
                place = IN_OPTIONS;
        } else if (word[0] == '-') {
            values_left = matches(OPTIONS_WITH_TWO_WORDS, word) ? 2 : matches(OPTIONS_WITH_A_WORD, word);
        } else if (executable_find(word, path)) {
            measured[used++] = duplicate(pm_mpi);
            measured[used++] = duplicate("run");
            measured[used++] = duplicate("--");
            place = IN_PROGRAM;
        }
    }
    if (used > count)
        return measured;
    command_words_free(measured);
    return NULL;
}

void command_words_free(char **words)
{
    for (char **word = words; word && *word; word++)
        free(*word);
    free(words);
}

char *command_words_quote(char *const *words)
{
    char *line = NULL;
    size_t size;
    FILE *out = open_text(&line, &size);
    for (char *const *word = words; *word; word++) {
        const char *quote = **word && is_plain(*word) ? "" : "'";
        (void)fprintf(out, "%s%s", word > words ? " " : "", quote);
        for (const char *letter = *word; *letter; letter++)
            (void)fprintf(out, *letter == '\'' ? "'\\%c'" : "%c", *letter);
        (void)fputs(quote, out);
    }
    close_text(out);
    return line;
}

bool command_words_mention(char *const *pattern, const struct choice *choice, const char *text)
{
    for (size_t i = 0; pattern[i]; i++)
        if (has_name(pattern[i], choice) &&
            (strcasestr(pattern[i], text) ||
             (i > 0 && pattern[i - 1][0] == '-' && !strchr(pattern[i - 1], '=') && strcasestr(pattern[i - 1], text))))
            return true;
    return false;
}
