/* AMD's libroctx64, which neither Debian nor conda-forge has. It says which ranges it was given. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

static _Thread_local int depth;
static _Atomic uint64_t last_id;

int roctxRangePushA(const char *name)
{
    printf("tool push %s\n", name);
    return depth++;
}

int roctxRangePop(void)
{
    return depth > 0 ? --depth : -1;
}

uint64_t roctxRangeStartA(const char *name)
{
    printf("tool start %s\n", name);
    return ++last_id;
}

void roctxRangeStop(uint64_t id)
{
    printf("tool end %d\n", (int)id);
}
