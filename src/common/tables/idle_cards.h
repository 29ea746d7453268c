/* Finds the GPUs that a run left idle. */
#ifndef COMMON_TABLES_IDLE_CARDS_H
#define COMMON_TABLES_IDLE_CARDS_H

#include "common/tables/schema.h"

/* Whether the row is a GPU's meter, and has an energy. */
bool sensor_is_card(const struct sensor_row *row);

struct idle_cards {
    size_t known, idle;             /* how many cards say how busy they were, and how many were busy for under 5% */
    double energy_j;                /* of the idle cards */
    const struct sensor_row *first; /* the first idle card, or NULL */
};

struct idle_cards idle_cards_find(const struct sensor_row *sensors, size_t sensor_count, const struct node_row *nodes,
                                  size_t node_count);

#endif
