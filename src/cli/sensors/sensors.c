#include "cli/sensors/survey.h"
#include "cli/shared/command.h"
#include "cli/shared/grid.h"
#include "cli/shared/json.h"
#include "common/base/text.h"
#include "common/settings/settings.h"
#include "common/tables/describe.h"

#include <sys/utsname.h>
#include <unistd.h>

#define LIST_DURATION (500 * MILLISECOND)
#define CHECK_DURATION (2 * SECOND)
#define WATCH_PERIOD SECOND
#define WATCH_LAG (300 * MILLISECOND) /* so that slow meters have caught up */

static void print_list(const struct survey *survey)
{
    struct grid grid;
    grid_start(&grid, "<source\t<meter\t<covers\tpower\tits own reading\t<method\t<counted in\t<note");
    for (const struct surveyed *sensor = survey->sensors; sensor < survey->sensors + survey->count; sensor++) {
        const struct sensor_row *row = &sensor->row;
        char note[2 * NOTE_SIZE];
        flags_describe(row->flags, note, sizeof note);
        if (sensor->note[0])
            text_join(note, sizeof note, "; ", "%s", sensor->note);
        grid_add(&grid, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", row->source, row->name, row->domain,
                 show_watts(sensor->power_w).text, describe_reported(row, sensor->reported).text, row->method,
                 describe_role(row), note);
    }
    grid_print(stdout, &grid);
    grid_free(&grid);
    if (meter_scope(survey->meter) == SCOPE_NONE)
        puts("No meter can be read here. PM_MPI_SOURCES=auto,model gives an estimate.");
    else
        printf("\nNode total: %s, %s.\n", isnan(survey->power_w) ? "unknown" : show_watts(survey->power_w).text,
               meter_is_estimate(survey->meter)           ? "an estimate"
               : meter_scope(survey->meter) == SCOPE_NODE ? "from a whole-node meter"
                                                          : "a sum of parts that leaves out the rest of the node");
}

static void print_absences(const struct survey *survey)
{
    struct grid grid;
    grid_start(&grid, "<source\t<why");
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (meter_absence(survey->meter, i))
            grid_add(&grid, "%s\t%s", source_kinds[i].name, meter_absence(survey->meter, i));
    puts("\nNot in use");
    grid_print(stdout, &grid);
    grid_free(&grid);
}

static void print_check(const struct survey *survey)
{
    static const char *const agreements[] = {
        [AGREEMENT_UNKNOWN] = "-", [AGREEMENT_GOOD] = "yes", [AGREEMENT_BAD] = "NO"};
    struct grid grid;
    grid_start(&grid, "<source\t<meter\t<moves\ttick\tsource's read cost\tfrom energy\tfrom power\t<agree");
    for (const struct surveyed *sensor = survey->sensors; sensor < survey->sensors + survey->count; sensor++)
        if (!describe_is_gauge(&sensor->row))
            grid_add(&grid, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", sensor->row.source, sensor->row.name,
                     sensor->moves ? "yes" : "NO", show_seconds(sensor->real_tick_s).text,
                     show_seconds(sensor->read_cost_s).text,
                     show_watts(sensor->has_counter && sensor->moves ? sensor->power_w : NAN).text,
                     show_watts(sensor->row.mean_reported).text, agreements[sensor->agreement]);
    if (survey->count)
        printf("\nWith every CPU busy for %.1f s (a tick under 4 ms may be shorter than it shows)\n",
               to_seconds(survey->time - survey->begin));
    grid_print(stdout, &grid);
    grid_free(&grid);
}

static json_t *sensor_json(const struct surveyed *sensor, bool checked)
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

static json_t *survey_json(const struct survey *survey, bool checked)
{
    json_t *sensors = json_array(), *missing = json_array();
    for (size_t i = 0; i < survey->count; i++)
        json_array_append_new(sensors, sensor_json(&survey->sensors[i], checked));
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (meter_absence(survey->meter, i))
            json_array_append_new(missing, json_pack("{ssso}", "source", source_kinds[i].name, "reason",
                                                     json_text(meter_absence(survey->meter, i))));
    struct utsname system = {0};
    uname(&system);
    return json_pack("{ss sososo so ss sb so so so}", "library_version", PM_MPI_VERSION, "host",
                     json_text(system.nodename), "kernel", json_text(system.release), "architecture",
                     json_text(system.machine), "sysfs_root", json_text(settings_sysfs_root()), "scope",
                     scope_name(meter_scope(survey->meter)), "estimated", meter_is_estimate(survey->meter), "power_w",
                     json_measured(survey->power_w), "sensors", sensors, "missing", missing);
}

static int watch(struct survey *survey, int64_t period, long count, bool as_json)
{
    for (long shown = 0; (count == 0 || shown < count) && !ferror(stdout); shown++) {
        int64_t time = max_i64(survey->time + period, clock_now() - WATCH_LAG);
        meter_note_mark(survey->meter, time, false);
        while (clock_now() < time + WATCH_LAG || meter_horizon(survey->meter, clock_now()) < time)
            clock_nap(20 * MILLISECOND);
        survey_update(survey, time);
        if (as_json) {
            json_write(survey_json(survey, false), stdout);
        } else {
            printf("%sAfter %.1f s\n",
                   isatty(STDOUT_FILENO) ? "\033[H\033[2J"
                   : shown               ? "\n"
                                         : "",
                   to_seconds(time - survey->begin));
            print_list(survey);
        }
        (void)fflush(stdout);
    }
    return EXIT_SUCCESS;
}

static int show_once(struct survey *survey, int64_t duration, bool check, bool as_json)
{
    if (check && survey->count) {
        meter_hurry(survey->meter, true);
        survey_load_cpus(duration);
    } else if (survey->count) {
        clock_nap(duration);
    }
    int64_t end = clock_now();
    meter_end(survey->meter, end);
    survey_update(survey, end);
    if (as_json)
        return json_write(survey_json(survey, check), stdout);
    print_list(survey);
    if (check)
        print_check(survey);
    print_absences(survey);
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

static int run(int argc, char **argv)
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
    struct survey survey;
    settings_load(&settings, API_PM);
    if (duration == 0)
        duration = check ? CHECK_DURATION : watching ? WATCH_PERIOD : LIST_DURATION;
    if (check)
        settings.sources.interval = MILLISECOND;
    survey_open(&survey, &settings.sources);
    int status = watching && survey.count ? watch(&survey, duration, count, as_json)
                                          : show_once(&survey, duration, check, as_json);
    survey_close(&survey);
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
    .run = run,
};
