#include "simulated_node.h"

#include "common/base/text.h"
#include "common/base/thread.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZONE "class/powercap/intel-rapl:0/"
#define CRAY "cray/pm_counters/"
/* Updates fall on no round time, and Cray's stamps have an origin of their own. */
#define FIRST_UPDATE_DELAY (377 * MICROSECOND)
#define RAPL_TICK (SECOND / 1024)
#define CRAY_TICK (100 * MILLISECOND)
#define CRAY_ORIGIN_US INT64_C(1734094386309238)

static struct simulated_node *node;
static char root[64];
static pthread_t updater;
static bool is_stopping;

static int64_t cycle_length(void)
{
    int64_t length = 0;
    for (const struct power_phase *phase = node->phases; phase->length; phase++)
        length += phase->length;
    return max_i64(length, 1);
}

static double joules_until(int64_t time)
{
    const int64_t cycles = time / cycle_length();
    int64_t rest = time % cycle_length();
    double joules = 0;
    for (const struct power_phase *phase = node->phases; phase->length; rest -= phase++->length)
        joules += phase->watts * to_seconds(cycles * phase->length + clamp_i64(rest, 0, phase->length));
    return joules;
}

double true_joules(int64_t from, int64_t until)
{
    return joules_until(until) - joules_until(from);
}

int64_t simulated_node_await_cycle(void)
{
    clock_nap(cycle_length() - clock_now() % cycle_length());
    return clock_now();
}

PRINTF_LIKE(2) static void write_file(const char *name, const char *format, ...)
{
    char path[PATH_MAX], text[64] = "";
    text_format(path, sizeof path, "%s/%s", root, name);
    if (access(path, F_OK) != 0) {
        for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0700);
        }
    }
    va_list arguments;
    va_start(arguments, format);
    if (node->fault != METER_EMPTY)
        text_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (write(fd, text, strlen(text)) < 0 || close(fd) != 0)
        abort();
}

static void update_files(void)
{
    const int64_t now = clock_now(), stamp = CRAY_ORIGIN_US + now / MICROSECOND;
    if (node->kind == SIMULATED_RAPL) {
        write_file(ZONE "energy_uj", "%" PRIu64 "\n", (uint64_t)(joules_until(now) * 1e6) % node->wraps_at_uj);
        return;
    }
    write_file(CRAY "energy", "%.0f J %" PRId64 " us\n", floor(joules_until(now)), stamp);
    write_file(CRAY "power", "%.0f W %" PRId64 " us\n", true_joules(now - MICROSECOND, now) * 1e6, stamp);
    write_file(CRAY "freshness", "%" PRId64 "\n", now / CRAY_TICK);
}

void simulated_node_freeze(int64_t length)
{
    simulated_time_skip(length);
    update_files();
}

static void *keep_updating(void *unused)
{
    if (node->starved_for) {
        const int64_t start = clock_now();
        update_files();
        clock_nap(10 * MILLISECOND);
        for (int64_t due = start + CRAY_TICK; due < start + node->starved_for; due += CRAY_TICK)
            simulated_node_freeze(due - clock_now());
        simulated_time_skip(start + node->starved_for - clock_now());
        clock_nap(CRAY_TICK - node->starved_for % CRAY_TICK);
    }
    for (; !is_stopping; clock_nap(node->kind == SIMULATED_RAPL ? RAPL_TICK : CRAY_TICK))
        if (node->fault != METER_FROZEN)
            update_files();
    return unused;
}

struct node_meters *simulated_node_open(struct simulated_node *described, int64_t interval)
{
    node = described;
    is_stopping = false;
    text_copy(root, sizeof root, "/dev/shm/pm_mpi_node_XXXXXX");
    if (!mkdtemp(root))
        abort();
    if (node->kind == SIMULATED_RAPL) {
        node->wraps_at_uj = node->wraps_at_uj ? node->wraps_at_uj : UINT64_C(262143328850);
        write_file(ZONE "name", "package-0\n");
        write_file(ZONE "max_energy_range_uj", "%" PRIu64 "\n", node->wraps_at_uj);
    }
    clock_nap(FIRST_UPDATE_DELAY);
    thread_start(&updater, "meter", keep_updating, NULL);
    clock_nap(FIRST_UPDATE_DELAY);
    const struct source_options options = {.named = source_bit("rapl") | source_bit("cray"), .interval = interval};
    return node_meters_open(&options, root, NULL, 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void simulated_node_close(struct node_meters *meters)
{
    node_meters_close(meters);
    is_stopping = true;
    thread_join(updater);
    nftw(root, remove_entry, 8, FTW_DEPTH);
}
