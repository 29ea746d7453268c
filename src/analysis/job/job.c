#include "analysis/job/job.h"

#include "common/base/text.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define NO_MEMORY "out of memory"

static uint64_t key_of_number(uint64_t key, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return text_hash(key ^ bits, "#");
}

/* A hash of values in all of which two different runs never agree. */
static uint64_t key_of_run(const struct job_step_file *file)
{
    const struct run_attributes *run = file->attributes;
    uint64_t key = text_hash(text_hash(text_hash(0, run->start_time), run->job_id), run->command_line);
    key = key_of_number(key_of_number(key, file->last.time_s), file->last.measures.energy_j[COMPONENT_TOTAL]);
    for (const struct node_row *row = file->rows; row < file->rows + file->node_count; row++)
        key = key_of_number(key_of_number(text_hash(key, row->host), row->start_unix_s), row->start_s);
    for (const struct sensor_row *row = file->sensors; row < file->sensors + file->sensor_count; row++)
        key = key_of_number(text_hash(key ^ (uint32_t)row->index, row->name), row->first_reading_j);
    return key;
}

static int by_key(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static bool note_run(struct job *job, uint64_t key)
{
    uint64_t *kept = malloc(sizeof *kept);
    if (kept)
        *kept = key;
    if (kept && tsearch(kept, &job->run_keys, by_key))
        return true;
    free(kept);
    return false;
}

static void note_scope(struct job *job, const char *scope)
{
    const char *none = scope_name(SCOPE_NONE);
    if (!job->scope[0] || strcmp(job->scope, none) == 0)
        text_copy(job->scope, sizeof job->scope, scope);
    else if (strcmp(scope, none) != 0 && strcmp(scope, job->scope) != 0)
        text_copy(job->scope, sizeof job->scope, "mixed");
}

static bool add_job_step(struct job *job, const char *path, const struct job_step_file *file)
{
    if (job->step_count == job->capacity) {
        struct job_step *steps = reallocarray(job->steps, 2 * job->capacity + 1, sizeof *steps);
        if (!steps)
            return false;
        job->steps = steps;
        job->capacity = 2 * job->capacity + 1;
    }
    const struct run_attributes *run = file->attributes;
    struct job_step *job_step = &job->steps[job->step_count];
    *job_step = (struct job_step){.path = path,
                                  .command_line = strdup(run->command_line),
                                  .job_id = strdup(run->job_id),
                                  .start_time = strdup(run->start_time),
                                  .nodes = run->nodes,
                                  .allocated_nodes = run->job.allocated_nodes,
                                  .complete = run->complete,
                                  .estimated = run->estimated,
                                  .coverage = run->coverage,
                                  .last = file->last};
    for (size_t i = 0; i < file->node_count; i++)
        job_step->was_suspended |= (file->rows[i].flags & PM_MPI_FLAG_SUSPENDED) != 0;
    job_step->allocation = allocation_of_run(file->rows, file->node_count, job_step_joules(job_step));
    note_scope(job, run->scope);
    const bool has_work =
        run->complete && work_is_known(&run->work) && (job->step_count == 0 || work_is_known(&job->work));
    if (!has_work || !work_add(&job->work, run->work.amount, run->work.unit))
        job->work = (struct work){0};
    return host_intervals_add(&job->hosts, file, (uint32_t)job->step_count++, &job_step->start) &&
           job_step->command_line && job_step->job_id && job_step->start_time;
}

bool job_add(struct job *job, const char *path, char *problem, size_t size)
{
    struct job_step_file file;
    if (!job_step_file_load(&file, path, NULL, problem, size))
        return false;
    const uint64_t key = key_of_run(&file);
    const bool is_copy = tfind(&key, &job->run_keys, by_key) != NULL;
    if (is_copy && job->copy_count++ == 0)
        job->first_copy = path;
    const bool good = is_copy || (note_run(job, key) && add_job_step(job, path, &file));
    job_step_file_free(&file);
    text_copy(problem, size, NO_MEMORY);
    return good;
}

/* Puts a host's intervals with rough starts on the host's own clock. Clocks that no job step has linked are taken to
 * agree. */
static void date_rough_intervals(struct job *job, struct host *host, struct host_interval *intervals, size_t count)
{
    const struct host *last_clock = NULL;
    bool has_two_clocks = false;
    const size_t groups = job->hosts.group_count;
    for (struct host_interval *interval = intervals; interval < intervals + count; interval++) {
        struct host *clock = interval->has_rough_start ? job->steps[interval->job_step].start.host : host;
        has_two_clocks |= last_clock && clock != last_clock;
        last_clock = clock;
        hosts_link(&job->hosts, host, clock, 0);
        const double ahead_s = host_ahead_s(host) - host_ahead_s(clock);
        interval->start_s += ahead_s;
        interval->end_s += ahead_s;
    }
    job->assumes_one_clock |= has_two_clocks && job->hosts.group_count < groups;
}

struct cutting {
    struct job *job;
    bool good;
};

static void take_cut(void *context, const struct host_interval *interval, double from_s, double to_s, bool is_whole)
{
    struct cutting *cutting = context;
    const struct cut cut = {.from_s = from_s, .to_s = to_s, .node = interval->node, .is_whole = is_whole};
    cutting->good &= buffer_append(&cutting->job->steps[interval->job_step].cuts, &cut, sizeof cut);
}

static void take_move(void *context, const struct host_interval *interval, double by_s)
{
    struct job_step *job_step = &((struct cutting *)context)->job->steps[interval->job_step];
    job_step->moved_s = fmax(job_step->moved_s, by_s);
}

static bool find_cuts(struct job *job)
{
    struct cutting cutting = {.job = job, .good = true};
    const struct overlap_sink sink = {.cut = take_cut, .moved = take_move, .context = &cutting};
    for (struct host *host = job->hosts.first; host; host = host->next) {
        struct host_interval *intervals = (struct host_interval *)host->intervals.bytes;
        const size_t count = host->intervals.size / sizeof *intervals;
        if (count == 0)
            continue;
        date_rough_intervals(job, host, intervals, count);
        if (!overlap_resolve(intervals, count, &sink, &job->sums))
            return false;
        buffer_free(&host->intervals);
        if (job->sums.differing > 0 && !job->differing.host) {
            job->differing.host = host->name;
            for (size_t i = 0; i < COUNT_OF(job->differing.paths); i++)
                job->differing.paths[i] = job->steps[job->sums.differing_job_steps[i]].path;
        }
    }
    return cutting.good;
}

static bool measure_cuts(struct job_step *job_step, char *problem, size_t size)
{
    struct job_step_file file;
    char cause[256] = JOB_STEP_FILE_DAMAGED;
    const bool good = job_step_file_load(&file, job_step->path, &job_step->last, cause, sizeof cause) &&
                      cut_energy_find(&job_step->overlap, &file, (struct cut *)job_step->cuts.bytes,
                                      job_step->cuts.size / sizeof(struct cut));
    job_step_file_free(&file);
    buffer_free(&job_step->cuts);
    if (!good)
        text_format(problem, size, "cannot read %s: %s", job_step->path, cause);
    return good;
}

static void add_energy(struct job *job, struct job_step *job_step)
{
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        const double joules = job_step->last.measures.energy_j[component];
        double *overlap_j = &job_step->overlap.energy_j[component];
        /* The nodes add up to the last record only to within rounding. */
        const bool is_all_cut = *overlap_j > 0 && *overlap_j >= joules * (1 - 1e-9);
        if (is_all_cut || isnan(joules))
            *overlap_j = joules;
        else
            job->energy_j[component] = add_measured(job->energy_j[component], joules - *overlap_j);
    }
    job->overlap_j = add_measured(job->overlap_j, job_step->overlap.energy_j[COMPONENT_TOTAL]);
    const double total_j = job_step_joules(job_step);
    if (total_j > 0)
        allocation_add(&job->allocation, &job_step->allocation,
                       1 - add_measured(job_step->overlap.energy_j[COMPONENT_TOTAL], 0) / total_j);
    job->pro_rata_j += job_step->overlap.pro_rata_j;
}

