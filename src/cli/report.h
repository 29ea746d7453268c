/* The forms of a report on one run. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "analysis/result.h"
#include "cli/json.h"

/* Long lists are cut to their ends unless `all` is set. */
void report_text(const struct result *result, const char *path, bool all);

json_t *report_json(const struct result *result, const char *path);

#endif
