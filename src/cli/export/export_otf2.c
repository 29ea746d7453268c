/* Exports a run as an OTF2 archive: a location for each track, in a group for each rank, on a system tree of nodes. */
#include "cli/export/export.h"
#include "cli/shared/command.h"
#include "config.h"

#include "common/base/clock.h"

#ifdef HAVE_OTF2
#include "cli/export/trace.h"
#include "cli/shared/json.h"
#include "cli/shared/printable.h"
#include "common/base/text.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <otf2/otf2.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

struct archive {
    const struct result *result;
    OTF2_Archive *handle;
    OTF2_EvtWriter *events;
    json_t *strings, *regions, *groups; /* hash tables from a name to its OTF2 reference; see number_of */
    json_t *metrics;                    /* for each track of power: [name, location, group] */
    json_t *locations;                  /* for each track: [name, group, is a metric, number of events] */
    OTF2_MetricRef metric;              /* of the current track */
    uint64_t end;                       /* the time of the latest event */
};

static OTF2_ErrorCode first_error;

static OTF2_ErrorCode note_error(void *unused, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode error, const char *format, va_list arguments)
{
    (void)unused, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (first_error == OTF2_SUCCESS && error > OTF2_SUCCESS)
        first_error = error;
    return error;
}

static OTF2_FlushType always_flush(void *unused, OTF2_FileType type, OTF2_LocationRef location, void *writer,
                                   bool final)
{
    (void)unused, (void)type, (void)location, (void)writer, (void) final;
    return OTF2_FLUSH;
}

/* Numbers keys from 0, in the order in which they are first met. */
static uint32_t number_of(json_t *numbers, const char *key)
{
    if (!json_object_get(numbers, key))
        json_object_set_new_nocheck(numbers, key, json_integer((json_int_t)json_object_size(numbers)));
    return (uint32_t)json_integer_value(json_object_get(numbers, key));
}

static void end_track(struct archive *archive)
{
    uint64_t count = 0;
    if (!archive->events)
        return;
    OTF2_EvtWriter_GetNumberOfEvents(archive->events, &count);
    json_array_append_new(json_array_get(archive->locations, json_array_size(archive->locations) - 1),
                          json_integer((json_int_t)count));
    OTF2_Archive_CloseEvtWriter(archive->handle, archive->events);
}

/* A location that is no CPU must record an instance of an abstract class. The two share one range of references. */
static OTF2_MetricRef instance_of(size_t track)
{
    return (OTF2_MetricRef)(2 * track + 1);
}

/* A group's key is "NODE RANK". A track of power goes in the group of its node's monitor rank. */
static void begin_track(void *self, const struct trace_track *track)
{
    struct archive *archive = self;
    char group[32];
    end_track(archive);
    text_format(group, sizeof group, "%d %d", track->node,
                track->rank >= 0 || archive->result->node_count == 0 ? track->rank
                                                                     : archive->result->nodes[track->node].rank);
    archive->events = OTF2_Archive_GetEvtWriter(archive->handle, json_array_size(archive->locations));
    json_array_append_new(archive->locations,
                          json_pack("[iib]", (int)number_of(archive->strings, track->name),
                                    (int)number_of(archive->groups, group), track->kind == TRACK_OF_POWER));
    if (track->kind != TRACK_OF_POWER)
        return;
    archive->metric = instance_of(json_array_size(archive->metrics));
    json_array_append_new(archive->metrics, json_pack("[iii]", (int)number_of(archive->strings, track->name),
                                                      (int)json_array_size(archive->locations) - 1,
                                                      (int)number_of(archive->groups, group)));
}

static void enter(void *self, uint64_t time, const char *name, const int64_t *step)
{
    struct archive *archive = self;
    (void)step;
    OTF2_EvtWriter_Enter(archive->events, NULL, time, number_of(archive->regions, name));
}

static void leave(void *self, uint64_t time, const char *name)
{
    struct archive *archive = self;
    OTF2_EvtWriter_Leave(archive->events, NULL, time, number_of(archive->regions, name));
    archive->end = time > archive->end ? time : archive->end;
}

