/* A libFuzzer target: any file is read as a log of pm_mpi_lib, or refused with a cause. */
#include "analysis/run/log_lines.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct log_lines lines = {0};
    char problem[1024] = "";
    FILE *file = size > 0 ? fmemopen((void *)data, size, "r") : NULL;
    if (!file)
        return 0;
    if (log_lines_read(&lines, file, problem, sizeof problem) ? lines.count == 0 : !problem[0])
        abort();
    free(lines.list);
    (void)fclose(file);
    return 0;
}
