/* A libFuzzer target: any user can write into an archive, and an entry that is accepted must be safe to add up. */
#include "common/archive/entry.h"
#include "common/archive/host_ranges.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

static void count_host(const char *host, void *count)
{
    if (strlen(host) >= HOST_SIZE)
        abort();
    ++*(int64_t *)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_HOSTS = 100 };
    static struct archive_entry entry;
    static char text[ENTRY_TEXT_SIZE];
    int64_t taken = 0;
    text_format(text, sizeof text, "%.*s", (int)size, data);
    const int64_t hosts = host_ranges_read(text, MOST_HOSTS, count_host, &taken);
    if (taken > MOST_HOSTS || (hosts >= 0 && hosts != taken))
        abort();
    if (entry_parse(&entry, text) || entry_problem(&entry))
        return 0;
    if (entry.nodes > MOST_ENTRY_NODES || !(entry.time_s >= 0) || isinf(entry.time_s) ||
        entry.energy_j[COMPONENT_TOTAL] < 0 || isinf(entry.energy_j[COMPONENT_TOTAL]))
        abort();
    return 0;
}
