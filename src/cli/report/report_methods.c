/* `pm-mpi report --methods`. The paragraph states only what the file records. */
#include "cli/report/report_sentences.h"

#include "analysis/name_set.h"
#include "analysis/run/old_log.h"
#include "cli/shared/printable.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/tables/idle_cards.h"

#include <stdio.h>
#include <string.h>

enum { PARAGRAPH_SIZE = 8192, MOST_LISTED = 6 };

#define SAY(text, ...) text_join(text, PARAGRAPH_SIZE, "", __VA_ARGS__)

/* Says "A", "A and B" or "A, B and C", and empties the set. */
static void say_list(char *text, struct name_set *names)
{
    const size_t count = min_size(names->count, MOST_LISTED + 1);
    for (uint32_t i = 0; i < count; i++)
        SAY(text, "%s%s",
            i == 0          ? ""
            : i + 1 < count ? ", "
                            : " and ",
            i < MOST_LISTED ? name_set_text(names, i) : "others");
    name_set_free(names);
}

static void add_unless_empty(struct name_set *names, const char *name)
{
    if (name[0])
        name_set_add(names, name);
}

/* Only NVML gives a model's name, which starts its sensor's note. */
static void list_gpus(struct name_set *gpus, const struct result *result)
{
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct sensor_row *sensor = &result->sensors[i];
        char model[sizeof sensor->note] = "";
        if (sensor_is_card(sensor) && !strcmp(sensor->source, "nvml"))
            text_format(model, sizeof model, "%.*s", (int)strcspn(sensor->note, ",;"), sensor->note);
        else if (sensor_is_card(sensor) && !strcmp(sensor->source, "rocm"))
            text_copy(model, sizeof model, "AMD");
        add_unless_empty(gpus, text_after(model, "GPU-") ? "NVIDIA" : model);
    }
}

static void say_machine(char *text, const struct result *result)
{
    const struct run_attributes *run = &result->attributes;
    struct name_set cpus = {0}, gpus = {0}, governors = {0};
    for (size_t i = 0; i < result->hardware_count; i++) {
        add_unless_empty(&cpus, result->hardware[i].cpu_model);
        add_unless_empty(&governors, result->hardware[i].governor);
    }
    list_gpus(&gpus, result);
    SAY(text, "The energy of %s was recorded with pm_mpi%s %s", run->program[0] ? run->program : "the program",
        is_old_log(run) ? "_lib" : "", run->library_version);
    if (run->nodes > 0)
        SAY(text, " on %d node%s", run->nodes, plural(run->nodes));
    if (run->job.allocated_nodes > run->nodes)
        SAY(text, " of the %d allocated", run->job.allocated_nodes);
    if (run->job.cluster[0])
        SAY(text, " in the cluster %s", run->job.cluster);
    SAY(text, cpus.count ? ". The CPUs were " : ". The model of CPU was not recorded");
    say_list(text, &cpus);
    if (gpus.count > 0 || !isnan(result->last.measures.energy_j[COMPONENT_GPU]))
        SAY(text, gpus.count ? ", and the GPUs were " : ", and the GPUs' model was not recorded");
    say_list(text, &gpus);
    SAY(text, governors.count ? ". The CPU frequency governor was " : ". No CPU frequency governor was recorded");
    say_list(text, &governors);
    char conditions[512];
    conditions_describe(&result->conditions, conditions, sizeof conditions);
    if (conditions[0])
        SAY(text, " (on average: %s)", conditions);
    if (run->ranks > 0)
        SAY(text, ". The program ran as %d process%s", run->ranks, run->ranks == 1 ? "" : "es");
    if (run->ranks > 0 && run->threads_per_rank > 1)
        SAY(text, " of %d threads", run->threads_per_rank);
    if (run->ranks > 0 && run->mpi_library[0])
        SAY(text, " under %s", run->mpi_library);
    SAY(text, ".");
}

static const char *meter_words(const char *source)
{
    static const char *const words[][2] = {{"cray", "HPE Cray's pm_counters"},
                                           {"rapl", "RAPL"},
                                           {"nvml", "NVIDIA's NVML"},
                                           {"rocm", "AMD's SMI library"},
                                           {"model", "a model of power against CPU load"}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcmp(source, words[i][0]))
            return words[i][1];
    return source;
}

static const char *domain_words(const char *domain)
{
    static const char *const words[] = {
        [COMPONENT_CPU] = "CPUs", [COMPONENT_MEMORY] = "memory", [COMPONENT_GPU] = "GPUs"};
    const enum component component = component_of_domain(domain);
    return component > COMPONENT_TOTAL && component < COMPONENT_COUNT ? words[component] : "whole node";
}

