#include "analysis/usage/waste.h"

#include "common/base/text.h"
#include "common/base/units.h"

/* A running job's entry is never older than this, plus this share of the run's time. */
#define OLDEST_ENTRY_S 900.0
#define OLDEST_ENTRY_SHARE 0.1

/* A job with one thread on each core keeps half of the CPUs busy where cores have two hardware threads. */
#define LEAST_BUSY_SHARE 0.4
#define MOST_WAIT_SHARE 0.25
#define MOST_IDLE_GPU_SHARE 0.01

static void consider(struct waste *waste, enum waste_cause cause, double share, double least_share)
{
    if (share > least_share && share > waste->share)
        *waste = (struct waste){.share = (float)fmin(1, share), .cause = (uint8_t)cause};
}

struct waste waste_of_run(const struct archive_entry *entry, double now_s)
{
    const double silent_s = now_s - entry->start_unix_s - entry->time_s;
    if (!entry->complete && (entry->was_killed || silent_s > OLDEST_ENTRY_S + OLDEST_ENTRY_SHARE * entry->time_s))
        return (struct waste){1, WASTE_KILLED, 0};
    if (entry->exit_status > 0)
        return (struct waste){1, WASTE_FAILED, (uint8_t)min_i64(UINT8_MAX, entry->exit_status)};
    struct waste waste = {0};
    consider(&waste, WASTE_IDLE_GPUS, entry->idle_gpu_energy_j / entry->energy_j[COMPONENT_TOTAL], MOST_IDLE_GPU_SHARE);
    /* Where there are GPUs, CPUs that sleep may be keeping them busy. */
    if (isnan(entry->energy_j[COMPONENT_GPU]))
        consider(&waste, WASTE_IDLE_CPUS, 1 - entry->busy_cpus / entry->cpus, 1 - LEAST_BUSY_SHARE);
    consider(&waste, WASTE_WAITING, entry->wait_share, MOST_WAIT_SHARE);
    return waste;
}

const char *waste_name(struct waste waste)
{
    static const char *const names[] = {"", "killed", "failed", "idle_gpus", "idle_cpus", "waiting"};
    return names[waste.cause];
}

void waste_describe(struct waste waste, char *text, size_t size)
{
    if (waste.cause == WASTE_KILLED)
        text_copy(text, size, "was killed");
    else if (waste.cause == WASTE_FAILED)
        text_format(text, size, "exited with status %d", waste.exit_status);
    else if (waste.cause == WASTE_IDLE_GPUS)
        text_format(text, size, "idle GPUs used %s of the energy", show_percent(waste.share).text);
    else if (waste.cause == WASTE_IDLE_CPUS)
        text_format(text, size, "left %s of its nodes' CPUs idle", show_percent(waste.share).text);
    else
        text_format(text, size, "ranks waited for %s of their time", show_percent(waste.share).text);
}
