/* `pm-mpi report --watch`: follows a running job's file. */
#include "cli/report/report.h"
#include "common/base/clock.h"
#include "common/store/output_path.h"

#include <inttypes.h>
#include <sys/stat.h>

#define SHORTEST_PERIOD SECOND

/* A launched job's file is free for a moment while one node hands it to another. */
#define PATIENCE (5 * SECOND)

/* The watcher may share a login node, so it rests this many times as long as it reads. */
enum { REST_PER_READ = 9 };

static void print_line(const struct result *result, const struct record *before)
{
    const struct record *last = &result->last;
    const double joules = result_joules(result),
                 watts = (joules - before->measures.energy_j[COMPONENT_TOTAL]) / (last->time_s - before->time_s);
    printf("After %s: ", show_seconds(last->time_s).text);
    if (isnan(joules))
        printf("energy not measured");
    else
        printf("%s%s, lately %s", result->attributes.estimated ? "an estimated " : "", show_joules(joules).text,
               show_watts(watts).text);
    if (last->kind == KIND_MARK)
        printf(", step %" PRId64, last->step);
    putchar('\n');
}

/* A page or JSON is given whole at each look, and plain text as one line. */
static int show(const char *path, struct result *result, const struct record *before,
                const struct report_options *options, struct presentation *presentation)
{
    const int status =
        presentation->as_json || presentation->html ? report_result(path, result, options, presentation) : EXIT_SUCCESS;
    if (!presentation->as_json)
        print_line(result, before);
    return fflush(stdout) == 0 ? status : EXIT_FAILURE;
}

static void await_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        warning("waiting for %s to be made", path);
    while (stat(path, &status) != 0)
        clock_nap(SHORTEST_PERIOD / 4);
}

int report_watch(const char *path, const struct report_options *options, struct presentation *presentation)
{
    struct record before = {0};
    int status = EXIT_SUCCESS;
    await_file(path);
    for (int64_t last_alive = clock_now(); status == EXIT_SUCCESS;) {
        char problem[256];
        const int64_t start = clock_now();
        struct result *result = result_load_with_delays(path, &options->delays, problem, sizeof problem);
        const bool has_grown = result && result->last.time_s > before.time_s;
        if (has_grown || output_path_is_in_use(path))
            last_alive = clock_now();
        if ((result && result->attributes.complete) || clock_now() - last_alive > PATIENCE) {
            status = result ? report_result(path, result, options, presentation)
                            : failure("cannot read %s: %s", path, problem);
            result_free(result);
            break;
        }
        if (has_grown) {
            status = show(path, result, &before, options, presentation);
            before = result->last;
        }
        result_free(result);
        clock_nap(max_i64(SHORTEST_PERIOD, REST_PER_READ * (clock_now() - start)));
    }
    return status;
}
