/* The folders in which a run's nodes leave their parts. A run has one in each place that its nodes may share (see
 * rendezvous.h). */
#ifndef COMMON_PARTS_PART_FOLDER_H
#define COMMON_PARTS_PART_FOLDER_H

#include "common/parts/part_format.h"

#include <limits.h>

#define PART_FOLDER_SUFFIX ".parts"

/* A folder's name starts with the result file's name, cut to fit PART_FOLDER_STEM bytes. */
enum { MAX_PART_FOLDERS = 4, PART_FOLDER_STEM = 200 };

struct part_folders {
    size_t count;
    char paths[MAX_PART_FOLDERS][PATH_MAX];
};

struct listed_part {
    const char *folder;
    char name[PART_NAME_SIZE]; /* without a suffix */
    bool is_done;
    int covered_ranks; /* as in struct part_facts, but read from the name */
};

/* Writes the name of this node's part to `name`, which has PART_NAME_SIZE bytes. Processes on one node get the same
 * name, except spawned workers, whose `covered_ranks` is 0. */
void part_name(char *name, int covered_ranks);

/* Writes FOLDER/NAME and the suffix to `path`, and returns it. `path` has PATH_MAX bytes, and is left empty if that is
 * too few. */
const char *part_path(char *path, const char *folder, const char *name, const char *suffix);

/* Calls `take` for each part in the folders. A part that is being moved or renamed may come twice. */
void part_folders_list(const struct part_folders *folders, void (*take)(const struct listed_part *part, void *context),
                       void *context);

/* Whether the folder is on a kind of file system that no other node can have mounted. */
bool part_folder_is_local(const char *folder);

/* The node that holds a folder's lock writes the result file. Locking does not wait: it returns false if another node
 * has the lock, or the folder is gone. The lock is a file, and so outlives a node that dies. */
bool part_folder_lock(const char *folder);
void part_folder_unlock(const char *folder);

/* Removes a folder with its parts and its lock, trying for about 0.2 s. `note_progress` is called after each file. */
void part_folder_remove(const char *folder, void (*note_progress)(void));

/* These convert between folders and lines of text, as the attribute `parts` has them. */
void part_folders_to_text(const struct part_folders *folders, char *text, size_t size);
void part_folders_from_text(struct part_folders *folders, const char *text);

#endif
