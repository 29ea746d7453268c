/* A libFuzzer target: any value of any variable leaves the settings within their bounds. */
#include "common/settings/settings.h"

#include "common/base/text.h"
#include "common/settings/batch.h"
#include "common/settings/node_list.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {
        "",      "OUTPUT=", "SOURCES=",          "SYNC=",           "INTERVAL=",        "MODEL=", "COUNTERS=",
        "TAGS=", "IDLE=",   "TIMELINE_SAMPLES=", "TIMELINE_NODES=", "TIMELINE_WINDOW=", "DELAY=", "WORK="};
    struct settings settings = {.sources.interval = SECOND, .timeline.until = 1};
    char assignment[2 * PATH_MAX], problem[1024] = "", path[64];
    if (size == 0)
        return 0;
    text_format(assignment, sizeof assignment, "PM_MPI_%s%.*s", names[data[0] % COUNT_OF(names)], (int)size - 1,
                data + 1);
    bool accepted = settings_apply(&settings, assignment, problem, sizeof problem);
    counter_list_keep_categories(&settings.counters, assignment + strcspn(assignment, "P"));
    node_list_has(settings.timeline.nodes, "nid007.cluster", 7);
    if (settings.timeline.from >= settings.timeline.until || accepted == (problem[0] != '\0') ||
        settings.sources.interval < MILLISECOND || !isfinite(settings.work.amount) ||
        (settings.work.amount > 0) != work_is_known(&settings.work) || settings.counters.count > MAX_COUNTERS ||
        !(settings.sources.model_idle_w >= 0 && settings.sources.model_idle_w <= settings.sources.model_peak_w) ||
        (batch_expand(settings.output, path, sizeof path) && strlen(path) >= sizeof path))
        abort();
    for (unsigned source = 0; source < SOURCE_COUNT; source++)
        if (settings.delays.of[source] < 0 || settings.delays.of[source] > LONGEST_DELAY ||
            (!accepted && settings.delays.given))
            abort();
    return 0;
}
