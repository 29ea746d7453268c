/* `pm-mpi sensors`: lists this node's sensors with live readings, and checks or watches them. */
#include "cli/sensors/capture.h"
#include "cli/sensors/live_sensors.h"
#include "cli/shared/command.h"
#include "cli/shared/json.h"
#include "cli/shared/output.h"
#include "cli/shared/printable.h"
#include "cli/shared/text_table.h"
#include "common/base/text.h"
#include "common/settings/settings.h"
#include "common/tables/describe.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define LIST_DURATION (500 * MILLISECOND)
#define CHECK_DURATION (2 * SECOND)
#define CAPTURE_DURATION (4 * SECOND)
#define LONGEST_CAPTURE (60 * SECOND)
#define WATCH_PERIOD SECOND
#define WATCH_LAG (300 * MILLISECOND) /* so that slow meters have caught up */
#define CLEAR_SCREEN "\033[H\033[2J"

static const char *origin_of_total(const struct node_meters *meters)
{
    if (node_meters_is_estimate(meters))
        return "an estimate";
    return node_meters_scope(meters) == SCOPE_NODE ? "from a whole-node meter"
                                                   : "a sum of parts that leaves out the rest of the node";
}

static void print_list(const struct live_sensors *live)
{
    struct text_table table;
    text_table_start(&table, "<source\t<meter\t<covers\tpower\tits own reading\t<method\t<counted in\t<note");
    for (const struct live_sensor *sensor = live->sensors; sensor < live->sensors + live->count; sensor++) {
        const struct sensor_row *row = &sensor->row;
        char note[2 * NOTE_SIZE];
        flags_describe(row->flags, note, sizeof note);
        if (sensor->note[0])
            text_join(note, sizeof note, "; ", "%s", sensor->note);
        text_table_add(&table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", row->source, row->name, row->domain,
                       show_watts(sensor->power_w).text, describe_reported(row, sensor->reported).text, row->method,
                       describe_role(row), note);
    }
    text_table_print(stdout, &table);
    text_table_free(&table);
    if (node_meters_scope(live->meters) == SCOPE_NONE)
        puts("No meter can be read here. PM_MPI_SOURCES=auto,model gives an estimate.");
    else
        printf("\nNode total: %s, %s.\n", isnan(live->power_w) ? "unknown" : show_watts(live->power_w).text,
               origin_of_total(live->meters));
    if (node_meters_remarks(live->meters)[0])
        printf("On this node, %s.\n", printable(node_meters_remarks(live->meters)).text);
}

static void print_unused_sources(const struct live_sensors *live)
{
    struct text_table table;
    text_table_start(&table, "<source\t<why");
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (node_meters_absence(live->meters, i))
            text_table_add(&table, "%s\t%s", source_kinds[i].name, node_meters_absence(live->meters, i));
    puts("\nNot in use");
    text_table_print(stdout, &table);
    text_table_free(&table);
}

static void print_check(const struct live_sensors *live)
{
    static const char *const agreements[] = {
        [AGREEMENT_UNKNOWN] = "-", [AGREEMENT_GOOD] = "yes", [AGREEMENT_BAD] = "NO"};
    struct text_table table;
    text_table_start(&table, "<source\t<meter\t<moves\ttick\tsource's read cost\tfrom energy\tfrom power\t<agree");
    for (const struct live_sensor *sensor = live->sensors; sensor < live->sensors + live->count; sensor++)
        if (!describe_is_gauge(&sensor->row))
            text_table_add(&table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", sensor->row.source, sensor->row.name,
                           sensor->moves ? "yes" : "NO", show_seconds(sensor->real_tick_s).text,
                           show_seconds(sensor->read_cost_s).text,
                           show_watts(sensor->has_counter && sensor->moves ? sensor->power_w : NAN).text,
                           show_watts(sensor->row.mean_reported).text, agreements[sensor->agreement]);
    if (live->count)
        printf("\nWith every CPU busy for %.1f s (a tick under 4 ms may be shorter than it shows)\n",
               to_seconds(live->time - live->begin));
    text_table_print(stdout, &table);
    text_table_free(&table);
}

