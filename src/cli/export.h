/* The formats that a run can be exported to. */
#ifndef CLI_EXPORT_H
#define CLI_EXPORT_H

#include "analysis/result.h"

#include <stdio.h>

/* Each returns the command's exit status, having said why if it failed. */
int export_epeec(const struct result *result, FILE *out);

#endif
