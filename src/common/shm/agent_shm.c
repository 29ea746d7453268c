#include "common/shm/agent_shm.h"

/* There are two slots so that a monitor that stops in the middle of a release does not hold up the agent. */
void agent_shm_release(struct agent_shm *shm, const struct mark_cursor *cursor)
{
    const uint64_t number = shm->release_number + 1;
    struct shared_cursor *slot = &shm->releases[number % 2];
    slot->word = cursor->word;
    slot->count = cursor->count;
    slot->time = cursor->mark.time;
    slot->step = cursor->mark.step;
    shm->release_number = number;
}

struct mark_cursor agent_shm_released(struct agent_shm *shm)
{
    for (;;) {
        const uint64_t number = shm->release_number;
        const struct shared_cursor *slot = &shm->releases[number % 2];
        const struct mark_cursor cursor = {
            .word = slot->word, .count = slot->count, .mark = {.time = slot->time, .step = slot->step}};
        if (shm->release_number == number)
            return cursor;
    }
}

bool second_log_read(const struct second_log *log, int64_t second, struct measures *measures)
{
    /* The oldest few entries are left out, because the agent may be overwriting them. */
    const bool is_kept = second >= log->count - SECONDS_KEPT + 16;
    if (is_kept)
        *measures = log->rows[second % SECONDS_KEPT];
    return is_kept;
}
