#include "agent/share/visible_devices.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

enum { NO_DEVICE = -1, UNKNOWN_DEVICE = -2 };

static long find_device(const struct visible_devices *devices, const char *word, size_t length)
{
    char *end;
    const long number = strtol(word, &end, 10);
    if (end == word + length)
        return number >= 0 && (size_t)number < devices->count ? number : NO_DEVICE;
    for (size_t i = 0; i < devices->count; i++)
        if (strncasecmp(devices->list[i].uuid, word, length) == 0)
            return (long)i;
    /* Slurm writes this for a job with no GPU. */
    return text_after(word, "NoDevFiles") ? NO_DEVICE : UNKNOWN_DEVICE;
}

void visible_devices_select(struct visible_devices *devices, const char *value)
{
    struct visible_devices kept = {0};
    if (!value)
        return;
    for (size_t length; kept.count < MAX_VISIBLE_DEVICES; value += length) {
        value += strspn(value, SEPARATORS);
        length = strcspn(value, SEPARATORS);
        const long found = length > 0 ? find_device(devices, value, length) : NO_DEVICE;
        if (found == UNKNOWN_DEVICE)
            return;
        if (found == NO_DEVICE)
            break;
        kept.list[kept.count++] = devices->list[found];
    }
    *devices = kept;
}
