#include "shm/launch.h"

#include "base/text.h"
#include "shm/segment.h"

#include <inttypes.h>
#include <stdlib.h>

#define LAUNCH_VARIABLE "PMMPI_LAUNCH"

struct launch *launch_create(void)
{
    struct segment_address address;
    struct launch *launch = segment_create(sizeof *launch, NULL, &address);
    char value[64];
    text_format(value, sizeof value, "%d:%" PRIu64, address.id, address.token);
    return launch && sem_init(&launch->news, true, 0) == 0 && setenv(LAUNCH_VARIABLE, value, 1) == 0 ? launch : NULL;
}

struct launch *launch_find(void)
{
    char *rest = getenv(LAUNCH_VARIABLE);
    if (!rest)
        return NULL;
    struct segment_address address = {.id = (int)strtol(rest, &rest, 10)};
    address.token = *rest == ':' ? strtoull(rest + 1, NULL, 10) : 0;
    return segment_attach(sizeof(struct launch), NULL, &address);
}
