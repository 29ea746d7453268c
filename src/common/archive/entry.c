#include "common/archive/entry.h"

#include "common/archive/host_ranges.h"
#include "common/base/text.h"
#include "common/tables/idle_cards.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_LINE "pm_mpi_summary=1\n"

/* The limits of what a run can have. */
#define LATEST_START_S 1e10
#define LONGEST_RUN_S 1e9
#define MOST_NODE_W 1e6

// clang-format off
#define LINE(name, member, type) \
    {name, COLUMN_##type, offsetof(struct archive_entry, member), sizeof(((struct archive_entry *)0)->member)}

/* `hosts` is last, so that a text that was cut short lacks it. */
static const struct column lines[] = {
    LINE("run_id", run_id, I64), LINE("user", job.user, TEXT), LINE("account", job.account, TEXT),
    LINE("partition", job.partition, TEXT), LINE("cluster", job.cluster, TEXT), LINE("job_id", job_id, TEXT),
    LINE("job_name", job.name, TEXT), LINE("program", program, TEXT),
    LINE("allocated_nodes", job.allocated_nodes, I32), LINE("nodes", nodes, I32), LINE("ranks", ranks, I32),
    LINE("complete", complete, I32), LINE("killed", was_killed, I32), LINE("exit_status", exit_status, I32),
    LINE("start_unix_s", start_unix_s, F64), LINE("time_s", time_s, F64), LINE("scope", scope, TEXT),
    LINE("estimated", estimated, I32), LINE("coverage", coverage, F64),
    LINE("energy_j", energy_j[COMPONENT_TOTAL], F64), LINE("cpu_energy_j", energy_j[COMPONENT_CPU], F64),
    LINE("memory_energy_j", energy_j[COMPONENT_MEMORY], F64), LINE("gpu_energy_j", energy_j[COMPONENT_GPU], F64),
    LINE("idle_gpu_energy_j", idle_gpu_energy_j, F64), LINE("cpus", cpus, F64), LINE("busy_cpus", busy_cpus, F64),
    LINE("own_busy_cpus", own_busy_cpus, F64), LINE("wait_share", wait_share, F64), LINE("hosts", hosts, TEXT)};
// clang-format on

static const struct table entry_table = {"entry", sizeof(struct archive_entry), 1, lines, COUNT_OF(lines)};

static void make_blank(struct archive_entry *entry)
{
    table_blank_row(&entry_table, entry);
    entry->exit_status = UNKNOWN_EXIT_STATUS;
}

/* The first node's clock gives the start to a microsecond. The attribute has only whole seconds. */
static double start_of(const struct entry_sources *sources)
{
    if (sources->node_count > 0 && sources->nodes->start_unix_s > 0)
        return sources->nodes->start_unix_s - add_measured(sources->nodes->start_s, 0);
    return run_start_unix_s(sources->attributes);
}

static void describe_cpus(struct archive_entry *entry, const struct entry_sources *sources)
{
    double cpus = 0, busy = 0, own = 0, nodes = 0;
    for (size_t i = 0; i < sources->node_count; i++) {
        const struct node_row *node = &sources->nodes[i];
        if (node->cpus > 0 && node->busy_cpus >= 0) {
            cpus += node->cpus;
            busy += node->busy_cpus;
            own += node->busy_cpus * node->own_cpu_share;
            nodes++;
        }
    }
    entry->cpus = cpus / nodes;
    entry->busy_cpus = busy / nodes;
    entry->own_busy_cpus = own / nodes;
}

static double wait_share_of(const struct entry_sources *sources)
{
    double wait_s = 0, time_s = 0;
    for (size_t i = 0; i < sources->rank_count; i++) {
        const struct rank_row *row = &sources->ranks[i];
        if (row->rank >= 0 && row->wait_s >= 0 && row->time_s >= 0) {
            wait_s += row->wait_s * row->weight;
            time_s += row->time_s * row->weight;
        }
    }
    return wait_s / time_s;
}

void entry_describe(struct archive_entry *entry, const struct entry_sources *sources)
{
    const struct run_attributes *attributes = sources->attributes;
    make_blank(entry);
    entry->run_id = attributes->run_id;
    entry->job = attributes->job;
    /* sbatch --wrap and srun name a job after its command, which may be a path. */
    text_copy(entry->job.name, sizeof entry->job.name, path_last_name(attributes->job.name));
    text_copy(entry->job_id, sizeof entry->job_id, attributes->job_id);
    text_copy(entry->program, sizeof entry->program, attributes->program);
    text_copy(entry->scope, sizeof entry->scope, attributes->scope);
    entry->nodes = attributes->nodes;
    entry->ranks = attributes->ranks;
    entry->complete = attributes->complete;
    entry->estimated = attributes->estimated;
    entry->coverage = attributes->coverage;
    entry->start_unix_s = start_of(sources);
    entry->time_s = 0;
    describe_cpus(entry, sources);
    entry->wait_share = wait_share_of(sources);
    const struct idle_cards cards =
        idle_cards_find(sources->sensors, sources->sensor_count, sources->nodes, sources->node_count);
    entry->idle_gpu_energy_j = cards.known > 0 ? cards.energy_j : NAN;
    host_ranges_write(sources->nodes, sources->node_count, entry->hosts, sizeof entry->hosts);
}

void entry_set_totals(struct archive_entry *entry, const struct record *last)
{
    entry->time_s = add_measured(last->time_s, 0);
    memcpy(entry->energy_j, last->measures.energy_j, sizeof entry->energy_j);
}

void entry_format(const struct archive_entry *entry, char text[static ENTRY_TEXT_SIZE])
{
    text_copy(text, ENTRY_TEXT_SIZE, FIRST_LINE);
    for (const struct column *line = lines; line < lines + COUNT_OF(lines); line++) {
        const void *value = (const char *)entry + line->offset;
        char *start = text + strlen(text);
        const size_t room = ENTRY_TEXT_SIZE - (size_t)(start - text);
        if (line->type == COLUMN_TEXT)
            text_format(start, room, "%s=%s", line->name, (const char *)value);
        else if (line->type == COLUMN_F64)
            text_format(start, room, "%s=%.6f", line->name,
                        fabs(*(const double *)value) < 1e30 ? *(const double *)value : NAN);
        else
            text_format(start, room, "%s=%lld", line->name,
                        line->type == COLUMN_I32 ? *(const int32_t *)value : (long long)*(const int64_t *)value);
        /* A line end in a job's name must not begin a line of its own. */
        for (char *letter = start; *letter; letter++)
            if ((unsigned char)*letter < ' ')
                *letter = '?';
        text_join(start, room, "", "\n");
    }
}

/* False if a number is wanted, and the text is none. */
static bool take_value(struct archive_entry *entry, const struct column *line, char *text)
{
    void *value = (char *)entry + line->offset;
    char *end = text;
    if (line->type == COLUMN_TEXT) {
        text_copy(value, line->size, text);
        return true;
    }
    if (line->type == COLUMN_F64)
        *(double *)value = text_to_double(text, &end);
    else if (line->type == COLUMN_I64)
        *(int64_t *)value = strtoll(text, &end, 10);
    else
        *(int32_t *)value = (int32_t)clamp_i64(strtoll(text, &end, 10), INT32_MIN, INT32_MAX);
    return end > text && !*end;
}

const char *entry_parse(struct archive_entry *entry, char *text)
{
    bool has_hosts = false;
    make_blank(entry);
    if (strncmp(text, FIRST_LINE, strlen(FIRST_LINE) - 1) != 0 || !strchr("\r\n", text[strlen(FIRST_LINE) - 1]))
        return "it is not a run's summary";
    for (char *end; (end = strchr(text, '\n')); text = end + 1) {
        text[strcspn(text, "\r\n")] = '\0';
        char *name = strsep(&text, "=");
        const struct column *line = text ? table_column(&entry_table, name) : NULL;
        const int32_t earlier_status = entry->exit_status;
        if (line && !take_value(entry, line, text))
            return "a number in it is damaged";
        /* A program and the script round it may each have added a status, and a failure of either counts. */
        if (entry->exit_status == 0 && earlier_status > 0)
            entry->exit_status = earlier_status;
        has_hosts |= line == &lines[COUNT_OF(lines) - 1];
    }
    return has_hosts ? entry_problem(entry) : "it is cut short";
}

const char *entry_problem(const struct archive_entry *entry)
{
    const double joules = entry->energy_j[COMPONENT_TOTAL];
    if (!(entry->start_unix_s >= 0 && entry->start_unix_s < LATEST_START_S))
        return "it has no date";
    if (!(entry->time_s >= 0 && entry->time_s < LONGEST_RUN_S) || entry->nodes < 1 || entry->nodes > MOST_ENTRY_NODES ||
        joules < 0 || joules > MOST_NODE_W * entry->nodes * (entry->time_s + 1))
        return "its time, energy or number of nodes can't be true";
    return host_ranges_read(entry->hosts, entry->nodes, NULL, NULL) < 0 ? "its list of hosts is damaged" : NULL;
}
