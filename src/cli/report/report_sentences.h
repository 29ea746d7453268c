/* A run or a job in one line, for --brief, and a run in one paragraph, for --methods. */
#ifndef CLI_REPORT_REPORT_SENTENCES_H
#define CLI_REPORT_REPORT_SENTENCES_H

#include "analysis/job/job.h"
#include "analysis/run/result.h"
#include "cli/shared/option_values.h"

/* Each prints one line of under 200 bytes, with no '|', which is the separator of sacct's fields. */
void print_brief_of_run(const struct result *result, const struct tariff *tariff);
void print_brief_of_job(const struct job *job, const struct tariff *tariff);

void print_methods(const struct result *result, const struct tariff *tariff);

#endif
