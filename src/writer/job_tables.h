/* Puts a round of the nodes' tables together into the file's tables, and queues those for the disk. For one thread.
 * The calls take the write queue's lock themselves. */
#ifndef WRITER_JOB_TABLES_H
#define WRITER_JOB_TABLES_H

#include "common/base/buffer.h"
#include "common/protocol/messages.h"
#include "common/tables/table_sums.h"

struct job_tables {
    int nodes;
    bool has_functions;
    enum table_round round;
    int32_t *first_sensors;         /* each node's first row of /sensors */
    int32_t sensors;                /* so far in the round */
    bool is_restarted[TABLE_COUNT]; /* by table: this round has begun to replace its rows */
    struct table_sums sums;

    /* A checkpoint's nodes come in any order, so each node's rows are held here until the round ends. */
    struct held_lists {
        struct buffer of_table[TABLE_TIMELINE + 1];
    } * held;
};

/* False if out of memory; job_tables_destroy may be called even then. */
bool job_tables_init(struct job_tables *tables, int nodes, bool has_functions);
void job_tables_destroy(struct job_tables *tables);

/* ROUND_DETAILS must follow ROUND_FINAL, whose paths and sites it names. */
void job_tables_begin_round(struct job_tables *tables, enum table_round round);

/* Adds a piece to the round. Its rows are renumbered in place, although they are const, and need not outlast the
 * call. */
void job_tables_add(struct job_tables *tables, const struct piece *piece);

/* Queues the rows that were held or summed, and the run's attributes, for one write. */
void job_tables_end_round(struct job_tables *tables, const struct round_end *end);

#endif
