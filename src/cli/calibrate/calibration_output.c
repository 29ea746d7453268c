#include "cli/calibrate/calibration_output.h"

#include "cli/shared/printable.h"
#include "cli/shared/text_table.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <unistd.h>

/* If the load got less than this share of the CPU time that it asked for, other work was running. */
#define QUIET_NODE_SHARE 0.9

static const struct outcome_words {
    const char *name, *note, *cause;
} outcomes[] = {
    [DELAY_TOO_FEW_UPDATES] =
        {"too_few_updates", "too few updates",
         "Its meters gave too few updates: they are slow, or stuck. See `pm-mpi sensors --check`."},
    [DELAY_NOT_MOVED] = {"not_moved", "the load does not move it",
                         "The load does not move its meters. It runs only on CPUs, so that is usual for a GPU's."},
    [DELAY_UNCLEAR] = {"unclear", "the load moves it, but not clearly enough",
                       "The load moves its meters, but not clearly enough to give one delay to within 10 ms."},
    [DELAY_MEASURED] = {"measured", "", ""}};

static const struct verdict_words {
    const char *name, *meaning;
} verdicts[] = {
    [SELF_TEST_INCONCLUSIVE] = {"inconclusive",
                                "a few seconds of short blocks can't tell busy from idle on this meter"},
    [SELF_TEST_PASSED] = {"passed", "from short blocks, the fit recovers what the long ones measured"},
    [SELF_TEST_FAILED] = {"failed", "with this delay, the short blocks do not give what the long ones measured"}};

static const char *const block_names[] = {[BLOCK_BUSY] = "busy", [BLOCK_IDLE] = "idle"};

static struct shown show_milliseconds(double seconds)
{
    struct shown shown = {"-"};
    if (!isnan(seconds))
        text_format(shown.text, sizeof shown.text, "%.1f ms", 1e3 * seconds);
    return shown;
}

static void print_sensors(const struct calibration *calibration)
{
    struct text_table table;
    text_table_start(&table, "<source\t<meter\t<covers\tthe load adds\tdelay\terror\t<note");
    for (size_t i = 0; i < calibration->sensor_count; i++) {
        const struct sensor_row *row = &calibration->sensors[i].row;
        const struct delay_fit *fit = &calibration->sensors[i].fit;
        text_table_add(&table, "%s\t%s\t%s\t%s\t%s\t%s\t%s", row->source, row->name, row->domain,
                       show_watts(fit->added_w).text, show_milliseconds(fit->delay_s).text,
                       show_milliseconds(fit->error_s).text, outcomes[fit->outcome].note);
    }
    text_table_print(stdout, &table);
    text_table_free(&table);
}

static void print_self_test(const struct calibrated_source *source)
{
    struct text_table table;
    text_table_start(&table, "<load\tlong blocks\tshort blocks, fitted\t95% interval\tshort blocks, without the fit");
    for (int kind = 0; kind < BLOCK_KINDS; kind++) {
        const struct block_power *block = &source->test.blocks[kind];
        text_table_add(&table, "%s\t%s\t%s\t%s to %s\t%s", block_names[kind], show_watts(block->long_w).text,
                       show_watts(block->fitted_w).text, show_watts(block->low_w).text, show_watts(block->high_w).text,
                       show_watts(block->direct_w).text);
    }
    text_table_print(stdout, &table);
    text_table_free(&table);
    printf("Self-test of %s %s: %s.\n", printable(source->tested->row.name).text, verdicts[source->test.verdict].name,
           verdicts[source->test.verdict].meaning);
}

static void print_source(const struct calibrated_source *source, bool is_stored)
{
    const struct stored_delay *delay = &source->delay;
    printf("\n%s, with updates every %s: ", delay->source, show_milliseconds(delay->tick_s).text);
    if (source->outcome != DELAY_MEASURED) {
        printf(
            "no delay was found, and none is stored.\n%s\nIf you know the delay, give it as in PM_MPI_DELAY=%s=30ms. "
            "Without it, short phases get wider intervals.\n",
            outcomes[source->outcome].cause, delay->source);
        return;
    }
    printf("the delay is %s, give or take %s.\n", show_milliseconds(delay->delay_s).text,
           show_milliseconds(delay->error_s).text);
    if (source->tested)
        print_self_test(source);
    if (!is_stored)
        printf("The delay is not stored. To use it all the same, set PM_MPI_DELAY=%s=%.1fms.\n", delay->source,
               1e3 * fmax(0, delay->delay_s));
}

