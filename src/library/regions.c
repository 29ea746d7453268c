#include "library/regions.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <pm_mpi_lib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Strands are never freed, so that a thread that is late for the close does no harm. */
static struct {
    _Atomic unsigned open_run; /* 0 if there is none */
    unsigned last_run;
    struct region_options options;
    int64_t begin;
    uint64_t identity; /* of the run, among those of any copy of this code */
    pthread_mutex_t lock;
    pthread_key_t thread_end;
    struct strand *strands;
    int strand_count;
    _Atomic bool offended[OFFENCE_COUNT];
    char offences[OFFENCE_COUNT][320];
} all = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct strand *own;

static int offend(enum offence offence, const char *name, const char *other)
{
    static const char *const texts[OFFENCE_COUNT] = {
        [OFFENCE_NO_NAME] = "has no name, and is ignored",
        [OFFENCE_LONG_NAME] = "is ignored: a name may have 127 characters, and a variant 31",
        [OFFENCE_ODD_NAME] = "is ignored: names and variants are in printable ASCII",
        [OFFENCE_TOO_MANY] = "is ignored, with those inside it: a node may have 1024 regions, nested in 4095 ways",
        [OFFENCE_TOO_DEEP] = "is ignored, with those inside it: regions nest 64 deep at most",
        [OFFENCE_CROSSED] = "ended before a region inside it, which was ended with it: ",
        [OFFENCE_NEVER_BEGUN] = "was ended by a thread that had not begun it",
        [OFFENCE_NEVER_ENDED] = "was still open at the close, and was ended there",
    };
    if (all.offended[offence] || atomic_exchange(&all.offended[offence], true))
        return PM_MPI_BAD_ARGUMENT;
    char *text = all.offences[offence];
    if (offence == OFFENCE_NO_NAME)
        text_format(text, sizeof all.offences[0], "a region %s", texts[offence]);
    else
        text_format(text, sizeof all.offences[0], "the region \"%.60s%s\" %s%s", name, strlen(name) > 60 ? "..." : "",
                    texts[offence], other);
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
    return PM_MPI_BAD_ARGUMENT;
}

static int check_text(const char *text, size_t size, const char *name)
{
    if (strnlen(text, size) == size)
        return offend(OFFENCE_LONG_NAME, name, "");
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            return offend(OFFENCE_ODD_NAME, name, "");
    return PM_MPI_OK;
}

static int check_name(const char *name)
{
    return !name || text_is_blank(name) ? offend(OFFENCE_NO_NAME, "", "") : check_text(name, REGION_NAME_SIZE, name);
}

/* Tells the node's ledger that the thread was in `left` until now, and is in `entered` from now. */
static inline void publish(struct strand *strand, int64_t now, unsigned left, unsigned entered)
{
    if (!strand->lane)
        return;
    if (now >> QUANTUM_BITS != strand->quantum) {
        strand->quantum = now >> QUANTUM_BITS;
        lane_put(strand->lane, now, left);
    }
    atomic_store_explicit(&strand->lane->current, entered, memory_order_release);
}

static inline void leave(struct strand *strand, int64_t now)
{
    const struct frame *frame = &strand->stack[strand->depth--];
    const unsigned parent = frame[-1].path;
    const int64_t time = max_i64(0, now - frame->begin);
    strand->times[frame->path].calls++;
    strand->times[frame->path].time += time;
    strand->times[parent].time_in_children += time;
    publish(strand, now, frame->path, parent);
    visits_add(&strand->visits, (struct visit){frame->begin, frame->begin + time, frame->path});
}

static void leave_all(struct strand *strand, int64_t now)
{
    if (strand->depth > 0)
        offend(OFFENCE_NEVER_ENDED, all.options.board->regions[strand->stack[1].region].name, "");
    while (strand->depth > 0)
        leave(strand, now);
    strand->ignored = 0;
}

static void at_thread_end(void *argument)
{
    struct strand *strand = argument;
    pthread_mutex_lock(&all.lock);
    if (strand->run == all.open_run)
        leave_all(strand, clock_now() - all.begin);
    strand->has_thread = false;
    own = NULL;
    pthread_mutex_unlock(&all.lock);
}

static struct strand *adopt_strand(void)
{
    struct strand **link = &all.strands;
    while (*link && (*link)->has_thread)
        link = &(*link)->next;
    if (!*link && all.strand_count == 0 && pthread_key_create(&all.thread_end, at_thread_end) != 0)
        return NULL;
    if (!*link && (*link = calloc(1, sizeof **link)))
        (*link)->number = all.strand_count++;
    if (*link) {
        (*link)->has_thread = true;
        pthread_setspecific(all.thread_end, *link);
    }
    return *link;
}

static void renew(struct strand *strand, unsigned run)
{
    struct visits *visits = &strand->visits;
    if (strand->run != 0)
        memset(visits->rates, 0, sizeof visits->rates);
    if (strand->times == strand->spare_times)
        memset(strand->spare_times, 0, sizeof strand->spare_times);
    free(visits->list);
    visits->list = calloc(all.options.visit_capacity + 1, sizeof *visits->list);
    visits->count = 0;
    visits->capacity = visits->list ? all.options.visit_capacity : 0;
    visits->from = all.options.visits_from;
    visits->until = all.options.visits_until;
    strand->lane = board_take_lane(all.options.board, all.options.node_rank);
    strand->times = strand->lane ? strand->lane->times : strand->spare_times;
    strand->quantum = -1;
    strand->depth = strand->ignored = 0;
    strand->run = run;
}

__attribute__((noinline)) static struct strand *join_run(void)
{
    const int error = errno;
    pthread_mutex_lock(&all.lock);
    const unsigned run = all.open_run;
    if (run && !own)
        own = adopt_strand();
    if (run && own && own->run != run)
        renew(own, run);
    pthread_mutex_unlock(&all.lock);
    errno = error;
    return run ? own : NULL;
}

