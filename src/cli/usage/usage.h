/* The result of `pm-mpi usage`, and its output as a document, as JSON or as CSV. */
#ifndef CLI_USAGE_USAGE_H
#define CLI_USAGE_USAGE_H

#include "analysis/usage/ledger.h"
#include "cli/shared/option_values.h"
#include "cli/shared/presentation.h"

struct usage {
    struct ledger ledger;
    char by[128]; /* what the groups are, such as "account/user" */
    struct tariff tariff;
    size_t skipped_files;
    uint32_t *groups;        /* the numbers of the ledger's groups, most energy first */
    uint32_t *wasteful_jobs; /* the numbers of the jobs to list, most waste first */
    size_t wasteful_count;
};

/* The functions of a struct renderer whose data is a struct usage. */
void usage_print(struct document *doc, const void *data);
json_t *usage_json(const void *data);

/* Writes a row for each group of a struct usage, as output_write wants. */
int usage_csv(FILE *out, const void *data);

#endif
