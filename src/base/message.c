#include "base/message.h"

#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

void message(const char *format, ...)
{
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(line, sizeof line, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "pm_mpi: %s\n", line);
}
