/* What the batch system and the launcher tell a process about its job. Unknown values are empty strings. */
#ifndef COMMON_SETTINGS_BATCH_H
#define COMMON_SETTINGS_BATCH_H

#include <stdbool.h>
#include <stddef.h>

const char *batch_job_id(void);

/* True in the job's first process, and in one that no launcher started. For use when MPI is not running. */
bool batch_is_first_process(void);

/* Replaces %j, %J, %s, %a, %A and %% in a path. An unknown id becomes 0. False if the result does not fit. */
bool batch_expand(const char *pattern, char *path, size_t size);

#endif
