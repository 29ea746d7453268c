/* Exports a run in the Trace Event format, which Perfetto opens. Each node appears as a process. The JSON is written
 * event by event, since it can be huge. */
#include "cli/export/export.h"
#include "cli/export/trace.h"
#include "cli/shared/json.h"

#include <inttypes.h>

struct events {
    FILE *out;
    struct trace_track track;
    int track_number;
    uint64_t power_end; /* when the track's last value, `watts`, ends; 0 if there is none */
    double watts;
};

/* Leaves the event's object open, so that the caller can add "args". `type` is the format's "ph". */
static void put_event(const struct events *events, char type, uint64_t time, const char *name)
{
    json_t *text = json_text(name);
    (void)fprintf(events->out, ",\n{\"ph\":\"%c\",\"ts\":%.3f,\"pid\":%d,\"tid\":%d,\"name\":", type,
                  (double)time / 1000, events->track.node + 1, events->track_number);
    json_dumpf(text, events->out, JSON_ENCODE_ANY);
    json_decref(text);
}

static void put_name(const struct events *events, const char *what, const char *name)
{
    json_t *arguments = json_pack("{so}", "name", json_text(name));
    put_event(events, 'M', 0, what);
    (void)fputs(",\"args\":", events->out);
    json_dumpf(arguments, events->out, JSON_COMPACT);
    (void)fputc('}', events->out);
    json_decref(arguments);
}

static void put_watts(const struct events *events, uint64_t time)
{
    put_event(events, 'C', time, events->track.name);
    (void)fprintf(events->out, ",\"args\":{\"W\":%.7g}}", events->watts);
}

/* Perfetto draws a counter's value only up to the next value, so the last is repeated at its end. */
static void end_track(struct events *events)
{
    if (events->power_end > 0)
        put_watts(events, events->power_end);
    events->power_end = 0;
}

static void begin_track(void *self, const struct trace_track *track)
{
    struct events *events = self;
    end_track(events);
    events->track = *track;
    events->track_number++;
    if (track->kind != TRACK_OF_POWER)
        put_name(events, "thread_name", track->name);
}

static void enter(void *self, uint64_t time, const char *name, const int64_t *step)
{
    const struct events *events = self;
    put_event(events, 'B', time, name);
    if (step)
        (void)fprintf(events->out, ",\"args\":{\"step\":%" PRId64 "}", *step);
    (void)fputc('}', events->out);
}

static void leave(void *self, uint64_t time, const char *name)
{
    put_event(self, 'E', time, name);
    (void)fputc('}', ((struct events *)self)->out);
}

/* A counter can't have an unknown value, so a gap is shown as a slice beside the counter. */
static void power(void *self, uint64_t start, uint64_t end, double watts)
{
    struct events *events = self;
    if (!isfinite(watts)) {
        enter(self, start, "power not measured", NULL);
        leave(self, end, "power not measured");
        return;
    }
    events->watts = watts;
    events->power_end = end;
    put_watts(events, start);
}

int export_perfetto(FILE *out, const void *request)
{
    const struct result *result = ((const struct export_request *)request)->result;
    struct events events = {.out = out};
    (void)fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{\"ph\":\"M\",\"ts\":0,\"pid\":1,\"tid\":0,\"name\":"
                "\"process_sort_index\",\"args\":{\"sort_index\":0}}",
                out);
    for (; (size_t)events.track.node < result->node_count; events.track.node++)
        put_name(&events, "process_name", result->nodes[events.track.node].host);
    const struct trace_sink sink = {
        .self = &events, .out = out, .begin_track = begin_track, .enter = enter, .leave = leave, .power = power};
    const int status = trace_walk(result, &sink);
    end_track(&events);
    (void)fputs("\n]}\n", out);
    return status;
}
