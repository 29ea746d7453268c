/* The formats that `pm-mpi export` writes, and the scan of a table that they share. Every function here returns an exit
 * status, and prints the cause of a failure. */
#ifndef CLI_EXPORT_EXPORT_H
#define CLI_EXPORT_EXPORT_H

#include "analysis/run/result.h"

#include <stdio.h>

struct export_request {
    const struct result *result;
    const char *table; /* the name of the table to write as CSV */
};

/* Callbacks for output_write. `request` is a struct export_request. */
int export_csv(FILE *out, const void *request);
int export_epeec(FILE *out, const void *request);
int export_folded(FILE *out, const void *request);
int export_perfetto(FILE *out, const void *request);
int export_pm3(FILE *out, const void *request);
int export_pm6(FILE *out, const void *request);

/* An OTF2 archive is several files, so this takes a path: NAME.otf2, or a new folder. Fails if built without OTF2. */
int export_otf2(const char *path, const struct export_request *request);

/* Calls `take` for each row that was written to the table, and shows the progress. Stops early if `out`, which may be
 * NULL, has a write error; the caller reports that. A damaged table is a failure only in a complete run. */
int export_rows(const struct result *result, const struct table *table, FILE *out,
                void (*take)(const void *row, void *context), void *context);

#endif