void calibration_print(const struct calibration *calibration, const char *node_kind, const char *path)
{
    const long node_cpus = sysconf(_SC_NPROCESSORS_ONLN);
    printf("Kind of node: %s\nThe load ran on %d of its %ld CPUs.\n", printable(node_kind).text, calibration->cpus,
           node_cpus);
    if (2L * calibration->cpus < node_cpus)
        puts("More CPUs would move the meters more: try srun --exclusive --cpu-bind=none.");
    if (calibration->cpu_share < QUIET_NODE_SHARE)
        printf("The node is busy: the load got only %s of the CPU time that it asked for. An idle node gives a better "
               "result.\n",
               show_percent(calibration->cpu_share).text);
    puts("");
    print_sensors(calibration);
    for (size_t i = 0; i < calibration->source_count; i++)
        print_source(&calibration->sources[i], path && calibrated_source_is_usable(&calibration->sources[i]));
    if (path)
        printf("\nStored for later runs on this kind of node, in %s\n", printable(path).text);
}

static json_t *self_test_json(const struct calibrated_source *source)
{
    if (!source->tested)
        return json_null();
    json_t *object = json_pack("{soss}", "meter", json_text(source->tested->row.name), "verdict",
                               verdicts[source->test.verdict].name);
    for (int kind = 0; kind < BLOCK_KINDS; kind++) {
        const struct block_power *block = &source->test.blocks[kind];
        json_object_set_new(object, block_names[kind],
                            json_pack("{sososososo}", "long_power_w", json_measured(block->long_w), "power_w",
                                      json_measured(block->fitted_w), "power_low_w", json_measured(block->low_w),
                                      "power_high_w", json_measured(block->high_w), "direct_power_w",
                                      json_measured(block->direct_w)));
    }
    return object;
}

static json_t *delay_json(enum delay_outcome outcome, double delay_s, double error_s)
{
    return json_pack("{sssoso}", "outcome", outcomes[outcome].name, "delay_s", json_measured(delay_s), "delay_error_s",
                     json_measured(error_s));
}

static json_t *source_json(const struct calibration *calibration, const struct calibrated_source *source, bool has_file)
{
    json_t *meters = json_array();
    for (size_t i = 0; i < calibration->sensor_count; i++) {
        const struct calibrated_sensor *sensor = &calibration->sensors[i];
        if (!stored_delay_is_for(&source->delay, &sensor->row))
            continue;
        json_t *meter = json_pack("{sososo}", "name", json_text(sensor->row.name), "domain",
                                  json_text(sensor->row.domain), "added_power_w", json_measured(sensor->fit.added_w));
        json_object_update_new(meter, delay_json(sensor->fit.outcome, sensor->fit.delay_s, sensor->fit.error_s));
        json_array_append_new(meters, meter);
    }
    json_t *object = json_pack("{ssso}", "source", source->delay.source, "tick_s", json_measured(source->delay.tick_s));
    json_object_update_new(object, delay_json(source->outcome, source->delay.delay_s, source->delay.error_s));
    json_object_update_new(object, json_pack("{sbsoso}", "stored", has_file && calibrated_source_is_usable(source),
                                             "self_test", self_test_json(source), "meters", meters));
    return object;
}

json_t *calibration_json(const struct calibration *calibration, const char *node_kind, const char *path)
{
    json_t *sources = json_array();
    for (size_t i = 0; i < calibration->source_count; i++)
        json_array_append_new(sources, source_json(calibration, &calibration->sources[i], path != NULL));
    return json_pack("{sososisoso}", "node_kind", json_text(node_kind), "file", path ? json_text(path) : json_null(),
                     "cpus", calibration->cpus, "cpu_share", json_measured(calibration->cpu_share), "sources", sources);
}
