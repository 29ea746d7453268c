#include "common/tables/idle_cards.h"

#include <string.h>

#define IDLE_GPU_PERCENT 5.0

static bool is_busy_gauge(const struct sensor_row *row)
{
    return strcmp(row->method, gauge_name(QUANTITY_BUSY)) == 0;
}

bool sensor_is_card(const struct sensor_row *row)
{
    return component_of_domain(row->domain) == COMPONENT_GPU && !isnan(row->energy_j);
}

/* The mean utilisation of a card's busiest die, or NaN. A card's gauges follow it in /sensors. */
static double busy_percent(const struct sensor_row *card, const struct sensor_row *end)
{
    double percent = NAN;
    for (const struct sensor_row *row = card + 1;
         row < end && row->node == card->node && !strcmp(row->source, card->source) && !sensor_is_card(row); row++)
        percent = is_busy_gauge(row) ? fmax(percent, row->mean_reported) : percent;
    return percent;
}

struct idle_cards idle_cards_find(const struct sensor_row *sensors, size_t sensor_count, const struct node_row *nodes,
                                  size_t node_count)
{
    struct idle_cards cards = {0};
    for (size_t i = 0; i < sensor_count; i++) {
        const struct sensor_row *card = &sensors[i];
        const double percent = sensor_is_card(card) ? busy_percent(card, sensors + sensor_count) : NAN;
        cards.known += isnan(percent) ? 0 : 1;
        /* An APU's energy includes its CPU's, and a second host's cards are the first host's. */
        if (!(percent < IDLE_GPU_PERCENT) || (size_t)card->node >= node_count || strstr(card->note, "APU") ||
            isnan(nodes[card->node].energy_j[COMPONENT_GPU]))
            continue;
        cards.first = cards.first ? cards.first : card;
        cards.idle++;
        cards.energy_j += card->energy_j;
    }
    return cards;
}
