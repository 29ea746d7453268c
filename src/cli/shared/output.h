/* A file that the command writes. It has another name until it is whole, so that a failure leaves no half file. */
#ifndef CLI_SHARED_OUTPUT_H
#define CLI_SHARED_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* "-" is the standard output. `write` and this return an exit status, having said why if they failed. A run's file is
 * never overwritten. */
int output_write(const char *path, int (*write)(FILE *out, const void *context), const void *context);

/* With its parents. Returns an exit status. */
int output_make_folder(const char *path);

/* On a terminal, shows how far a task has got once it has taken a while. A share of 1 clears the line. */
void show_progress(const char *task, double share);

#endif
