/* The formats that a run can be exported to. */
#ifndef CLI_EXPORT_EXPORT_H
#define CLI_EXPORT_EXPORT_H

#include "analysis/run/result.h"

#include <stdio.h>

struct export_job {
    const struct result *result;
    const char *table; /* for csv */
};

/* Each is given a struct export_job. It returns the command's exit status, having said why if it failed. */
int export_csv(FILE *out, const void *job);
int export_epeec(FILE *out, const void *job);
int export_perfetto(FILE *out, const void *job);
int export_pm3(FILE *out, const void *job);
int export_pm6(FILE *out, const void *job);

/* An archive is several files. */
int export_otf2(const char *path, const struct export_job *job);

/* Hands over each row that was written, shows the progress, and stops early if `out` has failed. `out` may be NULL.
 * Returns an exit status. */
int export_rows(const struct result *result, const struct table *table, FILE *out,
                void (*take)(const void *row, void *context), void *context);

#endif
