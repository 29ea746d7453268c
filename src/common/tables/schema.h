/* The tables of the result file: each table's row as a struct, and its columns. Unmeasured values are NaN.
 * docs/file-format.md says what each column means. */
#ifndef COMMON_TABLES_SCHEMA_H
#define COMMON_TABLES_SCHEMA_H

#include "common/base/common.h"
#include "common/base/domains.h"
#include "common/settings/batch.h"
#include "common/settings/work.h"

#include <pm_mpi_lib.h>
#include <stdbool.h>

enum { FORMAT_VERSION = 1, HOST_SIZE = 72, WORD_SIZE = 16, SUBSTEP_NAME_SIZE = 64 };

/* A run with less coverage than this is reported as only partly covered. */
#define WHOLE_COVERAGE 0.9995

enum row_kind {
    KIND_OPEN,
    KIND_MARK,
    KIND_BEFORE_BARRIER,
    KIND_AFTER_BARRIER,
    KIND_TIMED,
    KIND_CLOSE,
    KIND_COUNT,
    KIND_RESET = KIND_COUNT /* a reset of the counters: a mark that gives no row */
};

/* What the monitors add up for each mark. */
struct measures {
    double energy_j[COMPONENT_COUNT];
    float power_w[COMPONENT_COUNT];
    int32_t nodes_reporting;
    uint32_t flags;
};

/* A row of /records. */
struct record {
    double time_s;
    int64_t step;
    int32_t substep;
    int32_t kind;
    struct measures measures;
};

/* A row of /node_records: one node's own values at a mark. */
struct node_record {
    int64_t row; /* in /records */
    int32_t node, rank;
    struct record record;
    struct gauges gauges;
};

struct substep_name_row {
    int32_t substep;
    char name[SUBSTEP_NAME_SIZE];
};

struct place {
    char location[24], cabinet[WORD_SIZE], chassis[WORD_SIZE]; /* Cray's names */
    char affinity[136];                                        /* the CPUs of the node's first few ranks */
};

struct node_row {
    char host[HOST_SIZE];
    int32_t rank; /* of the node's monitor */
    int32_t ranks, cpus, cpus_allowed;
    double time_s;
    double energy_j[COMPONENT_COUNT];
    double coverage, idle_power_w, start_s;
    double start_unix_s; /* when the node's run began, by its own wall clock */
    int32_t estimated;
    uint32_t flags;
    char scope[WORD_SIZE];
    char problem[NOTE_SIZE];
    char remarks[REMARKS_SIZE];
    struct place place;
    int64_t machine_id; /* 0 if unknown */
    double busy_cpus, own_cpu_share, own_gpu_energy_j;
    int32_t gpus, own_gpus; /* `own_gpus` is -1 if unknown */

    /* These are not columns. */
    bool has_lost_agent;
    unsigned library_components; /* a bit for each component to which GPUs are added through a vendor's library */
    uint64_t gpu_devices;        /* the device files that its ranks may open: see gpu_devices.h */
};

struct sensor_row {
    int32_t node;
    int32_t index;
    char source[WORD_SIZE];
    char name[SENSOR_NAME_SIZE];
    char domain[WORD_SIZE];
    char method[WORD_SIZE];
    int8_t counted; /* in the node's total energy */
    int8_t in_part; /* in the energy of its domain's component */
    int8_t own;     /* a card that the job was given */
    uint32_t flags;
    double energy_j, mean_reported, first_reading_j, idle_power_w;
    double tick_s, gap_s, integrated_s;
    int64_t wraps;
    char note[96];
    double delay_s, delay_error_s; /* the sensor's delay, and the standard deviation of that; NaN if unknown */
};

/* The `source` of the event that says when a node's agent was lost. */
#define LOST_AGENT_SOURCE "pm_mpi"

struct event_row {
    int32_t node;
    uint32_t flags;
    char source[WORD_SIZE];
    char name[SENSOR_NAME_SIZE];
    double start_s, end_s, affected_s, value;
};

struct timeline_row {
    int32_t node, sensor;
    double start_s, end_s, energy_j;
    float power_w, peak_power_w;
    uint32_t flags;
};

struct region_energy {
    double energy_j[COMPONENT_COUNT];
    double static_j;
};

