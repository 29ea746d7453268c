#include "preload/rank_marks.h"

#include "common/base/backoff.h"
#include "common/base/message.h"
#include "common/shm/count_sums.h"
#include "common/tables/counter_table.h"
#include "preload/rank_run.h"
#include "rank/own_cost.h"
#include "rank/rank_counters.h"
#include "rank/run_lock.h"

#define LONGEST_WAIT_FOR_ROOM SECOND

/* Marks may ask for one read of the fast meters in each TIME_PER_READ. Unused reads are saved up, to a limit. */
#define TIME_PER_READ (4 * MILLISECOND)
enum { MOST_SAVED_READS = 4, MARKS_PER_WAKE = RUN_MARKS / 8 };

static _Atomic bool has_barriers;
static _Atomic int64_t pcontrol_calls;

/* All that follows needs the lock. */
static run_lock lock;
static struct run_shm *marks_shm; /* NULL unless this rank makes its node's marks */
static struct call_timer timer;
static int64_t next_read, rows;
static struct count_sums *sums; /* NULL unless this rank counts */
static struct counter_table table;
static struct rank_counters counters;

static void add_counts(int64_t row)
{
    double values[MAX_COUNTERS];
    rank_counters_read(&counters, values);
    count_sums_add(sums, row, values, counters.width);
}

static void start_counting(const struct run_begun *begun, bool is_first)
{
    static struct events_added added;
    const char *reasons[MAX_COUNTERS];
    bool has_node_events = false;
    added = begun->events;
    counter_table_init(&table, &begun->settings.counters);
    rank_counters_init(&counters, &table.counted);
    for (size_t i = 0; i < counters.width; i++)
        has_node_events |= added.events[i].place == EVENT_OF_NODE;
    if (has_node_events && begun->makes_marks)
        rank_counters_probe(&counters, &added);
    rank_counters_add_events(&counters, &added, begun->makes_marks, reasons);
    if (is_first && added.problem[0])
        message("PAPI events are not counted: %s.", added.problem);
    for (size_t i = 0; is_first && !added.problem[0] && i < counters.width; i++)
        if (!rank_counters_has(&counters, i))
            message("the event %s can't be counted (%s), " UNCOUNTED_ADVICE, table.counted.columns[i].name, reasons[i]);
    rank_counters_start(&counters);
    add_counts(rows++);
}

void rank_marks_start(const struct run_begun *begun, struct run_shm *shm, bool is_first)
{
    if (!run_lock_take(&lock, LOCK_WHEN_FREE))
        return;
    marks_shm = begun->makes_marks ? shm : NULL;
    if ((sums = segment_attach(&begun->counts)))
        start_counting(begun, is_first);
    run_lock_release(&lock);
}

void rank_marks_stop(void)
{
    if (!run_lock_take(&lock, LOCK_WHEN_FREE))
        return;
    if (sums) {
        add_counts(CLOSING_COUNTS);
        rank_counters_close(&counters);
    }
    sums = NULL;
    marks_shm = NULL;
    run_lock_release(&lock);
}

void rank_marks_forget(void)
{
    lock = 0;
    has_barriers = false;
    sums = NULL;
    marks_shm = NULL;
}

void rank_marks_set_barriers(bool wanted)
{
    has_barriers = wanted;
}

/* Nodes' marks are matched by their order, so a node that has to drop a mark makes no more. */
static void log_mark(struct run_shm *shm, struct mark mark)
{
    const int64_t number = shm->marks_put;
    while (number - shm->marks_taken == RUN_MARKS) {
        if (clock_now() - mark.time > LONGEST_WAIT_FOR_ROOM) {
            marks_shm = NULL;
            message("a node's marks came faster than they could be written, so those after the first %lld are left "
                    "out. The total is right.",
                    (long long)number);
            return;
        }
        back_off(mark.time);
    }
    shm->marks[number % RUN_MARKS] = mark;
    shm->marks_put = number + 1;
    const bool asks_for_read = shm->wants_each_mark && mark.time >= next_read;
    if (asks_for_read)
        next_read = max_i64(next_read, mark.time - (MOST_SAVED_READS - 1) * TIME_PER_READ) + TIME_PER_READ;
    if (asks_for_read || number % MARKS_PER_WAKE == 0)
        sem_post(&shm->news);
}

void rank_marks_put(int64_t step, int substep, enum row_kind kind)
{
    if (has_barriers && kind == KIND_MARK)
        rank_run_barrier();
    if (!run_lock_take(&lock, LOCK_WHEN_FREE))
        return;
    if (sums) {
        const int64_t start = clock_now();
        add_counts(rows++);
        own_cost_add_since(start);
    }
    if (marks_shm) {
        call_timer_start(&timer);
        log_mark(marks_shm,
                 (struct mark){.time = clock_now(), .step = step, .substep = substep, .kind = (int32_t)kind});
        call_timer_stop(&timer);
    }
    run_lock_release(&lock);
}

void rank_marks_pcontrol(int level)
{
    rank_marks_put(++pcontrol_calls, level, KIND_MARK);
}
