/* A claim is a small file by which a launched job's nodes find each other. Its name comes from the run's key, which a
 * later job can have too. So the claim holds a random number, and parts go only into the folder of that number. Every
 * call that names a place may wait for the disk. */
#ifndef COMMON_PARTS_JOB_CLAIM_H
#define COMMON_PARTS_JOB_CLAIM_H

#include "common/parts/part_folder.h"
#include "common/settings/settings.h"

struct job_claim {
    char version[WORD_SIZE];
    uint64_t number;         /* 0 if there is no claim */
    bool is_from_first_node; /* otherwise a node that found no claim wrote this one, which yields to the first node's */
    struct settings settings; /* `output` is an absolute path */
    /* Set once a node has left an unfinished result file for another node to replace: its path, and its identity. */
    char file_path[PATH_MAX];
    uint64_t file_inode;
    int64_t file_size;
};

/* Finds the "places", or folders, in which a job's nodes may meet: the folder of `output`, the working folder, and the
 * folder that the job was submitted from, as far as they exist and differ. */
void job_claim_find_places(const char *output, struct part_folders *places);

/* Reads the run's claim in a place. Returns false if there is none, if another version of pm_mpi wrote it, or if its
 * owner is neither this user nor the owner of the place. */
bool job_claim_read(const char *place, uint64_t run_key, struct job_claim *claim);

/* Writes a claim, and returns whether it was written. An existing claim is overwritten only if `replaces` is set, which
 * is for the first node's claim and for updates. */
bool job_claim_write(const char *place, uint64_t run_key, const struct job_claim *claim, bool replaces);

/* Removes the run's claim, unless it has been replaced by a claim with another number. */
void job_claim_remove(const char *place, uint64_t run_key, uint64_t number);

/* Writes the path of the claim's folder of parts in a place to `folder`, which has PATH_MAX bytes, and returns it. */
const char *job_claim_folder(char *folder, const char *place, const struct job_claim *claim);

#endif
