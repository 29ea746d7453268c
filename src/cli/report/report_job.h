/* The report on several files that are the steps of one job, and the findings about job steps. */
#ifndef CLI_REPORT_REPORT_JOB_H
#define CLI_REPORT_REPORT_JOB_H

#include "analysis/job/job.h"
#include "cli/report/report.h"

/* Adds up the files and presents the report. Returns an exit status, and prints the cause of
 * a failure. There is no report unless every file can be read, since the total would be too low. */
int report_job(char *const *paths, size_t count, const struct report_options *options,
               struct presentation *presentation);

/* Adds the findings about a job whose steps have been summed. */
void findings_of_job(struct findings *findings, const struct job *job);

/* Adds a finding if the folder of `path` holds other steps of the run's job, under numbered names. */
void find_other_job_steps(struct findings *findings, const char *path, const struct run_attributes *run);

#endif