static inline struct strand *own_strand(void)
{
    const unsigned run = atomic_load_explicit(&all.open_run, memory_order_acquire);
    struct strand *strand = own;
    if (run == 0)
        return NULL;
    return strand && strand->run == run ? strand : join_run();
}

/* The end of a region that is refused for its variant or for lack of room looks like any other, so it is counted. */
static int ignore(struct strand *strand, int status)
{
    strand->ignored++;
    return status;
}

static inline bool enter(struct strand *strand, unsigned region, const char *wrapped)
{
    const unsigned parent = strand->stack[strand->depth].path,
                   path = region ? board_path(all.options.board, parent, region) : 0;
    if (path == 0)
        return false;
    const int64_t now = clock_now() - all.begin;
    strand->stack[++strand->depth] = (struct frame){now, path, region, wrapped};
    publish(strand, now, parent, path);
    return true;
}

int regions_begin(const char *name, const char *variant)
{
    struct strand *strand = own_strand();
    if (!strand)
        return PM_MPI_NOT_INITIALISED;
    struct board *board = all.options.board;
    unsigned region = name ? board_find_region(board, region_key(name, variant)) : 0;
    if ((region == 0 && check_name(name) != PM_MPI_OK) || !name)
        return PM_MPI_BAD_ARGUMENT;
    if (strand->ignored > 0 || (region == 0 && check_text(variant, VARIANT_SIZE, name) != PM_MPI_OK))
        return ignore(strand, PM_MPI_BAD_ARGUMENT);
    if (strand->depth == MAX_DEPTH)
        return ignore(strand, offend(OFFENCE_TOO_DEEP, name, ""));
    if (region == 0)
        region = board_add_region(board, name, variant);
    return enter(strand, region, NULL) ? PM_MPI_OK : ignore(strand, offend(OFFENCE_TOO_MANY, name, ""));
}

bool regions_enter(const char *name, _Atomic uint64_t *known)
{
    struct strand *strand = own_strand();
    if (!strand || strand->ignored > 0 || strand->depth == MAX_DEPTH)
        return false;
    uint64_t region = atomic_load_explicit(known, memory_order_relaxed);
    if (region >> 16 != all.identity)
        *known = region = all.identity << 16 | board_add_region(all.options.board, name, "");
    return enter(strand, (uint16_t)region, name);
}

static const char *name_at(const struct strand *strand, unsigned depth)
{
    return all.options.board->regions[strand->stack[depth].region].name;
}

__attribute__((noinline)) static int end_out_of_turn(struct strand *strand, const char *name)
{
    if (check_name(name) != PM_MPI_OK || !name)
        return PM_MPI_BAD_ARGUMENT;
    if (strand->ignored > 0) {
        strand->ignored--;
        return PM_MPI_BAD_ARGUMENT;
    }
    unsigned depth = strand->depth;
    while (depth > 0 && strcmp(name, name_at(strand, depth)) != 0)
        depth--;
    /* After a crossing, the inner region's own end is the same mistake. */
    if (depth == 0)
        return all.offended[OFFENCE_CROSSED] ? PM_MPI_BAD_ARGUMENT : offend(OFFENCE_NEVER_BEGUN, name, "");
    offend(OFFENCE_CROSSED, name, name_at(strand, strand->depth));
    for (const int64_t now = clock_now() - all.begin; strand->depth >= depth;)
        leave(strand, now);
    return PM_MPI_BAD_ARGUMENT;
}

int regions_end(const char *name)
{
    struct strand *strand = own_strand();
    if (!strand)
        return PM_MPI_NOT_INITIALISED;
    if (!name || strand->ignored > 0 || strand->depth == 0 || strcmp(name, name_at(strand, strand->depth)) != 0)
        return end_out_of_turn(strand, name);
    leave(strand, clock_now() - all.begin);
    return PM_MPI_OK;
}

int64_t regions_leave(const char *name)
{
    struct strand *strand = own_strand();
    const int64_t now = clock_now();
    /* A callback may have left a region open, or the run may be a new one. */
    if (strand && strand->depth > 0 && strand->ignored == 0 && strand->stack[strand->depth].wrapped == name)
        leave(strand, now - all.begin);
    else if (strand)
        regions_end(name);
    return now;
}

/* A forked child has the parent's lanes, and must not write in them. */
static void leave_run_in_child(void)
{
    all.open_run = 0;
}

void regions_start(const struct region_options *options)
{
    if (all.last_run == 0)
        pthread_atfork(NULL, NULL, leave_run_in_child);
    pthread_mutex_lock(&all.lock);
    all.options = *options;
    all.begin = options->begin;
    all.identity = (uint64_t)clock_now() << 16 >> 16;
    for (int offence = 0; offence < OFFENCE_COUNT; offence++)
        all.offended[offence] = false;
    all.open_run = ++all.last_run;
    pthread_mutex_unlock(&all.lock);
}

bool regions_stop(int64_t time)
{
    pthread_mutex_lock(&all.lock);
    all.open_run = 0;
    for (struct strand *strand = all.strands; strand; strand = strand->next)
        if (strand->run == all.last_run)
            leave_all(strand, time);
    pthread_mutex_unlock(&all.lock);
    return regions_next_strand(NULL) != NULL;
}

const struct strand *regions_next_strand(const struct strand *strand)
{
    strand = strand ? strand->next : all.strands;
    while (strand && strand->run != all.last_run)
        strand = strand->next;
    return strand;
}

const char *regions_offence(enum offence offence)
{
    return all.offended[offence] ? all.offences[offence] : NULL;
}
