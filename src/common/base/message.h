/* Lines for the user, on stderr. */
#ifndef COMMON_BASE_MESSAGE_H
#define COMMON_BASE_MESSAGE_H

#include "common/base/common.h"

/* Writes "pm_mpi: ...\n" in one piece, so that it is not mixed with other ranks' output. */
void message(const char *format, ...) PRINTF_LIKE(1);

/* For a helper program, which has no stderr: from here on, the text of each message goes to the function. */
void message_redirect(void (*take)(const char *text));

#endif