static int by_start(const void *a, const void *b)
{
    const struct job_step *first = a, *second = b;
    const int order = compare_descending(-first->start_s, -second->start_s);
    return order ? order : strverscmp(first->path, second->path);
}

/* Sets the job's time and coverage, and sorts the job steps by start. A job step whose start is unknown is taken to
 * overlap no other. */
static void add_times(struct job *job)
{
    struct job_step *const end = job->steps + job->step_count;
    for (struct job_step *job_step = job->steps; job_step < end; job_step++)
        job_step->start_s = job_step->start.host
                                ? job_step->start.unix_s - host_ahead_s(job_step->start.host) + job_step->moved_s
                                : NAN;
    qsort(job->steps, job->step_count, sizeof *job->steps, by_start);
    const double first_s = job->steps[0].start_s;
    double until_s = 0;
    job->time_s = NAN;
    for (struct job_step *job_step = job->steps; job_step < end; job_step++) {
        const double time_s = job_step->last.time_s, node_s = time_s * fmax(1, job_step->nodes);
        job_step->start_s -= first_s;
        job->time_s = add_measured(job->time_s, time_s - fmin(time_s, fmax(0, until_s - job_step->start_s)));
        until_s = fmax(until_s, job_step->start_s + time_s);
        if (!job_step->start.host && !isnan(node_s * job_step->coverage)) {
            job->sums.node_s += node_s;
            job->sums.measured_node_s += node_s * job_step->coverage;
        }
    }
    job->coverage = job->sums.node_s > 0 ? job->sums.measured_node_s / job->sums.node_s : NAN;
}

bool job_sum(struct job *job, char *problem, size_t size)
{
    text_copy(problem, size, NO_MEMORY);
    if (!find_cuts(job))
        return false;
    for (int component = 0; component < COMPONENT_COUNT; component++)
        job->energy_j[component] = NAN;
    job->overlap_j = NAN;
    job->complete = true;
    job->job_id = job->steps[0].job_id;
    for (struct job_step *job_step = job->steps; job_step < job->steps + job->step_count; job_step++) {
        if (job_step->cuts.size > 0 && !measure_cuts(job_step, problem, size))
            return false;
        add_energy(job, job_step);
        job->complete &= job_step->complete;
        job->estimated |= job_step->estimated;
        if (strcmp(job_step->job_id, job->steps[0].job_id) != 0)
            job->job_id = NULL;
    }
    if (!(job->energy_j[COMPONENT_TOTAL] > 0))
        job->allocation = allocation_of_run(NULL, 0, NAN);
    allocation_limit(&job->allocation, job->energy_j[COMPONENT_TOTAL]);
    add_times(job);
    return true;
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->step_count; i++) {
        free(job->steps[i].command_line);
        free(job->steps[i].job_id);
        free(job->steps[i].start_time);
        buffer_free(&job->steps[i].cuts);
    }
    free(job->steps);
    hosts_free(&job->hosts);
    tdestroy(job->run_keys, free);
}
