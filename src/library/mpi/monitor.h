/* What a monitor rank does with marks: logs them, has them resolved and reduced, and on rank 0 writes the rows. */
#ifndef LIBRARY_MPI_MONITOR_H
#define LIBRARY_MPI_MONITOR_H

#include "library/mpi/topology.h"
#include "library/output/record_writer.h"
#include "shm/phase_log.h"

struct monitor {
    /* All that a mark touches. */
    uint64_t *log;
    struct mark_cursor end;
    int64_t next_service;
    uint64_t full_at; /* the word */
    struct phase_log phases;

    const struct topology *topology;
    struct meter *meter;
    struct resolver resolver;
    struct batch_reduce batch_reduce;
    int64_t next_meter_note;
    int64_t done_before, last_done; /* rows that were reduced, and about when the last were */
    int64_t precise_reads;          /* that may still be asked for */
    int64_t given_up_to;            /* the mark */

    bool closing;
    int64_t rows_before_close;
    struct record_writer record_writer; /* at work on rank 0 only */
};

/* False if out of memory; it must be destroyed all the same.  */
bool monitor_create(struct monitor *monitor, const struct topology *topology, struct meter *meter, bool per_node,
                    const struct counter_table *counters);
void monitor_destroy(struct monitor *monitor);

void monitor_begin(struct monitor *monitor, struct writer *writer, struct lane *phases, int64_t time);

/* True if monitor_service must follow. Nearly always false when marks are frequent. */
static inline bool monitor_log(struct monitor *monitor, struct mark mark)
{
    mark_log_put(monitor->log, &monitor->end, mark);
    phase_log_mark(&monitor->phases, &monitor->end.mark);
    return mark.time >= monitor->next_service || monitor->end.word >= monitor->full_at;
}

/* Messages advance only inside MPI calls, and after a long phase the next chance may be far off. So a mark may poll
 * for a small part of the `gap` since the one before, and a larger part if the file has fallen behind. */
int64_t monitor_poll_length(struct monitor *monitor, int64_t gap);

/* `gap` is the time between the last two marks. It polls a round until the given time. Returns a status. */
int monitor_service(struct monitor *monitor, int64_t gap, int64_t poll_until);

/* Keeps the rounds going while the rank waits for something else. */
void monitor_progress(struct monitor *monitor);

/* Waits for the meter to reach the closing mark, which follows the given number of rows: rank 0's. */
void monitor_end(struct monitor *monitor, int64_t rows, struct mark close_mark);

/* Collective over monitors, after the end. They complete the rows before the closing one, and all. */
void monitor_finish_marks(struct monitor *monitor);
void monitor_finish(struct monitor *monitor);

#endif
