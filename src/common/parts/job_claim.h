/* A small file by which a job's nodes find each other. Its name comes from the run's key, which a later job can have
 * too. So it holds a number of its own, and parts go only into the folder of that number. */
#ifndef COMMON_PARTS_JOB_CLAIM_H
#define COMMON_PARTS_JOB_CLAIM_H

#include "common/parts/part_folder.h"
#include "common/settings/settings.h"

struct job_claim {
    char version[WORD_SIZE];
    uint64_t number;          /* 0 if there is no claim */
    bool is_first_nodes;      /* otherwise it is by a node that found none, and gives way to the first node's */
    struct settings settings; /* its output is a whole path */
    /* Once a node has left an unfinished file for another to replace: where, and what tells it from any other. */
    char file_path[PATH_MAX];
    uint64_t file_inode;
    int64_t file_size;
};

/* Places where a job's nodes may meet: the output's folder, the working folder and the one that the job was submitted
 * from, as far as they exist and differ. */
void job_claim_find_places(const char *output, struct part_folders *places);

/* False if the place has none. */
bool job_claim_read(const char *place, uint64_t run_key, struct job_claim *claim);

/* Only the first node's claim, and a change to one, replaces what is there. Returns whether it was written. */
bool job_claim_write(const char *place, uint64_t run_key, const struct job_claim *claim, bool replaces);

/* Unless another claim has taken its place. */
void job_claim_remove(const char *place, uint64_t run_key, uint64_t number);

/* The claim's folder of parts in a place. `folder` has PATH_MAX bytes. */
const char *job_claim_folder(char *folder, const char *place, const struct job_claim *claim);

#endif
