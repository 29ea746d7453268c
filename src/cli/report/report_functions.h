/* The report's sections on sampled code: functions, their source lines and their callers. */
#ifndef CLI_REPORT_REPORT_FUNCTIONS_H
#define CLI_REPORT_REPORT_FUNCTIONS_H

#include "analysis/run/result.h"
#include "cli/shared/document.h"

/* Prints nothing if functions were not sampled. */
void print_functions(struct document *doc, const struct result *result);

#endif
