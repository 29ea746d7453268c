/* The folders in which a run's nodes leave their parts. A run has one in each place that its nodes may share. */
#ifndef COMMON_PARTS_PART_FOLDER_H
#define COMMON_PARTS_PART_FOLDER_H

#include "common/parts/part_format.h"

#include <limits.h>

#define PART_FOLDER_SUFFIX ".parts"

/* Of the result file's name, at most this much starts a folder's. */
enum { MAX_PART_FOLDERS = 4, PART_FOLDER_STEM = 200 };

struct part_folders {
    size_t count;
    char paths[MAX_PART_FOLDERS][PATH_MAX];
};

struct listed_part {
    const char *folder;
    char name[PART_NAME_SIZE];
    bool is_done;
    int covered_ranks; /* as its name says */
};

/* The name of this node's part. It is the same for all that a job starts on the node, but for spawned workers. */
void part_name(char *name, int covered_ranks);

/* Writes FOLDER/NAME and the suffix. `path` has PATH_MAX bytes, and is empty if that is too few. */
const char *part_path(char *path, const char *folder, const char *name, const char *suffix);

/* Calls back for each part. One that is being moved or renamed may come twice. */
void part_folders_list(const struct part_folders *folders, void (*take)(const struct listed_part *part, void *context),
                       void *context);

/* Whether it is on a kind of file system that no other node can have mounted. */
bool part_folder_is_local(const char *folder);

/* The node that holds a folder's lock writes the result file. False if another has it, or the folder is gone. */
bool part_folder_lock(const char *folder);
void part_folder_unlock(const char *folder);

/* With all that is in it. `tick` is called after each file. */
void part_folder_remove(const char *folder, void (*tick)(void));

/* The folders as lines of text, as the attribute `parts` has them, and back. */
void part_folders_to_text(const struct part_folders *folders, char *text, size_t size);
void part_folders_from_text(struct part_folders *folders, const char *text);

#endif
