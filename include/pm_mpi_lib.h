/* pm_mpi measures the energy of each step of an MPI job. A program opens a run, marks the end of each substep, may name
 * regions, and closes the run. Each run gives one HDF5 file. */
#ifndef PM_MPI_LIB_H
#define PM_MPI_LIB_H

#include <stdint.h>

/* Define PM_MPI_WITHOUT_MPI to get the constants in a program that only reads result files. */
#ifndef PM_MPI_WITHOUT_MPI
#include <mpi.h>
#endif

#define PM_MPI_VERSION_MAJOR 7
#define PM_MPI_VERSION_MINOR 1
#define PM_MPI_VERSION_PATCH 0
#define PM_MPI_VERSION "7.1.0"

#ifdef __cplusplus
extern "C" {
#endif

/* What every call returns. None of them is a reason to stop the job. */
typedef enum pm_mpi_status {
    PM_MPI_OK = 0,
    PM_MPI_NOT_INITIALISED = 1, /* no run is open, or MPI is not running */
    PM_MPI_BLADE_RESTART = 2,   /* this node's controller restarted since the last such status */
    PM_MPI_COUNTER_ERROR = 3,   /* a meter of this node failed since the last such status; see also pm_mpi_energy */
    PM_MPI_ALREADY_OPEN = 4,    /* a run is open already, and goes on */
    PM_MPI_BAD_ARGUMENT = 5,
    PM_MPI_FILE_ERROR = 6,       /* results could not be written, or a profile read */
    PM_MPI_UNEQUAL_MARKS = 7,    /* from close: ranks made different numbers of marks */
    PM_MPI_NO_RESOURCES = 8,     /* the job runs unmeasured: memory, communicators or helper programs are lacking */
    PM_MPI_NO_CHOICE = 9,        /* the profile has no variant of the task that is not busy */
    PM_MPI_CONCURRENT_CALL = 10, /* another thread was in a mark, open or close, so this call did nothing */
    PM_MPI_UNSURE_CHOICE =
        11 /* a variant was chosen, but the profile allows that it costs over 10% more than another */
} pm_mpi_status_e;

/* Bits of the `flags` columns in the file. */
typedef enum pm_mpi_flag {
    PM_MPI_FLAG_NO_METER = 1 << 0,      /* a node has no meter at all */
    PM_MPI_FLAG_READ_ERROR = 1 << 1,    /* a read failed, or stayed busy */
    PM_MPI_FLAG_BAD_VALUE = 1 << 2,     /* garbage, an "unknown" value or an impossible one was ignored */
    PM_MPI_FLAG_RESTART = 1 << 3,       /* a Cray node controller restarted */
    PM_MPI_FLAG_JUMP = 1 << 4,          /* a counter fell or leapt, and counting went on from its new value */
    PM_MPI_FLAG_STUCK = 1 << 5,         /* a counter stopped moving */
    PM_MPI_FLAG_HUNG = 1 << 6,          /* a read did not return in time */
    PM_MPI_FLAG_INTEGRATED = 1 << 7,    /* power was integrated in place of an unusable counter */
    PM_MPI_FLAG_GAP = 1 << 8,           /* a meter measured nothing, and its energy held its last value */
    PM_MPI_FLAG_CAP_CHANGED = 1 << 9,   /* a power cap changed */
    PM_MPI_FLAG_OVERRUN = 1 << 10,      /* a node was too many marks ahead, and this row lacks energy or is blurred */
    PM_MPI_FLAG_MISSING_MARK = 1 << 11, /* a node never made this mark */
    PM_MPI_FLAG_MISMATCHED_MARK = 1 << 12, /* nodes made different marks here; at close, one made more than rank 0 */
    PM_MPI_FLAG_SUSPENDED = 1 << 13,       /* the job was suspended, and the meters went on counting */
    PM_MPI_FLAG_IMPLAUSIBLE = 1 << 14 /* a meter disagrees with other meters, with itself or with its power limit */
} pm_mpi_flag_e;

/* The Cray counters, so that programs that name them still compile. No call takes this type. */
typedef enum pm_counters {
    PM_COUNTER_FRESHNESS = 0,
    PM_COUNTER_POWER,
    PM_COUNTER_ENERGY,
    PM_COUNTER_CPU_POWER,
    PM_COUNTER_CPU_ENERGY,
    PM_COUNTER_MEMORY_POWER,
    PM_COUNTER_MEMORY_ENERGY,
    PM_COUNTER_CPU0_TEMP,
    PM_COUNTER_CPU1_TEMP,
    PM_COUNTER_ACCEL_POWER,
    PM_COUNTER_ACCEL_ENERGY,
    PM_COUNTER_STARTUP,
    PM_COUNTER_POWER_CAP,
    PM_COUNTER_ACCEL_POWER_CAP,
    PM_COUNTER_RAW_SCAN_HZ,
    PM_NCOUNTERS
} pm_counter_e;

/* Starts a run whose results go to `path`. A NULL or blank path means pm_mpi.h5, and PM_MPI_OUTPUT overrides either.
 * Collective on MPI_COMM_WORLD. A process has one run at a time. After PM_MPI_FILE_ERROR the run is open all the same;
 * after PM_MPI_NO_RESOURCES, later calls do nothing. */
int pm_mpi_open(const char *path);

#ifndef PM_MPI_WITHOUT_MPI
/* As pm_mpi_open, for the ranks of the intracommunicator `comm` only. Collective on `comm`. */
int pm_mpi_open_comm(MPI_Comm comm, const char *path);
#endif

/* A mark: ends the substep that began at the previous mark, and gives its row these labels. It does not wait for other
 * ranks. All ranks of the run make the same marks in the same order, one at a time, from a thread that may call MPI. */
int pm_mpi_monitor(int64_t step, int substep);

/* As pm_mpi_monitor, but after a barrier if `initial_sync` is set. If `initial_rec` is set too, a second row is made
 * before the barrier, so that the wait counts in no substep. */
int pm_mpi_record(int64_t step, int substep, int initial_sync, int initial_rec);

/* Gives a substep a name for reports to show: up to 63 printable ASCII characters. The name holds for the open run and
 * all later ones, so the call may come before open. Not collective; only rank 0's names are recorded. Call it from a
 * thread that may make marks. */
int pm_mpi_name_substep(int substep, const char *name);

/* Adds to the job's useful work in the open run, as in pm_mpi_add_work(0.002, "ps"), so that reports give the energy
 * for each unit. Not collective; only rank 0's count is recorded. Any thread may call it. A unit has up to 31 bytes,
 * and stays the same in a run, except that units of time are converted. */
int pm_mpi_add_work(double amount, const char *unit);

typedef enum pm_mpi_scope { PM_MPI_JOB = 0, PM_MPI_NODE = 1 } pm_mpi_scope_e;

/* Gives the latest known energy of the job or of this node since open, and the time since open for which it holds.
 * Either pointer may be NULL. Any rank and thread may call it; it is not collective, and never waits. The energy of a
 * job of several nodes advances only at marks. PM_MPI_COUNTER_ERROR means that some or all of the energy is not being
 * measured. What is not known is NaN. */
int pm_mpi_energy(pm_mpi_scope_e scope, double *joules, double *seconds);

/* Ends the run, and waits until its file is complete. Collective. MPI_Finalize closes a run that is still open. */
int pm_mpi_close(void);

/* Begin and end a region: a named span of the calling thread's work. Regions nest, are not collective, and any thread
 * may have its own between open and close. A name is up to 127 printable ASCII characters. A bad name, an end out of
 * order, or a region beyond the limits on number and depth gives PM_MPI_BAD_ARGUMENT. */
int pm_mpi_region_begin(const char *name);
int pm_mpi_region_end(const char *name);

/* Begins a region for one implementation of the task `name`, such as "host" or "gpu". A variant is up to 31 characters.
 * pm_mpi_region_end(name) ends the region. */
int pm_mpi_region_begin_variant(const char *name, const char *variant);

/* What each variant of each task cost in an earlier run, from `pm-mpi export --format epeec`. These calls need
 * neither MPI nor an open run, and any number of threads may choose from one profile. */
typedef struct pm_mpi_profile pm_mpi_profile;

typedef enum pm_mpi_goal { PM_MPI_LEAST_ENERGY = 0, PM_MPI_LEAST_TIME = 1, PM_MPI_LEAST_ENERGY_TIME = 2 } pm_mpi_goal_e;

/* Reads a profile, which the caller frees with pm_mpi_profile_free. With PM_MPI_FILE_ERROR, *profile is NULL. A NULL
 * profile may be passed to the calls below, and gives no choice. */
int pm_mpi_profile_load(const char *path, pm_mpi_profile **profile);

/* Sets *variant to the variant of `task` that best meets the goal. The string lasts as long as the profile. `busy` is
 * NULL, or a comma-separated list of variants to leave out. With PM_MPI_UNSURE_CHOICE, *variant is set to the best
 * guess. On failure it is left alone, so it can hold a default. */
int pm_mpi_profile_choose(const pm_mpi_profile *profile, const char *task, pm_mpi_goal_e goal, const char *busy,
                          const char **variant);

int pm_mpi_profile_free(pm_mpi_profile *profile);

/* Other names for pm_mpi_open and pm_mpi_close. */
int pm_mpi_initialise(const char *path);
int pm_mpi_finalise(void);

#ifdef __cplusplus
}
#endif

#endif
