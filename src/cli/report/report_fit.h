/* What a report says of the fit: why some figures are unresolved, and what the others rest on. */
#ifndef CLI_REPORT_REPORT_FIT_H
#define CLI_REPORT_REPORT_FIT_H

#include "analysis/run/result.h"
#include "cli/shared/json.h"
#include "cli/shared/page.h"

/* After a table. `names` lists its unresolved rows, and may be empty. */
void explain_unresolved(struct page *page, const struct result *result, enum subject subject, const char *names);

/* For the whole run, among what its figures cover. */
void show_fit_cautions(struct page *page, const struct result *result);

void set_fit_notes(json_t *report, const struct result *result);

#endif
