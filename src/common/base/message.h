/* Lines for the user, on stderr. */
#ifndef COMMON_BASE_MESSAGE_H
#define COMMON_BASE_MESSAGE_H

#include "common/base/common.h"

/* Writes "pm_mpi: ...\n" in one write, so that the line is not mixed with other ranks' output. */
void message(const char *format, ...) PRINTF_LIKE(1);

/* For a helper, which has no stderr: passes the text of every later message to `take`, without prefix or newline. */
void message_redirect(void (*take)(const char *text));

#endif