/* A row of /regions or /region_paths. Keys are not stored: table_sums_finish turns them into row numbers. */
struct region_row {
    uint64_t key, parent_key, region_key;
    char name[REGION_NAME_SIZE], variant[VARIANT_SIZE];
    int32_t parent, region; /* paths only: rows of /region_paths and /regions */
    int8_t outermost;       /* paths only: no region around this one is the same region */
    int32_t threads, nodes;
    int64_t calls;
    double time_s, total_time_s, total_exclusive_time_s;
    struct region_energy inclusive, exclusive;
    double least_node_j, most_node_j; /* regions only */
};

struct region_meter_row {
    uint64_t key, region_key;
    int32_t region, index;
    char source[WORD_SIZE], name[SENSOR_NAME_SIZE], domain[WORD_SIZE];
    int8_t in_part, route;
    double energy_j, exclusive_energy_j, static_energy_j;
};

struct visit_row {
    uint64_t path_key;
    int32_t path, node, rank, thread;
    double start_s, end_s;
};

/* What an instruction or a function used, by its samples. */
struct code_use {
    double time_s, cpu_time_s; /* its share of the run's time, and the CPU time summed over threads */
    double energy_j[COMPONENT_COUNT];
    double instructions;
};

/* Instructions are known only if they were counted in every sample. */
static inline void code_use_add(struct code_use *sum, const struct code_use *more)
{
    sum->time_s += more->time_s;
    sum->cpu_time_s += more->cpu_time_s;
    sum->instructions += more->instructions;
    for (int component = 0; component < COMPONENT_COUNT; component++)
        sum->energy_j[component] = add_measured(sum->energy_j[component], more->energy_j[component]);
}

/* Takes a part's time and energy from the whole, down to zero at most. */
static inline void code_use_take(struct code_use *whole, const struct code_use *part)
{
    whole->time_s = fmax(0, whole->time_s - part->time_s);
    for (int component = 0; component < COMPONENT_COUNT; component++)
        if (!isnan(whole->energy_j[component] - part->energy_j[component]))
            whole->energy_j[component] = fmax(0, whole->energy_j[component] - part->energy_j[component]);
}

/* A row of /function_sites. A site is a sampled instruction, at an offset in a module's file. */
struct site_row {
    uint64_t key, module_key;
    int64_t offset;
    int32_t module, function; /* row numbers; `function` is -1 until the functions are named */
    struct code_use use;
};

/* An offset that is not known. In a call path, it stands for frames that could not be found. */
enum { OFFSET_UNKNOWN = -1 };

/* The `parent` of a thread's outermost frame, and of a path whose parent the job had no room for. */
enum { NO_CALLER = -1, LOST_CALLER = -2 };

/* A row of /call_paths: a frame, below the path of its callers. A caller's offset is in its call instruction, and an
 * innermost frame's is the start of its function, where that is known. */
struct call_path_row {
    uint64_t key, parent_key, module_key;
    int64_t offset;
    int32_t parent, module, function, source_line; /* row numbers; the last two are -1 until the functions are named */
    struct code_use use;                           /* of the samples in which this frame was the innermost */
};

struct source_line_row {
    char file[128]; /* the end of the path */
    int32_t line, function;
    struct code_use use;
};

/* A row of /function_modules: a program or library. `size` is -1 if it differs between nodes. */
struct module_row {
    uint64_t key;
    int64_t size, modified;
    char path[MODULE_PATH_SIZE];
};

struct function_row {
    char name[256], module[128];
    struct code_use use;
};

/* A row of /ranks: how one process spent its time. */
struct rank_row {
    int32_t node, rank; /* `rank` is -1 for a process without MPI */
    int32_t weight;     /* how many processes the row stands for */
    int32_t cpus;       /* on which its busy threads may run */
    double time_s, wait_s, cpu_time_s;
    float ready_threads, queued_share;
};

/* The time in which a rank did not wait, in MPI or for the others to end. */
static inline double rank_work_s(const struct rank_row *row)
{
    return add_measured(row->time_s, -row->wait_s);
}

