#include "common/base/message.h"

#include "common/base/text.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static void (*redirected_to)(const char *text);

void message_redirect(void (*take)(const char *text))
{
    redirected_to = take;
}

void message(const char *format, ...)
{
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(line, sizeof line, format, arguments);
    va_end(arguments);
    if (redirected_to)
        redirected_to(line);
    else
        dprintf(STDERR_FILENO, "pm_mpi: %s\n", line);
}