static json_t *sensor_json(const struct live_sensor *sensor, bool checked)
{
    json_t *object = json_row(&sensors_table, &sensor->row);
    json_object_del(object, "node");
    json_object_del(object, "own");
    json_object_set_new(object, "note", json_text(sensor->note));
    json_object_set_new(object, "power_w", json_measured(sensor->power_w));
    if (checked && !describe_is_gauge(&sensor->row))
        json_object_update_new(object, json_pack("{sbsososo}", "moves", sensor->moves, "real_tick_s",
                                                 json_measured(sensor->real_tick_s), "read_cost_s",
                                                 json_measured(sensor->read_cost_s), "agrees_with_power",
                                                 sensor->agreement == AGREEMENT_UNKNOWN
                                                     ? json_null()
                                                     : json_boolean(sensor->agreement == AGREEMENT_GOOD)));
    return object;
}

static json_t *live_sensors_json(const struct live_sensors *live, bool checked)
{
    json_t *sensors = json_array(), *missing = json_array();
    for (size_t i = 0; i < live->count; i++)
        json_array_append_new(sensors, sensor_json(&live->sensors[i], checked));
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (node_meters_absence(live->meters, i))
            json_array_append_new(missing, json_pack("{ssso}", "source", source_kinds[i].name, "reason",
                                                     json_text(node_meters_absence(live->meters, i))));
    struct utsname system = {0};
    uname(&system);
    return json_pack("{ss sososo so ss sb so so so so}", "library_version", PM_MPI_VERSION, "host",
                     json_text(system.nodename), "kernel", json_text(system.release), "architecture",
                     json_text(system.machine), "sysfs_root", json_text(settings_sysfs_root()), "scope",
                     scope_name(node_meters_scope(live->meters)), "estimated", node_meters_is_estimate(live->meters),
                     "power_w", json_measured(live->power_w), "sensors", sensors, "missing", missing, "remarks",
                     json_text(node_meters_remarks(live->meters)));
}

/* Prints the list `count` times, or until interrupted if `count` is 0. */
static int watch(struct live_sensors *live, int64_t period, long count, bool as_json)
{
    for (long shown = 0; (count == 0 || shown < count) && !ferror(stdout); shown++) {
        int64_t time = max_i64(live->time + period, clock_now() - WATCH_LAG);
        node_meters_note_mark(live->meters, time, false);
        while (clock_now() < time + WATCH_LAG || node_meters_known_until(live->meters, clock_now()) < time)
            clock_nap(20 * MILLISECOND);
        live_sensors_update(live, time);
        if (as_json) {
            json_write(live_sensors_json(live, false), stdout);
        } else {
            const char *separator = shown ? "\n" : "";
            printf("%sAfter %.1f s\n", isatty(STDOUT_FILENO) ? CLEAR_SCREEN : separator,
                   to_seconds(time - live->begin));
            print_list(live);
        }
        (void)fflush(stdout);
    }
    return EXIT_SUCCESS;
}

static int print_once(struct live_sensors *live, int64_t duration, bool check, bool as_json)
{
    if (check && live->count) {
        node_meters_hurry(live->meters, true);
        keep_cpus_busy(duration);
    } else if (live->count) {
        clock_nap(duration);
    }
    int64_t end = clock_now();
    node_meters_end(live->meters, end);
    live_sensors_update(live, end);
    if (as_json)
        return json_write(live_sensors_json(live, check), stdout);
    print_list(live);
    if (check)
        print_check(live);
    print_unused_sources(live);
    return EXIT_SUCCESS;
}

static int write_capture(FILE *out, const void *capture)
{
    return json_dumpf(capture, out, JSON_COMPACT | JSON_REAL_PRECISION(15)) == 0 && fputc('\n', out) != EOF
               ? EXIT_SUCCESS
               : failure("cannot write the capture");
}

/* The second half is under load, so that the capture shows how each meter follows a change. */
static int capture(struct live_sensors *live, int64_t duration, const char *path)
{
    capture_begin(settings_sysfs_root());
    clock_nap(duration / 2);
    keep_cpus_busy(duration / 2);
    const int64_t end = clock_now();
    node_meters_end(live->meters, end);
    live_sensors_update(live, end);
    json_t *json = capture_end(live_sensors_json(live, false));
    const int status = output_write(path, write_capture, json);
    if (status == EXIT_SUCCESS && strcmp(path, "-") != 0)
        printf("Saved %.1f s of this node's meters in %s. The file names no host and no user.\n", to_seconds(duration),
               printable(path).text);
    json_decref(json);
    return status;
}