/* The metric is OTF2_METRIC_ABSOLUTE_LAST, so a value is dated at the end of the time that it covers. */
static void power(void *self, uint64_t start, uint64_t end, double watts)
{
    struct archive *archive = self;
    (void)start;
    OTF2_EvtWriter_Metric(archive->events, NULL, end, archive->metric, 1, &(OTF2_Type){OTF2_TYPE_DOUBLE},
                          &(OTF2_MetricValue){.floating_point = watts});
    archive->end = end > archive->end ? end : archive->end;
}

/* Returns a string's reference, and writes its definition if the string is new. */
static OTF2_StringRef define_string(struct archive *archive, OTF2_GlobalDefWriter *writer, const char *text)
{
    const size_t known = json_object_size(archive->strings);
    const uint32_t number = number_of(archive->strings, text);
    if (number == known)
        OTF2_GlobalDefWriter_WriteString(writer, number, text);
    return number;
}

static void define_locations(struct archive *archive, OTF2_GlobalDefWriter *writer)
{
    const OTF2_StringRef job = define_string(archive, writer, "job"), node = define_string(archive, writer, "node");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, job, job, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < archive->result->node_count || i == 0; i++)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(
            writer, i + 1, define_string(archive, writer, printable(result_host(archive->result, (int32_t)i)).text),
            node, 0);
    const char *key;
    json_t *value;
    json_object_foreach (archive->groups, key, value) {
        char name[32], *rank;
        const uint32_t parent = (uint32_t)strtoul(key, &rank, 10) + 1;
        text_format(name, sizeof name, "rank%s", rank);
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, (uint32_t)json_integer_value(value),
                                                define_string(archive, writer, name), OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                parent, OTF2_UNDEFINED_LOCATION_GROUP);
    }
    size_t index;
    json_array_foreach (archive->locations, index, value) {
        int name, group, is_metric;
        json_int_t events;
        if (json_unpack(value, "[iibI]", &name, &group, &is_metric, &events) == 0)
            OTF2_GlobalDefWriter_WriteLocation(writer, index, (uint32_t)name,
                                               is_metric ? OTF2_LOCATION_TYPE_METRIC : OTF2_LOCATION_TYPE_CPU_THREAD,
                                               (uint64_t)events, (uint32_t)group);
    }
}

static void write_definitions(struct archive *archive)
{
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(archive->handle);
    OTF2_GlobalDefWriter_WriteClockProperties(writer, SECOND, 0, archive->end + 1, OTF2_UNDEFINED_TIMESTAMP);
    const char *name;
    json_t *value;
    json_object_foreach (archive->strings, name, value)
        OTF2_GlobalDefWriter_WriteString(writer, (uint32_t)json_integer_value(value), name);
    const OTF2_StringRef none = define_string(archive, writer, ""), unit = define_string(archive, writer, "W");
    define_locations(archive, writer);
    json_object_foreach (archive->regions, name, value) {
        const OTF2_StringRef text = define_string(archive, writer, name);
        OTF2_GlobalDefWriter_WriteRegion(
            writer, (uint32_t)json_integer_value(value), text, text, none, OTF2_REGION_ROLE_FUNCTION,
            text_after(name, "MPI_") ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER, OTF2_REGION_FLAG_NONE, none, 0, 0);
    }
    size_t track;
    json_array_foreach (archive->metrics, track, value) {
        const OTF2_MetricMemberRef member = (uint32_t)track;
        const OTF2_MetricRef instance = instance_of(track), class = instance - 1;
        int text = 0, location = 0, group = 0;
        json_unpack(value, "[iii]", &text, &location, &group);
        OTF2_GlobalDefWriter_WriteMetricMember(writer, member, (uint32_t)text, none, OTF2_METRIC_TYPE_OTHER,
                                               OTF2_METRIC_ABSOLUTE_LAST, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, unit);
        OTF2_GlobalDefWriter_WriteMetricClass(writer, class, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
                                              OTF2_RECORDER_KIND_ABSTRACT);
        OTF2_GlobalDefWriter_WriteMetricInstance(writer, instance, class, (uint64_t)location, OTF2_SCOPE_LOCATION_GROUP,
                                                 (uint64_t)group);
    }
}

