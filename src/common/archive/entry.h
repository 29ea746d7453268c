/* An archive's entry: the summary of one run, and its form as lines of NAME=value. docs/file-format.md says what each
 * line means. An entry holds none of the run's arguments, environment or paths. */
#ifndef COMMON_ARCHIVE_ENTRY_H
#define COMMON_ARCHIVE_ENTRY_H

#include "common/tables/schema.h"

#define ENTRY_SUFFIX ".run"

enum { ENTRY_TEXT_SIZE = 8192, MOST_ENTRY_NODES = 200000 };

/* What is unknown is NaN, empty or 0. */
struct archive_entry {
    int64_t run_id;
    struct batch_job job;
    char job_id[128], program[256], scope[WORD_SIZE];
    int32_t nodes, ranks, complete, estimated;
    int32_t was_killed;  /* only if its end was seen. An entry that is not complete may also be of a running job */
    int32_t exit_status; /* or UNKNOWN_EXIT_STATUS */
    double start_unix_s, time_s, coverage;
    double energy_j[COMPONENT_COUNT];
    double cpus, busy_cpus, own_busy_cpus; /* means over the nodes */
    double wait_share, idle_gpu_energy_j;
    char hosts[3072]; /* see host_ranges.h */
};

/* The parts of a run that an entry sums up. */
struct entry_sources {
    const struct run_attributes *attributes;
    const struct node_row *nodes;
    const struct sensor_row *sensors;
    const struct rank_row *ranks;
    size_t node_count, sensor_count, rank_count;
};

/* Fills in an entry for a run that has not yet taken any time. */
void entry_describe(struct archive_entry *entry, const struct entry_sources *sources);

/* Takes the time and energy from the run's last row. */
void entry_set_totals(struct archive_entry *entry, const struct record *last);

void entry_format(const struct archive_entry *entry, char text[static ENTRY_TEXT_SIZE]);

/* Reads the text, which it cuts up, and skips names that it does not know. Returns NULL, or why the text is no entry.
 */
const char *entry_parse(struct archive_entry *entry, char *text);

/* Returns NULL, or why the entry can't be that of a real run. */
const char *entry_problem(const struct archive_entry *entry);

#endif
