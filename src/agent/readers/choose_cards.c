/* A node's cards are the union of what its readers see. Each card is known by its identity, and taken from one
 * reader. */
#include "agent/readers/reader_pool.h"

#include "common/base/text.h"

#include <string.h>

#define FOR_EACH_READER(reader, pool, id)                                                                              \
    for (struct remote_source * (reader) = (pool)->readers; (reader) < (pool)->readers + (pool)->count; (reader)++)    \
        if ((reader)->source.id == (id))

/* If `identity` is NULL, any card will do. */
static bool has_card(const struct remote_source *reader, const char *identity, bool with_energy)
{
    for (size_t i = 0; i < reader->found.count; i++) {
        const struct sensor *sensor = &reader->sensors[i];
        if ((!identity || strcmp(sensor->identity, identity) == 0) &&
            (!with_energy || (sensor->quantity == QUANTITY_ENERGY && !sensor->unreadable)))
            return true;
    }
    return false;
}

/* The first reader that can measure the card, or else the first that sees it. */
static const struct remote_source *owner_of(struct reader_pool *pool, enum source_id id, const char *identity)
{
    for (int with_energy = 1; with_energy >= 0; with_energy--)
        FOR_EACH_READER (reader, pool, id)
            if (has_card(reader, identity, with_energy))
                return reader;
    return NULL;
}

/* Gives the reader's cards numbers that no other card has. A reader that sees one card calls it 0, whichever it is. */
static void number_cards(struct remote_source *reader, bool *is_taken)
{
    int numbers[MAX_NODE_SENSORS] = {0}; /* by the reader's own number, plus 1 */
    for (size_t i = 0; i < reader->found.count; i++) {
        struct sensor *sensor = &reader->sensors[i];
        char old_name[SENSOR_NAME_SIZE];
        if (reader->is_unwanted[i] || !text_after(sensor->name, "gpu"))
            continue;
        if (numbers[sensor->index] == 0) {
            int number = sensor->index;
            while (is_taken[number] && number < MAX_NODE_SENSORS - 1)
                number++;
            is_taken[number] = true;
            numbers[sensor->index] = number + 1;
        }
        sensor->index = numbers[sensor->index] - 1;
        memcpy(old_name, sensor->name, sizeof old_name);
        text_format(sensor->name, sizeof sensor->name, "gpu%d%s", sensor->index,
                    old_name + strspn(old_name, "gpu0123456789"));
    }
}

static void choose_for_source(struct reader_pool *pool, enum source_id id)
{
    const struct remote_source *first = owner_of(pool, id, NULL);
    bool is_taken[MAX_NODE_SENSORS] = {false};
    FOR_EACH_READER (reader, pool, id) {
        for (size_t i = 0; i < reader->found.count; i++) {
            /* A card with no identity could be any of another reader's, and must not count twice. */
            const char *identity = reader->sensors[i].identity;
            reader->is_unwanted[i] = reader != (identity[0] ? owner_of(pool, id, identity) : first);
            if (reader != first && !identity[0]) {
                reader->found.absence_is_problem = true;
                text_format(reader->found.absence, NOTE_SIZE,
                            "%s can't tell its GPUs apart, so only those of one rank are counted",
                            source_kinds[id].name);
            }
        }
        /* One rank may have the second die of a card, and another rank the first. */
        if (first && reader->found.sees_only_unmetered_dies)
            reader->found.absence_is_problem = false;
        number_cards(reader, is_taken);
    }
}

void reader_pool_choose_cards(struct reader_pool *pool)
{
    for (enum source_id id = 0; id < SOURCE_COUNT; id++)
        choose_for_source(pool, id);
}
