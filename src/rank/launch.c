#include "rank/launch.h"

#include "rank/node_monitor_link.h"

#include <stdlib.h>
#include <string.h>

/* The variable holds the struct's bytes, low half first, with each half as one of the letters from 'a' to 'p'. */
enum { FIRST_LETTER = 'a' };

void launch_publish(const struct launch *launch)
{
    const unsigned char *bytes = (const unsigned char *)launch;
    char letters[2 * sizeof *launch + 1] = "";
    for (size_t i = 0; i < 2 * sizeof *launch; i++)
        letters[i] = (char)(FIRST_LETTER + (bytes[i / 2] >> i % 2 * 4 & 0xF));
    setenv(LAUNCH_VARIABLE, letters, 1);
}

bool launch_find(struct launch *launch)
{
    const char *letters = getenv(LAUNCH_VARIABLE);
    unsigned char *bytes = memset(launch, 0, sizeof *launch);
    if (!letters || strlen(letters) != 2 * sizeof *launch)
        return false;
    for (size_t i = 0; i < 2 * sizeof *launch; i++)
        bytes[i / 2] |= (unsigned char)(((letters[i] - FIRST_LETTER) & 0xF) << i % 2 * 4);
    return true;
}

bool launch_take_over(const struct launch *launch, struct launch_shm *shm, uint64_t job_key, bool is_first)
{
    uint64_t owner = 0;
    if (shm && !atomic_compare_exchange_strong(&shm->owner, &owner, job_key) &&
        (owner != job_key || shm->owner_has_ended))
        return false;
    if (launch->membership.socket_key)
        node_monitor_cancel(&launch->membership, is_first);
    return true;
}