static int write_archive(const char *folder, const char *name, const struct result *result)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    OTF2_Error_RegisterCallback(note_error, NULL);
    struct archive archive = {.result = result,
                              .handle =
                                  OTF2_Archive_Open(folder, name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                                    OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)};
    archive.strings = json_object();
    archive.regions = json_object();
    archive.metrics = json_array();
    archive.groups = json_object();
    archive.locations = json_array();
    /* This array owns all five, so that one call frees them. */
    json_t *all =
        json_pack("[ooooo]", archive.strings, archive.regions, archive.metrics, archive.groups, archive.locations);
    OTF2_Archive_SetFlushCallbacks(archive.handle, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive.handle);
    OTF2_Archive_SetCreator(archive.handle, "pm_mpi " PM_MPI_VERSION);
    OTF2_Archive_OpenEvtFiles(archive.handle);
    const struct trace_sink sink = {
        .self = &archive, .begin_track = begin_track, .enter = enter, .leave = leave, .power = power};
    const int status = trace_walk(result, &sink);
    end_track(&archive);
    OTF2_Archive_CloseEvtFiles(archive.handle);
    /* OTF2's tools expect a file of definitions for each location, even an empty one. */
    OTF2_Archive_OpenDefFiles(archive.handle);
    for (size_t i = 0; i < json_array_size(archive.locations); i++)
        OTF2_Archive_CloseDefWriter(archive.handle, OTF2_Archive_GetDefWriter(archive.handle, i));
    OTF2_Archive_CloseDefFiles(archive.handle);
    write_definitions(&archive);
    OTF2_Archive_Close(archive.handle);
    json_decref(all);
    return first_error == OTF2_SUCCESS
               ? status
               : failure("cannot write the archive: %s", OTF2_Error_GetDescription(first_error));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* Moves the archive's folder and two files out of `scratch`. The anchor file, NAME.otf2, comes last, so that no tool
 * sees half an archive. */
static bool move_into_place(const char *scratch, const char *name, const char *stem)
{
    static const char *const endings[] = {"", ".def", ".otf2"};
    char from[PATH_MAX], to[PATH_MAX];
    bool moved = true;
    for (size_t i = 0; moved && i < COUNT_OF(endings); i++)
        moved = text_format(from, sizeof from, "%s/%s%s", scratch, name, endings[i]) &&
                text_format(to, sizeof to, "%s%s", stem, endings[i]) && rename(from, to) == 0;
    return moved;
}

int export_otf2(const char *path, const struct export_request *request)
{
    char stem[PATH_MAX], scratch[PATH_MAX];
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    const bool names_anchor = length > 5 && !strcmp(path + length - 5, ".otf2") && path[length - 6] != '/';
    text_format(stem, sizeof stem, "%.*s", (int)length - (names_anchor ? 5 : 0), path);
    const char *name = !names_anchor ? "traces" : path_last_name(stem);
    text_format(scratch, sizeof scratch, "%s.part%d", stem, (int)getpid());
    if (mkdir(scratch, 0777) != 0)
        return failure("cannot write %s: %s", path, strerror(errno));
    (void)signal(SIGXFSZ, SIG_IGN);
    int status = write_archive(scratch, name, request->result);
    if (status == EXIT_SUCCESS && (names_anchor ? !move_into_place(scratch, name, stem) : rename(scratch, stem) != 0))
        status = failure("cannot write %s: %s is in the way (%s)", path, stem, strerror(errno));
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return status;
}
#else
int export_otf2(const char *path, const struct export_request *request)
{
    (void)path, (void)request;
    return failure("this pm-mpi was built without OTF2. Configure it with --with-otf2=DIR, or use --format perfetto");
}
#endif
