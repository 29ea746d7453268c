#include "common/settings/source_list.h"

#include <strings.h>

#define SOURCE_KIND(id, word, ...) [id] = {.name = #word, __VA_ARGS__},
const struct source_kind source_kinds[SOURCE_COUNT] = {FOR_ALL_SOURCES(SOURCE_KIND)};

unsigned source_bit(const char *name)
{
    for (unsigned source = 0; source < SOURCE_COUNT; source++)
        if (strcasecmp(name, source_kinds[source].name) == 0)
            return 1U << source;
    return 0;
}

bool source_is_wanted(const struct source_options *options, enum source_id source)
{
    return options->named & 1U << source || (options->automatic && !source_kinds[source].only_if_named);
}
