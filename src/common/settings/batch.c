#include "common/settings/batch.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

static const char *const job_ids[] = {"SLURM_JOB_ID", "SLURM_JOBID",       "PBS_JOBID", "LSB_JOBID",
                                      "FLUX_JOB_ID",  "FLUX_ENCLOSING_ID", NULL};
static const char *const step_ids[] = {"SLURM_STEP_ID", "SLURM_STEPID", "PALS_APID", "ALPS_APP_ID", NULL};
static const char *const array_ids[] = {"SLURM_ARRAY_JOB_ID", "PBS_ARRAY_ID", NULL};
static const char *const array_indexes[] = {"SLURM_ARRAY_TASK_ID", "PBS_ARRAY_INDEX", "PBS_ARRAYID",
                                            "LSB_JOBINDEX",        "FLUX_JOB_CC",     NULL};
static const char *const ranks[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",      "PMI_RANK",     "PALS_RANKID",
                                    "ALPS_APP_PE",          "FLUX_TASK_RANK", "SLURM_PROCID", NULL};

static const char *first_set(const char *const *names, const char *otherwise)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (!text_is_blank(value))
            return value;
    }
    return otherwise;
}

const char *batch_job_id(void)
{
    return first_set(job_ids, "");
}

bool batch_is_first_process(void)
{
    return strcmp(first_set(ranks, "0"), "0") == 0;
}

/* Returns the value of %LETTER, which may be built in `room`, or NULL if the letter has no meaning. */
static const char *placeholder(char letter, char *room, size_t size)
{
    const char *job = first_set(job_ids, "0");
    switch (letter) {
    case 'j':
        return job;
    case 'J':
        text_copy(room, size, job);
        if (first_set(step_ids, NULL))
            text_join(room, size, ".", "%s", first_set(step_ids, NULL));
        return room;
    case 's':
    case 'S':
        return first_set(step_ids, "0");
    case 'a':
        return first_set(array_indexes, "0");
    case 'A':
        return first_set(array_ids, job);
    case '%':
        return "%";
    default:
        return NULL;
    }
}

bool batch_expand(const char *pattern, char *path, size_t size)
{
    size_t used = 0;
    char room[256];
    while (*pattern) {
        const char *value = *pattern == '%' ? placeholder(pattern[1], room, sizeof room) : NULL;
        size_t length = value ? strlen(value) : 1;
        if (used + length >= size)
            return false;
        memcpy(path + used, value ? value : pattern, length);
        used += length;
        pattern += value ? 2 : 1;
    }
    path[used] = '\0';
    return true;
}
