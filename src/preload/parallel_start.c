#include "preload/parallel_start.h"

#include "preload/wrapper.h"

static atomic_flag is_taken = ATOMIC_FLAG_INIT;
static _Atomic uint64_t number; /* odd while `latest` is open */
static _Atomic bool has_several_starters;
static struct parallel_start latest;

bool parallel_start_open(const struct call *call)
{
    if (atomic_flag_test_and_set(&is_taken))
        return false;
    if (latest.number > 0 && !pthread_equal(latest.thread, pthread_self()))
        has_several_starters = true;
    const struct frame_record *saved = (const struct frame_record *)((const char *)call + CALL_TO_FRAME_RECORD);
    latest = (struct parallel_start){
        .caller = call_caller(call, saved), .binding = call->binding, .number = number + 1, .thread = pthread_self()};
    atomic_store_explicit(&number, latest.number, memory_order_release);
    return true;
}

void parallel_start_close(void)
{
    atomic_store_explicit(&number, latest.number + 1, memory_order_release);
    atomic_flag_clear_explicit(&is_taken, memory_order_release);
}

bool parallel_start_is_still_open(const struct parallel_start *start)
{
    atomic_thread_fence(memory_order_acquire);
    return number == start->number;
}

bool parallel_start_get(struct parallel_start *start)
{
    const uint64_t before = number;
    *start = latest;
    start->number = before;
    return before % 2 == 1 && parallel_start_is_still_open(start) && !has_several_starters;
}