/* A row of /region_ranks: how a region's exclusive time is spread over the ranks. Its key is the region's. */
struct region_ranks_row {
    uint64_t key;
    int32_t region, most_rank; /* `region` is -1 for the time outside any region */
    double total_s, most_s;
};

/* A row of /hardware: a node's processors, and the clocks and caps that were in force. */
struct hardware_row {
    int32_t node;
    char cpu_model[64], governor[24];
    double cpu_clock_hz, cpu_clock_limit_hz, cpu_power_cap_w, gpu_clock_hz; /* means over the run */
};

/* A row of /overhead: what measuring cost one node. Each helper that passes the row on adds its own CPU time. */
struct overhead_row {
    int32_t node;
    double open_s, in_rank_s, helpers_s;
};

/* The kind of phase that a fit is about. */
enum subject { SUBJECT_SUBSTEPS, SUBJECT_REGIONS, SUBJECT_FUNCTIONS, SUBJECT_CALL_PATHS, SUBJECT_COUNT };

static inline bool subject_is_sampled(enum subject subject)
{
    return subject == SUBJECT_FUNCTIONS || subject == SUBJECT_CALL_PATHS;
}

struct fit_update_row {
    int32_t node, sensor, window;
    int8_t subject;
    uint32_t flags;
    double weight, time_s, meter_time_s, energy_j;
};

struct fit_stretch_row {
    uint64_t key; /* of a region path, a site or a call path */
    double start_s;
    float length_s, share;
    int32_t node, label;
    int8_t subject, kind;
};

struct run_attributes {
    int32_t format_version, complete, estimated, nodes, ranks, threads_per_rank, counter_resets, unmeasured_ranks;
    double coverage, checkpoint_s;
    char scope[WORD_SIZE], library_version[WORD_SIZE], start_time[32], job_id[128];
    char command_line[4096], tags[1024], affinity[256], flag_names[512], parts[2048];
    char counter_kinds[256];
    /* Parts of the first version end here, so new members go last. */
    struct work work;
    struct batch_job job;
    char program[256], mpi_library[128];
    int64_t run_id; /* random, and the name of the run's summary in an archive */
};

/* The attribute `start_time` as a Unix time, or NaN if it is no date. */
double run_start_unix_s(const struct run_attributes *attributes);

/* Makes a positive run_id of a random number. */
static inline int64_t run_id_of(uint64_t random)
{
    return (int64_t)(random >> 1 | 1);
}

enum column_type { COLUMN_I8, COLUMN_I32, COLUMN_U32, COLUMN_I64, COLUMN_F32, COLUMN_F64, COLUMN_KIND, COLUMN_TEXT };

/* `offset` and `size` locate the column in a row in memory. */
struct column {
    const char *name;
    enum column_type type;
    size_t offset, size;
};

struct table {
    const char *name;
    size_t row_size, chunk_rows; /* `chunk_rows` is the greatest size of HDF5's chunks */
    const struct column *columns;
    size_t column_count;
};

/* Rows [first, first + count) of a table. */
struct rows {
    const struct table *table;
    uint64_t first, count;
    const void *data;
    /* Unless NULL, `data` has only this table's columns, and later rows are left as they are. */
    const struct table *only;
};

extern const struct table records_table, node_records_table, nodes_table, sensors_table, events_table;
extern const struct table timeline_table, regions_table, region_paths_table, region_meters_table, region_visits_table;
extern const struct table function_sites_table, function_modules_table, functions_table;
extern const struct table call_paths_table, source_lines_table, ranks_table, region_ranks_table;
extern const struct table fit_updates_table, fit_stretches_table, substep_names_table, hardware_table, overhead_table;
extern const struct table attributes_table; /* one row, kept as the root's attributes */

/* An attribute that is added after the run, when the program has ended. Its value is an int32_t of its own. */
enum { UNKNOWN_EXIT_STATUS = -1 };
extern const struct column exit_status_attribute;

/* How the nodes' rows become the job's table. */
enum table_merging {
    LISTED_EACH_ROUND, /* every node's rows are kept, and each round replaces them */
    LISTED_AT_CLOSE,   /* every node's rows are kept, and they are sent once */
    SUMMED_BY_KEY,     /* rows with one key are added up, so their pieces are in order of key */
    APPENDED_AT_MARKS  /* the rows go straight from rank 0 to the writer */
};