static int64_t seconds_option(const char *text)
{
    char *end;
    double seconds = text_to_double(text, &end);
    if (!(seconds >= 0.1 && seconds <= 3600) || !text_is_blank(end))
        usage_error(&sensors_command, "--seconds takes a number from 0.1 to 3600, not \"%s\"", text);
    return llround(seconds * 1e9);
}

struct request {
    bool as_json, checks, watches;
    const char *capture_path;
    long count;
    int64_t duration; /* 0 if it was not given */
};

static struct request parse_options(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                            {"check", no_argument, NULL, 'c'},
                                            {"watch", no_argument, NULL, 'w'},
                                            {"seconds", required_argument, NULL, 's'},
                                            {"count", required_argument, NULL, 'n'},
                                            {"capture", required_argument, NULL, 'p'},
                                            {0}};
    struct request request = {0};
    for (int option; (option = next_option(&sensors_command, argc, argv, "", options)) != OPTIONS_END;) {
        char *end;
        if (option == 's')
            request.duration = seconds_option(optarg);
        if (option == 'p')
            request.capture_path = optarg;
        request.as_json |= option == 'j';
        request.checks |= option == 'c';
        request.watches |= option == 'w' || option == 'n';
        if (option == 'n' && ((request.count = strtol(optarg, &end, 10)) < 1 || !text_is_blank(end)))
            usage_error(&sensors_command, "--count takes a whole number from 1, not \"%s\"", optarg);
    }
    if (optind < argc)
        usage_error(&sensors_command, "sensors takes no argument such as \"%s\"", argv[optind]);
    if (request.checks && request.watches)
        usage_error(&sensors_command, "--check and --watch can't be used together");
    if (request.capture_path && (request.checks || request.watches))
        usage_error(&sensors_command, "--capture can't be used with --check or --watch");
    if (request.capture_path && request.duration > LONGEST_CAPTURE)
        usage_error(&sensors_command, "a capture lasts at most %.0f s", to_seconds(LONGEST_CAPTURE));
    return request;
}

static int64_t usual_duration(const struct request *request)
{
    if (request->capture_path)
        return CAPTURE_DURATION;
    if (request->checks)
        return CHECK_DURATION;
    return request->watches ? WATCH_PERIOD : LIST_DURATION;
}

static int sensors_main(int argc, char **argv)
{
    const struct request request = parse_options(argc, argv);
    const int64_t duration = request.duration ? request.duration : usual_duration(&request);
    struct settings settings;
    struct live_sensors live;
    int status;
    settings_load(&settings, API_PM);
    if (request.checks)
        settings.sources.interval = MILLISECOND;
    if (request.capture_path)
        settings.sources.interval = CAPTURE_PERIOD;
    live_sensors_open(&live, &settings.sources);
    if (request.capture_path)
        status = capture(&live, duration, request.capture_path);
    else if (request.watches && live.count)
        status = watch(&live, duration, request.count, request.as_json);
    else
        status = print_once(&live, duration, request.checks, request.as_json);
    live_sensors_close(&live);
    return status;
}

const struct command sensors_command = {
    .name = "sensors",
    .summary = "list this node's meters, and why any are missing",
    .help = "Usage: pm-mpi sensors [OPTION]...\n"
            "List this node's meters with a live reading, what is counted, and why each missing source is missing.\n"
            "It follows PM_MPI_SOURCES, PM_MPI_SYSFS_ROOT and PM_MPI_MODEL, as a job does.\n\n"
            "Options:\n"
            "  --check         load the CPUs for 2 s, and test whether each meter moves and agrees with itself\n"
            "  --watch         show the power every second until interrupted\n"
            "  --count N       watch N times\n"
            "  --capture FILE  save 4 s of the meters' raw readings, with no host or user name, for a bug report\n"
            "  --seconds S     measure each reading, or capture, over S seconds\n"
            "  --json          print JSON\n\n"
            "Examples:\n"
            "  srun --nodes=1 pm-mpi sensors\n"
            "  srun --nodes=1 pm-mpi sensors --capture attach-to-bug-report.json\n",
    .main = sensors_main,
};
