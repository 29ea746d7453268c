/* `pm-mpi sensors`: lists this node's sensors with live readings, and checks or watches them. */
#include "cli/sensors/live_sensors.h"
#include "cli/shared/command.h"
#include "cli/shared/json.h"
#include "cli/shared/text_table.h"
#include "common/base/text.h"
#include "common/settings/settings.h"
#include "common/tables/describe.h"

#include <sys/utsname.h>
#include <unistd.h>

#define LIST_DURATION (500 * MILLISECOND)
#define CHECK_DURATION (2 * SECOND)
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
    return json_pack("{ss sososo so ss sb so so so}", "library_version", PM_MPI_VERSION, "host",
                     json_text(system.nodename), "kernel", json_text(system.release), "architecture",
                     json_text(system.machine), "sysfs_root", json_text(settings_sysfs_root()), "scope",
                     scope_name(node_meters_scope(live->meters)), "estimated", node_meters_is_estimate(live->meters),
                     "power_w", json_measured(live->power_w), "sensors", sensors, "missing", missing);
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

static int64_t seconds_option(const char *text)
{
    char *end;
    double seconds = text_to_double(text, &end);
    if (!(seconds >= 0.1 && seconds <= 3600) || !text_is_blank(end))
        usage_error(&sensors_command, "--seconds takes a number from 0.1 to 3600, not \"%s\"", text);
    return llround(seconds * 1e9);
}

static int sensors_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'},        {"check", no_argument, NULL, 'c'},
        {"watch", no_argument, NULL, 'w'},       {"seconds", required_argument, NULL, 's'},
        {"count", required_argument, NULL, 'n'}, {0}};
    bool as_json = false, check = false, watching = false;
    long count = 0;
    int64_t duration = 0;
    for (int option; (option = next_option(&sensors_command, argc, argv, "", options)) != OPTIONS_END;) {
        char *end;
        if (option == 's')
            duration = seconds_option(optarg);
        as_json |= option == 'j';
        check |= option == 'c';
        watching |= option == 'w' || option == 'n';
        if (option == 'n' && ((count = strtol(optarg, &end, 10)) < 1 || !text_is_blank(end)))
            usage_error(&sensors_command, "--count takes a whole number from 1, not \"%s\"", optarg);
    }
    if (optind < argc)
        usage_error(&sensors_command, "sensors takes no argument such as \"%s\"", argv[optind]);
    if (check && watching)
        usage_error(&sensors_command, "--check and --watch can't be used together");

    struct settings settings;
    struct live_sensors live;
    settings_load(&settings, API_PM);
    if (duration == 0 && check)
        duration = CHECK_DURATION;
    else if (duration == 0)
        duration = watching ? WATCH_PERIOD : LIST_DURATION;
    if (check)
        settings.sources.interval = MILLISECOND;
    live_sensors_open(&live, &settings.sources);
    int status =
        watching && live.count ? watch(&live, duration, count, as_json) : print_once(&live, duration, check, as_json);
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
            "  --check      load the CPUs for 2 s, and test whether each meter moves and agrees with itself\n"
            "  --watch      show the power every second until interrupted\n"
            "  --count N    watch N times\n"
            "  --seconds S  measure each reading over S seconds\n"
            "  --json       print JSON\n\n"
            "Examples:\n"
            "  srun --nodes=1 pm-mpi sensors\n"
            "  pm-mpi sensors --check --json > attach-to-bug-report.json\n",
    .main = sensors_main,
};
