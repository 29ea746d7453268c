#include "common/settings/batch.h"

#include "common/base/message.h"
#include "common/base/text.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

#define FIRST_SET(...) first_set((const char *const[]){__VA_ARGS__, NULL}, "")

/* Gives the user's name in /etc/passwd, or else their number. */
static void name_local_user(char *name, size_t size)
{
    char line[1024];
    struct passwd entry, *found = NULL;
    FILE *users = fopen("/etc/passwd", "re");
    while (users && fgetpwent_r(users, &entry, line, sizeof line, &found) == 0 && found->pw_uid != getuid())
        continue;
    if (found)
        text_copy(name, size, found->pw_name);
    else
        text_format(name, size, "%u", getuid());
    if (users)
        (void)fclose(users);
}

/* The user's name comes from the environment, because asking a directory server for it can hang. */
void batch_describe(struct batch_job *job)
{
    text_copy(job->user, sizeof job->user, FIRST_SET("SLURM_JOB_USER", "USER", "LOGNAME"));
    if (!job->user[0])
        name_local_user(job->user, sizeof job->user);
    text_copy(job->account, sizeof job->account, FIRST_SET("SLURM_JOB_ACCOUNT", "PBS_ACCOUNT", "LSB_PROJECT_NAME"));
    text_copy(job->partition, sizeof job->partition, FIRST_SET("SLURM_JOB_PARTITION", "PBS_QUEUE", "LSB_QUEUE"));
    text_copy(job->name, sizeof job->name, FIRST_SET("SLURM_JOB_NAME", "PBS_JOBNAME", "LSB_JOBNAME"));
    text_copy(job->cluster, sizeof job->cluster, FIRST_SET("SLURM_CLUSTER_NAME"));
    job->allocated_nodes =
        (int32_t)clamp_i64(strtoll(FIRST_SET("SLURM_JOB_NUM_NODES", "PBS_NUM_NODES"), NULL, 10), 0, INT32_MAX);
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

void batch_warn_of_placeholders(const char *pattern)
{
    char room[256];
    for (const char *sign = pattern; (sign = strchr(sign, '%')) && sign[1]; sign += 2) {
        if (!placeholder(sign[1], room, sizeof room) && isalnum((unsigned char)sign[1])) {
            message("%.2s in the path %.200s is kept as it is. A path may have %%j, %%J, %%s, %%a, %%A and %%%%.", sign,
                    pattern);
            return;
        }
    }
}

void batch_escape(const char *text, char *pattern, size_t size)
{
    size_t used = 0;
    for (; *text && used + 2 < size; pattern[used++] = *text++)
        if (*text == '%')
            pattern[used++] = '%';
    pattern[used] = '\0';
}
