/* One rank's part in a run, from open to close. */
#ifndef JOB_RUN_H
#define JOB_RUN_H

#include "job/books.h"
#include "job/counters.h"
#include "job/monitor.h"
#include "settings/settings.h"

struct run {
    int64_t rows; /* that this rank has marked, with the opening one */
    int64_t resets, last_step;
    struct counters *counters;
    bool is_monitor;
    struct monitor monitor;

    struct topology topology;
    struct settings settings;
    struct counter_table counter_table;
    struct books books;
    struct meter *meter;
    struct writer *writer;
    struct run_attributes attributes;
};

/* Collective; the settings are in place and the same on all ranks. The run is open unless PM_MPI_NO_RESOURCES is
 * returned, which all ranks agree on. */
int run_open(struct run *run, MPI_Comm comm, const char *path);

/* Collective. */
int run_close(struct run *run);

#endif
