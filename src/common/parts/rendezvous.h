/* A rendezvous file is how a launched job's nodes find each other. Its name comes from the run's key, which a
 * later job can have too. So the rendezvous file holds a random number, and parts go only into the folder of that
 * number. Every call that names a place may wait for the disk. */
#ifndef COMMON_PARTS_RENDEZVOUS_H
#define COMMON_PARTS_RENDEZVOUS_H

#include "common/parts/part_folder.h"
#include "common/settings/settings.h"

struct rendezvous {
    char version[WORD_SIZE];
    uint64_t number;         /* 0 if there is no rendezvous file */
    bool is_from_first_node; /* otherwise a node that found no rendezvous file wrote this one, which yields to the first
                                node's */
    struct settings settings; /* `output` is an absolute path */
    /* Set once a node has left an unfinished result file for another node to replace: its path, and its identity. */
    char file_path[PATH_MAX];
    uint64_t file_inode;
    int64_t file_size;
};

/* Finds the "places", or folders, in which a job's nodes may meet: the folder of `output`, the working folder, and the
 * folder that the job was submitted from, as far as they exist and differ. */
void rendezvous_find_places(const char *output, struct part_folders *places);

/* Reads the run's rendezvous file in a place. Returns false if there is none, if another version of pm_mpi wrote it, or
 * if its owner is neither this user nor the owner of the place. */
bool rendezvous_read(const char *place, uint64_t run_key, struct rendezvous *rendezvous);

/* Writes a rendezvous file, and returns whether it was written. An existing rendezvous file is overwritten only if
 * `replaces` is set, which is for the first node's rendezvous file and for updates. */
bool rendezvous_write(const char *place, uint64_t run_key, const struct rendezvous *rendezvous, bool replaces);

/* Removes the run's rendezvous file, unless it has been replaced by a rendezvous file with another number. */
void rendezvous_remove(const char *place, uint64_t run_key, uint64_t number);

/* Writes the path of the rendezvous file's folder of parts in a place to `folder`, which has PATH_MAX bytes, and
 * returns it. */
const char *rendezvous_folder(char *folder, const char *place, const struct rendezvous *rendezvous);

#endif
