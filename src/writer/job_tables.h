/* Puts a round of the nodes' tables together into the file's tables, and queues those for the disk. */
#ifndef WRITER_JOB_TABLES_H
#define WRITER_JOB_TABLES_H

#include "common/base/buffer.h"
#include "common/protocol/messages.h"
#include "common/tables/table_sums.h"

struct job_tables {
    int nodes;
    bool has_functions;
    enum table_round round;
    int32_t *first_sensors; /* each node's first row of /sensors */
    int32_t sensors;        /* so far in the round */
    bool is_restarted[TABLE_COUNT];
    struct table_sums sums;

    /* A checkpoint's nodes come in any order, so their lists are held until all are there. */
    struct held_lists {
        struct buffer of_table[TABLE_TIMELINE + 1];
    } * held;
};

/* False if out of memory. */
bool job_tables_init(struct job_tables *tables, int nodes, bool has_functions);
void job_tables_destroy(struct job_tables *tables);

void job_tables_begin_round(struct job_tables *tables, enum table_round round);

/* The rows are changed in place. */
void job_tables_add(struct job_tables *tables, const struct piece *piece);

void job_tables_end_round(struct job_tables *tables, const struct round_end *end);

#endif