static void say_meters(char *text, const struct result *result)
{
    struct name_set meters = {0};
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct sensor_row *sensor = &result->sensors[i];
        char meter[256];
        text_format(meter, sizeof meter, "%s for the %s%s", meter_words(sensor->source), domain_words(sensor->domain),
                    strcmp(sensor->method, "integrated") ? "" : " (power readings, integrated over time)");
        add_unless_empty(&meters, sensor->counted ? meter : "");
    }
    if (meters.count > 0)
        SAY(text, " The figures come from ");
    const bool has_meters = meters.count > 0;
    say_list(text, &meters);
    const double tick_s = meters_longest_tick(result->sensors, result->sensor_count);
    if (has_meters && tick_s > 0 && !result->attributes.estimated)
        SAY(text, ", with a new value at least every %s", show_seconds(tick_s).text);
    SAY(text, "%s", has_meters ? "." : "");
    if (result->attributes.estimated)
        SAY(text, " They are an estimate, and not a measurement.");
    else if (!strcmp(result->attributes.scope, "node"))
        SAY(text, " They cover whole nodes, but not the network, the storage or the cooling.");
    else
        SAY(text, " They cover only those parts, and so are less than the energy of the whole nodes.");
}

static void say_result(char *text, const struct result *result, const struct tariff *tariff)
{
    const double joules = result_joules(result), kwh = joules / JOULES_PER_KWH;
    const struct work work = run_work(&result->attributes);
    SAY(text, " The run took %s and used %s%s (%.*f kWh)", show_seconds(result->last.time_s).text,
        result->attributes.estimated ? "an estimated " : "", show_joules(joules).text, decimals_for(kwh), kwh);
    if (work_is_known(&work))
        SAY(text, ", or %s/%s", show_joules(joules / work.amount).text, work.unit);
    SAY(text, ", at a mean power of %s.", show_watts(joules / result->last.time_s).text);
    if (!isnan(tariff->carbon_g))
        SAY(text, " At %g g/kWh, that is %s of CO2.", tariff->carbon_g, show_grams(kwh * tariff->carbon_g).text);
    if (!isnan(tariff->price))
        SAY(text, " At %g%s%s for a kWh, it cost %.*f.", tariff->price, tariff->currency[0] ? " " : "",
            tariff->currency, decimals_for(kwh * tariff->price), kwh * tariff->price);
    if (result->attributes.estimated)
        return;
    if (result->edge_share > 0)
        SAY(text, " The timing of the meters' updates leaves a 95%% interval of %s to %s.",
            show_joules(result_low_joules(result)).text, show_joules(result_high_joules(result)).text);
    SAY(text, " The meters were not calibrated against an external one, and a single run does not show the variation "
              "between runs.");
}

static bool has_fit(const struct result *result)
{
    for (int subject = 0; subject < SUBJECT_COUNT; subject++)
        if (result->fits[subject].is_used)
            return true;
    return false;
}

static void say_cautions(char *text, const struct result *result)
{
    char flags[512];
    flags_describe(result->flags, flags, sizeof flags);
    if (has_fit(result))
        SAY(text, " The energy of phases that are short beside the meters' updates was estimated by a fit.");
    if (result->attributes.coverage < WHOLE_COVERAGE)
        SAY(text, " The meters covered only %s of the nodes' time, so the true energy is higher.",
            show_percent(result->attributes.coverage).text);
    if (result->allocation.busy_nodes > 0)
        SAY(text, " Other work ran on %zu of the nodes, and its energy is included.", result->allocation.busy_nodes);
    if (flags[0])
        SAY(text, " Some readings were flagged (%s).", flags);
}

void print_methods(const struct result *result, const struct tariff *tariff)
{
    char text[PARAGRAPH_SIZE] = "";
    say_machine(text, result);
    if (isnan(result_joules(result))) {
        SAY(text, " The run took %s. No meter could be read, so its energy was not measured.",
            show_seconds(result->last.time_s).text);
    } else {
        say_meters(text, result);
        say_result(text, result, tariff);
        say_cautions(text, result);
    }
    if (!result->attributes.complete)
        SAY(text, " The run did not end normally, and the figures are for its recorded part.");
    if (result_reader_exit_status(result->reader) > 0)
        SAY(text, " The program exited with status %d.", result_reader_exit_status(result->reader));
    make_printable(text);
    (void)puts(text);
}
