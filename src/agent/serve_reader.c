/* A reader: the only process that loads a vendor's library. It sees the devices of the rank that started it. */
#include "agent/readers/exchange.h"
#include "agent/roles.h"
#include "common/base/text.h"
#include "common/protocol/messages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct sensor_set set;

static void discover(struct connection *agent, const struct reader_discover *request)
{
    set.source = sources[request->source];
    set.options = request->options;
    text_copy(set.root, sizeof set.root, request->sysfs_root);
    set.is_second_try = request->first_try.needs_fresh_process;
    set.absence_is_problem = request->first_try.absence_is_problem;
    memcpy(set.absence, request->first_try.absence, sizeof set.absence);
    memcpy(set.remark, request->first_try.remark, sizeof set.remark);
    set.source->discover(&set);
    struct reader_sensors found = {.absence_is_problem = set.absence_is_problem,
                                   .sees_only_unmetered_dies = set.sees_only_unmetered_dies,
                                   .needs_fresh_process = set.needs_fresh_process,
                                   .count = set.count};
    memcpy(found.remark, set.remark, sizeof found.remark);
    memcpy(found.absence, set.absence, sizeof found.absence);
    connection_send_with_body(agent, READER_SENSORS, &found, sizeof found, set.sensors,
                              set.count * sizeof *set.sensors);
}

static void read_sensors(struct connection *agent, const struct reader_request *request, int64_t cpu_time_before)
{
    struct reading readings[MAX_SENSORS];
    for (size_t i = 0; i < set.count; i++)
        readings[i] = (struct reading){.value = NAN};
    memcpy(set.is_skipped, request->is_skipped, sizeof set.is_skipped);
    set.source->read(&set, request->with_gauges, readings);
    static int64_t told_cpu_time;
    const struct reader_readings head = {.new_cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID) - told_cpu_time,
                                         .cpu_time = clock_thread_cpu_time() - cpu_time_before};
    told_cpu_time += head.new_cpu_time;
    connection_send_with_body(agent, READER_READINGS, &head, sizeof head, readings, set.count * sizeof *readings);
}

/* The helper's descriptors stay open across the exec. Returns only on failure. */
static void start_afresh(void)
{
    unsetenv("LD_PRELOAD");
    execl("/proc/self/exe", program_invocation_name, ROLE_READER, (char *)NULL);
}

void serve_reader(struct connection *agent)
{
    struct received message;
    if (!connection_await(agent, &message, INT64_MAX))
        return;
    discover(agent, message.data);
    if (set.needs_fresh_process) {
        start_afresh();
        return;
    }
    const int64_t cpu_time = clock_thread_cpu_time();
    while (connection_await(agent, &message, INT64_MAX))
        read_sensors(agent, message.data, cpu_time);
}
