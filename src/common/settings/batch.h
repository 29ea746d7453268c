/* What the batch system and the launcher tell a process about its job. */
#ifndef COMMON_SETTINGS_BATCH_H
#define COMMON_SETTINGS_BATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What is unknown is empty, or 0. */
struct batch_job {
    char user[64], account[64], partition[64], name[128], cluster[64];
    int32_t allocated_nodes;
};

void batch_describe(struct batch_job *job);

/* Returns the batch job's id from the environment, or an empty string. */
const char *batch_job_id(void);

/* True in the job's first process, and in one that no launcher started. For use when MPI is not running. */
bool batch_is_first_process(void);

/* Copies `pattern` to `path`, replacing %j (job), %s or %S (job step), %J (job.step), %a (array index), %A (array job)
 * and %%. An unknown id becomes 0, but %J and %A fall back to the job's id. Returns false if the result does not
 * fit. */
bool batch_expand(const char *pattern, char *path, size_t size);

/* Gives a message if the pattern has what looks like a placeholder, and is none. */
void batch_warn_of_placeholders(const char *pattern);

/* Makes a pattern that expands to the text, by doubling each '%'. `pattern` has room for `size` bytes. */
void batch_escape(const char *text, char *pattern, size_t size);

#endif
