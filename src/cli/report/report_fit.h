/* What a report says of the fit: why some phases are unresolved, and what the fitted energies assume. */
#ifndef CLI_REPORT_REPORT_FIT_H
#define CLI_REPORT_REPORT_FIT_H

#include "analysis/run/result.h"
#include "cli/shared/document.h"
#include "cli/shared/json.h"

/* Prints a caution to follow a table of phases. `names` lists the unresolved phases; if it is empty, nothing is
 * printed. */
void explain_unresolved(struct document *doc, const struct result *result, enum subject subject, const char *names);

/* Prints the cautions that apply to the whole run: it is short for its meter, the meter's delay is unknown or in doubt,
 * or a model fits badly. */
void print_fit_cautions(struct document *doc, const struct result *result);

/* Sets "meter_delay_s", "meter_delay" and "badly_fitted". */
void json_set_fit_notes(json_t *report, const struct result *result);

#endif
