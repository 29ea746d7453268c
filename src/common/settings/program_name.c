#include "common/settings/program_name.h"

#include "common/base/text.h"
#include "common/settings/site_file.h"
#include "common/settings/values.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void command_line_read(struct command_line *line)
{
    const int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd >= 0 ? read(fd, line->text, sizeof line->text - 1) : 0;
    size_t count = 0;
    line->text[length > 0 ? length : 0] = '\0';
    for (char *word = line->text; word < line->text + length && count + 1 < COUNT_OF(line->words);
         word += strlen(word) + 1)
        line->words[count++] = word;
    line->words[count] = NULL;
    if (fd >= 0)
        close(fd);
}

void command_line_split(struct command_line *line, const char *text)
{
    char *rest = line->text;
    text_copy(line->text, sizeof line->text, text);
    for (char **word = line->words; (*word = next_item(&rest, " "));)
        word++;
}

static bool is_named(const char *name, const char *stem)
{
    const char *rest = text_after(name, stem);
    return rest && !rest[strspn(rest, "0123456789.")];
}

/* These modules run the script or module that follows them. */
static bool is_runner(const char *module)
{
    return !strcmp(module, "mpi4py") || !strcmp(module, "mpi4py.run") || !strcmp(module, "mpi4py.futures") ||
           !strcmp(module, "cProfile");
}

static const char *next_word(char *const **word)
{
    return (*word)[1] ? *++*word : "";
}

/* `words` follow the interpreter. Returns NULL if there is no script or module. */
static const char *python_script(char *const *word)
{
    for (bool is_in_runner = false; *word; word++) {
        if (**word != '-')
            return path_last_name(*word);
        const char *letter = (*word)[1] == '-' ? NULL : strpbrk(*word, "cmWX");
        if (!strcmp(*word, "--check-hash-based-pycs") ||
            (is_in_runner && (!strcmp(*word, "-rc") || !strcmp(*word, "-o") || !strcmp(*word, "-s")))) {
            next_word(&word);
        } else if (!strcmp(*word, "-") || (letter && *letter == 'c')) {
            return NULL;
        } else if (letter) {
            const char *value = letter[1] ? letter + 1 : next_word(&word);
            if (*letter == 'm' && !is_runner(value))
                return path_last_name(value);
            is_in_runner |= *letter == 'm';
        }
    }
    return NULL;
}

static const char *shell_script(char *const *word)
{
    for (; *word; word++) {
        const bool is_long = (*word)[0] && (*word)[1] == '-';
        if (**word != '-' && **word != '+')
            return path_last_name(*word);
        if (!is_long && strpbrk(*word, "cs"))
            return NULL;
        if (!is_long && strpbrk(*word, "oO"))
            next_word(&word);
    }
    return NULL;
}

const char *program_name(char *const *words)
{
    const char *name = path_last_name(words[0] ? words[0] : ""), *script = NULL;
    if (is_named(name, "python") || is_named(name, "pypy"))
        script = python_script(words + 1);
    else if (is_named(name, "sh") || is_named(name, "bash") || is_named(name, "dash") || is_named(name, "zsh"))
        script = shell_script(words + 1);
    return text_is_blank(script) ? name : script;
}

bool program_matches(char *const *words, const char *patterns)
{
    char *copy = words[0] && !text_is_blank(patterns) ? strdup(patterns) : NULL, *rest = copy;
    bool matches = false;
    for (char *pattern; !matches && (pattern = next_item(&rest, ",;:\n"));) {
        pattern = unquote(pattern);
        const char *const names[] = {program_name(words), path_last_name(words[0]), words[0]};
        /* Spaces may be part of a name, or else they separate patterns. */
        for (const char *part = pattern; part; part = next_item(&pattern, " \t"))
            for (size_t i = 0; i < COUNT_OF(names); i++)
                matches |= fnmatch(part, names[i], 0) == 0;
    }
    free(copy);
    return matches;
}

static bool is_excluded;

static void decide_exclusion(void)
{
    static struct command_line line;
    const char *patterns = site_file_getenv("PM_MPI_EXCLUDE");
    if (text_is_blank(patterns))
        return;
    command_line_read(&line);
    is_excluded = program_matches(line.words, patterns);
}

bool program_is_excluded(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, decide_exclusion);
    return is_excluded;
}
