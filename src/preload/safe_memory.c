#include "preload/safe_memory.h"

#include "common/base/common.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096 };

bool safe_memory_is_readable(struct safe_memory *memory, uintptr_t address)
{
    const uintptr_t page = address / SMALLEST_PAGE * SMALLEST_PAGE;
    uintptr_t *known = &memory->pages[page / SMALLEST_PAGE % COUNT_OF(memory->pages)];
    if (page == 0)
        return false;
    /* This has the kernel compare a word of the page, and move no waiters. It fails with EFAULT if it can't read. */
    if (*known != page && (syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, known, 0) >= 0 || errno == EAGAIN))
        *known = page;
    return *known == page;
}

bool safe_memory_read(struct safe_memory *memory, uintptr_t address, void *copy, size_t size)
{
    if (!safe_memory_is_readable(memory, address) || !safe_memory_is_readable(memory, address + size - 1))
        return false;
    memcpy(copy, (const void *)address, size); // NOLINT(performance-no-int-to-ptr)
    return true;
}
