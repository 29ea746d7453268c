/* Reads each of a node's marks off its meter as soon as the meter has caught up with it, and holds the results until
 * the other nodes are ready for them. */
#ifndef AGENT_RESOLVER_H
#define AGENT_RESOLVER_H

#include "shm/mark_log.h"
#include "tables/schema.h"

enum { RESOLVER_ROWS = 8192 };

/* A node's share of a row, and the sum of shares. */
struct share {
    struct measures measures;
    double cores_j;
};

static inline struct share share_held(const double *energy_j, double cores_j, uint32_t flags)
{
    return (struct share){{{energy_j[0], energy_j[1], energy_j[2], energy_j[3]}, {NAN, NAN, NAN, NAN}, 0, flags},
                          cores_j};
}

/* MPI may run this inside the application's own calls, so it raises no floating-point exception. */
static inline void share_add(struct share *sum, const struct share *more)
{
    const struct measures *from = &more->measures;
    struct measures *to = &sum->measures;
    sum->cores_j = add_measured(sum->cores_j, more->cores_j);
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        to->energy_j[figure] = add_measured(to->energy_j[figure], from->energy_j[figure]);
        to->power_w[figure] = (float)add_measured(to->power_w[figure], from->power_w[figure]);
    }
    to->nodes_reporting += from->nodes_reporting;
    to->flags |= from->flags;
}

struct resolver {
    struct meter *meter;
    uint64_t *log;
    int64_t begin;
    struct mark_cursor cursor; /* marks behind it are resolved, or given up */
    struct span span;
    uint32_t flags; /* since the last resolved mark */

    struct share *rows;           /* rows [first, first + count), at their number modulo RESOLVER_ROWS */
    struct node_record *own_rows; /* the same; NULL unless they are kept */
    int64_t first, count;
    struct share last_taken;
    uint32_t held_flags; /* of every row that was held */
};

bool resolver_create(struct resolver *resolver, struct meter *meter, uint64_t *log, bool own_rows);
void resolver_destroy(struct resolver *resolver);

/* Resolves marks before a time, up to mark number `end`, while there is room. */
void resolver_advance(struct resolver *resolver, int64_t end, int64_t horizon);

/* Frees the log up to mark number `end`. The rows of marks not yet resolved will lack this node's energy. */
void resolver_give_up(struct resolver *resolver, int64_t end);

/* Hands over the next rows. A row that was given up, or that the node never marked, holds the energy before it. */
void resolver_take(struct resolver *resolver, int64_t count, struct share *rows, struct node_record *own_rows);

/* The row of one last mark, after all that are taken. */
void resolver_last(struct resolver *resolver, struct mark mark, struct share *row, struct node_record *own_row);

#endif