/* The tables that travel between processes. Parts store their ids, so a new one goes at the end. The two halves of
 * /counters have no `struct table`, because their columns depend on the run. */
#define FOR_ALL_TABLES(ENTRY)                                                                                          \
    ENTRY(TABLE_NODES, &nodes_table, LISTED_EACH_ROUND)                                                                \
    ENTRY(TABLE_SENSORS, &sensors_table, LISTED_EACH_ROUND)                                                            \
    ENTRY(TABLE_EVENTS, &events_table, LISTED_EACH_ROUND)                                                              \
    ENTRY(TABLE_TIMELINE, &timeline_table, LISTED_EACH_ROUND)                                                          \
    ENTRY(TABLE_FIT_UPDATES, &fit_updates_table, LISTED_AT_CLOSE)                                                      \
    ENTRY(TABLE_FIT_STRETCHES, &fit_stretches_table, LISTED_AT_CLOSE)                                                  \
    ENTRY(TABLE_VISITS, &region_visits_table, LISTED_AT_CLOSE)                                                         \
    ENTRY(TABLE_PATHS, &region_paths_table, SUMMED_BY_KEY)                                                             \
    ENTRY(TABLE_REGIONS, &regions_table, SUMMED_BY_KEY)                                                                \
    ENTRY(TABLE_REGION_METERS, &region_meters_table, SUMMED_BY_KEY)                                                    \
    ENTRY(TABLE_SITES, &function_sites_table, SUMMED_BY_KEY)                                                           \
    ENTRY(TABLE_MODULES, &function_modules_table, SUMMED_BY_KEY)                                                       \
    ENTRY(TABLE_RECORDS, &records_table, APPENDED_AT_MARKS)                                                            \
    ENTRY(TABLE_NODE_RECORDS, &node_records_table, APPENDED_AT_MARKS)                                                  \
    ENTRY(TABLE_SERVED_COUNTERS, NULL, APPENDED_AT_MARKS)                                                              \
    ENTRY(TABLE_PAPI_COUNTERS, NULL, APPENDED_AT_MARKS)                                                                \
    ENTRY(TABLE_SUBSTEP_NAMES, &substep_names_table, LISTED_EACH_ROUND)                                                \
    ENTRY(TABLE_CALL_PATHS, &call_paths_table, SUMMED_BY_KEY)                                                          \
    ENTRY(TABLE_RANKS, &ranks_table, LISTED_AT_CLOSE)                                                                  \
    ENTRY(TABLE_REGION_RANKS, &region_ranks_table, SUMMED_BY_KEY)                                                      \
    ENTRY(TABLE_HARDWARE, &hardware_table, LISTED_AT_CLOSE)                                                            \
    ENTRY(TABLE_OVERHEAD, &overhead_table, LISTED_AT_CLOSE)

#define TABLE_ID(id, table, merging) id,
enum table_id { FOR_ALL_TABLES(TABLE_ID) TABLE_COUNT };

/* Returns NULL for the two halves of /counters. */
const struct table *table_of(enum table_id table);
enum table_merging table_merging(enum table_id table);

/* Whether a table is SUMMED_BY_KEY. TABLE_COUNT gives false. */
bool table_is_summed(enum table_id table);

/* The summed tables are TABLE_PATHS and those that this gives in turn. After the last, it gives TABLE_COUNT. */
enum table_id table_next_summed(enum table_id table);

#define FOR_EACH_SUMMED_TABLE(table)                                                                                   \
    for (enum table_id table = TABLE_PATHS; (table) < TABLE_COUNT; (table) = table_next_summed(table))

/* Returns NULL if the table has no column of that name. */
const struct column *table_column(const struct table *table, const char *name);

extern const char *const kind_names[KIND_COUNT];

/* Makes a row blank: floating-point columns become NaN, and all else zero. */
void table_blank_row(const struct table *table, void *row);

/* Returns the name of the flag 1 << bit, or NULL past the last flag. */
const char *flag_name(unsigned bit);

/* Writes the names of the flags that are set, as in "stuck, gap". */
void flags_describe(uint32_t flags, char *text, size_t size);

#endif
