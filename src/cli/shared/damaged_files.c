#include "cli/shared/damaged_files.h"

#include "cli/shared/command.h"
#include "cli/shared/output.h"
#include "common/base/text.h"
#include "common/store/result_reader.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It carries the paths of the damaged files to the next start, each between line ends. */
#define VARIABLE "PMMPI_DAMAGED_FILES"

static char assignment[64 << 10], handler_stack[64 << 10];
static char **arguments, **environment;

static void start_again(int number)
{
    const char *path = result_reader_path_in_use();
    const size_t used = strlen(assignment), length = path ? strlen(path) : 0;
    output_remove_unfinished();
    if (path && used + length + 2 < sizeof assignment) {
        memcpy(assignment + used, path, length + 1);
        memcpy(assignment + used + length, "\n", 2);
        execve("/proc/self/exe", arguments, environment);
    }
    (void)raise(number);
}

void damaged_files_survive(char **argv)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    size_t count = 0, words = 0;
    text_format(assignment, sizeof assignment, VARIABLE "=%s", getenv(VARIABLE) ? getenv(VARIABLE) : "\n");
    unsetenv(VARIABLE);
    result_reader_refuse(assignment + strlen(VARIABLE "="));
    while (environ[count])
        count++;
    environment = memcpy(allocate(count + 2, sizeof *environment), environ, count * sizeof *environment);
    environment[count] = assignment;
    /* Parsing reorders the words and cuts some up. */
    while (argv[words])
        words++;
    arguments = allocate(words + 1, sizeof *arguments);
    for (size_t i = 0; i < words; i++)
        arguments[i] = duplicate(argv[i]);
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(
            crashes[i],
            &(struct sigaction){.sa_handler = start_again, .sa_flags = SA_ONSTACK | SA_NODEFER | (int)SA_RESETHAND},
            NULL);
}
