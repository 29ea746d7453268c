/* The report on several files, as the steps of one job. */
#ifndef CLI_REPORT_REPORT_JOB_H
#define CLI_REPORT_REPORT_JOB_H

#include "analysis/job/job.h"
#include "cli/report/report.h"

/* Returns an exit status. There is no report unless every file can be read, since its total would be too low. */
int report_job(char *const *paths, size_t count, const struct tariff *tariff, struct presentation *presentation);

void findings_of_job(struct findings *findings, const struct job *job);

/* Adds a finding if other steps of the run's job lie beside it, under numbered names. */
void find_other_steps(struct findings *findings, const char *path, const struct run_attributes *run);

#endif
