/* The PM_MPI_ variables, from the environment or else the site's file. The settings are plain data, so that rank 0 can
 * broadcast them. */
#ifndef COMMON_SETTINGS_SETTINGS_H
#define COMMON_SETTINGS_SETTINGS_H

#include "common/base/clock.h"
#include "common/base/common.h"
#include "common/settings/source_list.h"

#include "common/settings/counter_list.h"
#include "common/settings/delays.h"
#include "common/settings/tags.h"
#include "common/settings/work.h"

#include <limits.h>
#include <pm_mpi_lib.h>

#define DEFAULT_OUTPUT "pm_mpi.h5"

/* Which interface opened the run: that of pm_mpi_lib, pat_mpi_lib or papi_mpi_lib. The last two have variables of their
 * own. */
enum api_family { API_PM, API_PAT, API_PAPI };

struct timeline_options {
    int64_t samples;     /* 0: chosen by the job's size */
    int64_t from, until; /* the span of the run that PM_MPI_TIMELINE_WINDOW gives */
    bool has_window;
    char nodes[1024];
};

/* How long to measure idle power, or the idle power itself. At most one of the two is not 0. */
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

    /* Only rank 0 needs the members from here on. */
    char output[PATH_MAX];  /* empty: use the path that the program gives */
    bool has_sites_output;  /* `output` is only the site's default, so a path that the program gives comes first */
    char archive[PATH_MAX]; /* empty for none */
    char tags[TAGS_SIZE];
    struct work work;
};

/* Reads the settings, with one warning for each bad value or unknown name unless PM_MPI_DISABLE is set. */
void settings_load(struct settings *settings, enum api_family family);

/* Like settings_load for API_PM, with no warnings: for a process that is not the first to read these variables. */
void settings_load_quietly(struct settings *settings);

/* A hash of the PM_MPI_ variables and their values, in whatever order the environment has them. */
uint64_t settings_fingerprint(void);

/* Applies one "PM_MPI_NAME=value". A blank value changes nothing. Returns false, with the cause in `problem` and no
 * change, if the name is unknown or the value is bad. */
bool settings_apply(struct settings *settings, const char *assignment, char *problem, size_t size);

/* This process's own PM_MPI_DISABLE, for when no run is open. */
bool settings_disabled(void);

/* Returns PM_MPI_SYSFS_ROOT, or "/sys". It is the only setting that each node reads for itself. The text is in a static
 * buffer, which each call rewrites. */
const char *settings_sysfs_root(void);

#endif
