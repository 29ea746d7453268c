/* The PM_MPI_ variables. Plain data, so that rank 0 can broadcast it. */
#ifndef COMMON_SETTINGS_SETTINGS_H
#define COMMON_SETTINGS_SETTINGS_H

#include "common/base/clock.h"
#include "common/base/common.h"
#include "common/settings/source_list.h"

#include "common/settings/counter_list.h"
#include "common/settings/delays.h"

#include <limits.h>
#include <pm_mpi_lib.h>

#define DEFAULT_OUTPUT "pm_mpi.h5"

enum { TAGS_SIZE = 1024 };

/* Whose calls opened the run. The siblings of pm_mpi_lib have variables of their own. */
enum api_family { API_PM, API_PAT, API_PAPI };

struct timeline_options {
    int64_t samples;     /* 0: by the job's size */
    int64_t from, until; /* of the window */
    bool has_window;
    char nodes[1024];
};

/* At most one of them is not 0. */
struct idle_options {
    int64_t duration;
    double watts;
};

struct settings {
    struct source_options sources;
    struct counter_list counters;
    struct timeline_options timeline;
    struct idle_options idle;
    struct delays delays;
    bool sync;
    bool all_ranks;
    bool per_node;
    bool functions;
    bool disable;
    bool quiet;

    /* From here on, only rank 0 needs them. */
    char output[PATH_MAX]; /* empty: the caller's path holds */
    char tags[TAGS_SIZE];
};

/* Reads the environment, with one warning for each bad value or unknown name unless PM_MPI_DISABLE is set. */
void settings_load(struct settings *settings, enum api_family family);

/* The same with no warnings, for a process that is not the first to read these variables. */
void settings_load_quietly(struct settings *settings);

/* A hash of the PM_MPI_ variables. */
uint64_t settings_fingerprint(void);

/* Applies one "NAME=value". On failure, changes nothing and says why. */
bool settings_apply(struct settings *settings, const char *assignment, char *problem, size_t size);

/* This process's own PM_MPI_DISABLE, for when no run is open. */
bool settings_disabled(void);

/* The only setting that each node reads for itself. */
const char *settings_sysfs_root(void);

#endif
