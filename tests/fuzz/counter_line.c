/* A libFuzzer target: a line that parses must mean the same when it is written out again. */
#include "common/base/sysfs.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), again[96];
    struct counter_line line, reread;
    if (text && counter_line_parse(text, &line)) {
        text_format(again, sizeof again, "%" PRIu64 " J %" PRId64 " us", line.value, line.stamp / 1000);
        if (line.stamp < 0 || line.value != strtoull(text, NULL, 10) || !counter_line_parse(again, &reread) ||
            reread.value != line.value || reread.stamp != line.stamp)
            abort();
    }
    free(text);
    return 0;
}
