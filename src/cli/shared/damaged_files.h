/* Some damage to a file makes HDF5 crash, which no check of ours can prevent. */
#ifndef CLI_SHARED_DAMAGED_FILES_H
#define CLI_SHARED_DAMAGED_FILES_H

/* From now on, a crash while a run's file is open starts the command again, and that file is then refused as damaged.
 * So the command names it, and goes on with its other files. `argv` is main's. */
void damaged_files_survive(char **argv);

#endif
