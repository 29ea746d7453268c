#include "shm/launch.h"

#include "base/text.h"
#include "shm/segment.h"

#include <inttypes.h>
#include <stdlib.h>

#define LAUNCH_VARIABLE "PMMPI_LAUNCH"

struct launch *launch_create(void)
{
    struct segment_address address;
    struct launch *launch = segment_create(sizeof *launch, &address);
    char value[64];
    text_format(value, sizeof value, "%d:%d:%d:%" PRIu64, (int)address.kind, address.creator, address.id,
                address.token);
    return launch && sem_init(&launch->news, true, 0) == 0 && setenv(LAUNCH_VARIABLE, value, 1) == 0 ? launch : NULL;
}

struct launch *launch_find(void)
{
    char *rest = getenv(LAUNCH_VARIABLE);
    if (!rest)
        return NULL;
    uint64_t fields[4] = {0};
    for (size_t i = 0; i < COUNT_OF(fields) && *rest; i++)
        fields[i] = strtoull(rest + (i > 0), &rest, 10);
    return segment_attach(&(struct segment_address){.kind = (unsigned)fields[0],
                                                    .creator = (int)fields[1],
                                                    .id = (int)fields[2],
                                                    .size = sizeof(struct launch),
                                                    .token = fields[3]});
}
