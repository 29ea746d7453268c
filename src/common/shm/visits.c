#include "common/shm/visits.h"

void visits_thin(struct visits *visits)
{
    size_t most = 0, kept = 0;
    for (size_t i = 0; i < visits->count; i++)
        if (visits->rates[visits->list[i].path].kept > most)
            most = visits->rates[visits->list[i].path].kept;
    if (most < 2)
        return;

    enum { KEEP_ALL, KEEP_NEXT, DROP_NEXT };
    uint8_t actions[MAX_PATHS] = {KEEP_ALL};
    for (size_t i = 0; i < visits->count; i++) {
        const uint32_t path = visits->list[i].path;
        struct visit_rate *rate = &visits->rates[path];
        if (actions[path] == KEEP_ALL && 2 * rate->kept > most) {
            actions[path] = KEEP_NEXT;
            rate->mask = 2 * rate->mask + 1;
        }
        if (actions[path] == DROP_NEXT)
            rate->kept--;
        else
            visits->list[kept++] = visits->list[i];
        if (actions[path] != KEEP_ALL)
            actions[path] = actions[path] == KEEP_NEXT ? DROP_NEXT : KEEP_NEXT;
    }
    visits->count = kept;
}
