/* The report on one run as a document. report_print, at the end, gives the order of its sections. */
#include "cli/report/report.h"

#include "analysis/run/old_log.h"
#include "cli/report/report_allocation.h"
#include "cli/report/report_figures.h"
#include "cli/report/report_fit.h"
#include "cli/report/report_functions.h"
#include "cli/report/report_overview.h"
#include "cli/report/report_sections.h"
#include "cli/shared/command.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/tables/counter_table.h"
#include "common/tables/describe.h"

#include <string.h>

static void print_title(struct document *doc, const struct report *report)
{
    const struct run_attributes *run = &report->result->attributes;
    char title[512];
    text_format(title, sizeof title, "%s: %.200s", report->path,
                is_old_log(run) ? "a log of pm_mpi_lib" : run->command_line);
    document_begin(doc, title);
    if (!is_old_log(run))
        document_paragraph(doc, STYLE_PLAIN, "%s, %d rank%s on %d node%s%s%s%s%s", run->start_time, run->ranks,
                           plural(run->ranks), run->nodes, plural(run->nodes), run->job_id[0] ? ", job " : "",
                           run->job_id, run->tags[0] ? ", " : "", run->tags);
}

void print_energy(struct document *doc, double joules, double seconds, bool estimated)
{
    if (isnan(joules)) {
        document_key_value(doc, "Energy", "not measured");
        return;
    }
    const double kwh = joules / JOULES_PER_KWH;
    const char *estimate = estimated ? ", an estimate" : "";
    document_key_value(doc, "Energy", "%s (%.*f kWh)%s", show_joules(joules).text, decimals_for(kwh), kwh, estimate);
    document_key_value(doc, "Mean power", "%s%s", show_watts(joules / seconds).text, estimate);
}

void print_cost(struct document *doc, double joules, const struct tariff *tariff, bool estimated)
{
    const double kwh = joules / JOULES_PER_KWH;
    const char *estimate = estimated ? ", an estimate" : "";
    if (!isnan(tariff->price))
        document_key_value(doc, "Cost", "%.*f%s%s%s", decimals_for(kwh * tariff->price), kwh * tariff->price,
                           tariff->currency[0] ? " " : "", tariff->currency, estimate);
    if (!isnan(tariff->carbon_g))
        document_key_value(doc, "CO2", "%s%s", show_grams(kwh * tariff->carbon_g).text, estimate);
}

void print_work(struct document *doc, const struct work *work, double joules, double seconds, bool estimated)
{
    if (!work_is_known(work))
        return;
    document_key_value(doc, "Work", "%.6g %s, at %s for each", work->amount, work->unit,
                       show_seconds(seconds / work->amount).text);
    if (!isnan(joules))
        document_key_value(doc, "Per unit", "%s/%s%s", show_joules(joules / work->amount).text, work->unit,
                           estimated ? ", an estimate" : "");
}

static void print_totals(struct document *doc, const struct report *report)
{
    const struct result *result = report->result;
    const double joules = result_joules(result), static_j = result->idle_power_w * result->last.time_s;
    document_key_value(doc, "Time", "%s", show_seconds(result->last.time_s).text);
    print_energy(doc, joules, result->last.time_s, result->attributes.estimated);
    if (!isnan(joules))
        print_overview(doc, result);
    const struct work work = run_work(&result->attributes);
    print_work(doc, &work, joules, result->last.time_s, result->attributes.estimated);
    if (isnan(joules))
        return;
    if (!isnan(static_j))
        document_key_value(doc, "Of which", "%s static, at an idle power of %s, and %s dynamic",
                           show_joules(static_j).text, show_watts(result->idle_power_w).text,
                           show_joules(joules - static_j).text);
    print_allocation(doc, &result->allocation, joules);
    print_cost(doc, joules, &report->tariff, result->attributes.estimated);
    char from[512];
    describe_total(result->sensors, result->sensor_count, from, sizeof from);
    if (result->sensor_count > 0)
        document_key_value(doc, "From", "%s", from);
}

void print_findings(struct document *doc, const struct findings *findings)
{
    if (findings->count > 0)
        document_heading(doc, "Findings");
    for (size_t i = 0; i < findings->count; i++) {
        document_paragraph(doc, STYLE_FINDING, "%s", findings->list[i].text);
        document_paragraph(doc, STYLE_NOTE, "Rule: %s.", findings->list[i].rule);
    }
}

void print_scope(struct document *doc, const char *scope)
{
    if (!strcmp(scope, "parts") || !strcmp(scope, "mixed"))
        document_paragraph(doc, STYLE_CAUTION,
                           "On %s the total is a sum of parts, and leaves out the rest of the node.",
                           strcmp(scope, "parts") ? "some nodes" : "these nodes");
}

/* For a run whose share of the CPU time is unknown. */
static void print_possible_sharing(struct document *doc, const struct result *result)
{
    const size_t partly_used = result_partly_used_nodes(result);
    if (partly_used)
        document_paragraph(
            doc, STYLE_CAUTION,
            "The meters cover whole nodes, but the job used under half the CPUs of %zu node%s: other jobs' energy "
            "may be included.",
            partly_used, plural((double)partly_used));
    else
        document_paragraph(doc, STYLE_PLAIN, "The meters cover whole nodes, including any other job on them.");
}

/* Prints the first few distinct texts of a column of /nodes, each with the nodes that have it. */
static void print_node_texts(struct document *doc, const struct result *result, size_t offset)
{
    enum { MOST_TEXTS = 3 };
    struct {
        const char *text, *host;
        size_t nodes;
    } kinds[MOST_TEXTS + 1] = {0};
    for (const struct node_row *node = result->nodes; node < result->nodes + result->node_count; node++) {
        const char *text = (const char *)node + offset;
        size_t i = 0;
        while (i < MOST_TEXTS && kinds[i].text && strcmp(kinds[i].text, text) != 0)
            i++;
        if (text[0] && kinds[i].nodes++ == 0) {
            kinds[i].text = text;
            kinds[i].host = node->host;
        }
    }
    for (size_t i = 0; i < MOST_TEXTS && kinds[i].text; i++) {
        char more[48] = "";
        if (kinds[i].nodes > 1)
            text_format(more, sizeof more, " and %zu more", kinds[i].nodes - 1);
        document_paragraph(doc, STYLE_CAUTION, "On %s%s: %s.", kinds[i].host, more, kinds[i].text);
    }
    if (kinds[MOST_TEXTS].nodes > 0)
        document_paragraph(doc, STYLE_CAUTION, "The table /nodes has such notes for %zu more node%s.",
                           kinds[MOST_TEXTS].nodes, plural((double)kinds[MOST_TEXTS].nodes));
}

static void print_cautions(struct document *doc, const struct result *result)
{
    const struct run_attributes *run = &result->attributes;
    document_heading(doc, "What the results cover");
    if (!run->complete)
        document_paragraph(
            doc, STYLE_CAUTION,
            "This run is incomplete: it is still going, or was killed. Its results end at its last written row.");
    if (!run->complete && run->checkpoint_s > 0)
        document_paragraph(doc, STYLE_CAUTION,
                           "Nodes, regions, functions and the timeline are as of its checkpoint at %s.",
                           show_seconds(run->checkpoint_s).text);
    if (run->complete && result_reader_exit_status(result->reader) > 0)
        document_paragraph(doc, STYLE_CAUTION,
                           "The program exited with status %d, so it may not have done all its work.",
                           result_reader_exit_status(result->reader));
    if (run->nodes > 0 && run->nodes < run->job.allocated_nodes)
        document_paragraph(doc, STYLE_CAUTION,
                           "This run covered only %d of %d allocated nodes. The energy of the others is not in it.",
                           run->nodes, run->job.allocated_nodes);
    if (run->unmeasured_ranks > 0)
        document_paragraph(doc, STYLE_CAUTION,
                           "The file lacks the nodes of %d of the job's %d ranks, and their energy.",
                           run->unmeasured_ranks, run->ranks);
    if (run->coverage < WHOLE_COVERAGE)
        document_paragraph(doc, STYLE_CAUTION, "Only %s of the node time was measured.",
                           show_percent(run->coverage).text);
    if (!run->complete && work_is_known(&run->work))
        document_paragraph(doc, STYLE_CAUTION,
                           "There is no energy for each unit of work, since the work may not all be done.");
    print_scope(doc, run->scope);
    print_fit_cautions(doc, result);
    if (!print_sharing(doc, &result->allocation, result->node_count, result_joules(result)))
        print_possible_sharing(doc, result);
    char conditions[256];
    conditions_describe(&result->conditions, conditions, sizeof conditions);
    if (conditions[0])
        document_paragraph(doc, STYLE_PLAIN, "In force, on average: %s.", conditions);
    print_node_texts(doc, result, offsetof(struct node_row, problem));
    print_node_texts(doc, result, offsetof(struct node_row, remarks));
}

static const char *describe_cover(const struct count *count)
{
    if (strcmp(count->covers, COUNTER_OF_THREAD) == 0)
        return "one thread of each rank";
    if (strcmp(count->covers, COUNTER_OF_RANK) == 0)
        return "each rank";
    return strcmp(count->covers, COUNTER_OF_NODE) == 0 ? "whole nodes" : "";
}

static void print_counters(struct document *doc, const struct result *result)
{
    struct text_table table;
    text_table_start(&table, "<event\tcount\tper second\tper joule\t<counted in");
    for (const struct count *count = result->counts.list; count && count < result->counts.list + result->counts.count;
         count++)
        text_table_add(&table, "%s\t%s\t%s\t%s\t%s", count->name, show_count(count->total).text,
                       show_count(count->total / result->last.time_s).text,
                       show_count(count->total / result_joules(result)).text, describe_cover(count));
    print_section(doc, result, "Counters", &table);
}

static void add_component(struct text_table *table, const struct result *result, const char *name, double joules)
{
    if (!isnan(joules))
        text_table_add(table, "%s\t%s\t%s\t%s", name, show_joules(joules).text,
                       show_percent(joules / result_joules(result)).text,
                       show_watts(joules / result->last.time_s).text);
}

static void print_components(struct document *doc, const struct result *result)
{
    struct text_table table;
    text_table_start(&table, "<part\tenergy\tshare\tmean power");
    for (enum component component = COMPONENT_CPU; component < COMPONENT_COUNT; component++)
        add_component(&table, result, component_name(component), result->last.measures.energy_j[component]);
    add_component(&table, result, "in no part", result->unexplained_j);
    if (print_section(doc, result, "Parts", &table))
        document_explain(doc,
                         "A part is a component with a meter of its own. The rest, such as the network card and the "
                         "power supply's losses, is in no part.");
}

static int by_falling_energy(const void *a, const void *b)
{
    const struct node_row *first = *(const struct node_row *const *)a, *second = *(const struct node_row *const *)b;
    const int by_energy = compare_descending(first->energy_j[COMPONENT_TOTAL], second->energy_j[COMPONENT_TOTAL]);
    return by_energy ? by_energy : (first > second) - (first < second);
}

static void print_nodes(struct document *doc, const struct result *result)
{
    const size_t count = result->node_count;
    const struct node_row **order = allocate(count, sizeof(const struct node_row *));
    for (size_t i = 0; i < count; i++)
        order[i] = &result->nodes[i];
    qsort(order, count, sizeof(const struct node_row *), by_falling_energy);
    struct text_table table;
    text_table_start(&table, "<host\t<place\tranks\tenergy\tmean power\tCPU\tmemory\tGPU\t<note");
    for (size_t i = 0; i < count; i++) {
        /* A long list is cut in the middle, to keep the nodes with the most and the least energy. */
        if (!doc->lists_all && count > SHORT_LIST && i == SHORT_LIST / 2) {
            text_table_add(&table, "(%zu more)", count - SHORT_LIST);
            i = count - SHORT_LIST / 2;
        }
        const struct node_row *node = order[i];
        const double *joules = node->energy_j;
        char note[256];
        flags_describe(node->flags, note, sizeof note);
        if (node->own_gpus >= 0 && node->own_gpus < node->gpus)
            text_join(note, sizeof note, ", ", "%d of its %d GPUs", node->own_gpus, node->gpus);
        if (node->estimated)
            text_join(note, sizeof note, ", ", "estimate");
        text_table_add(&table, "%s\t%s\t%.0d\t%s\t%s\t%s\t%s\t%s\t%s", node->host, node->place.location, node->ranks,
                       show_joules(joules[COMPONENT_TOTAL]).text,
                       show_watts(joules[COMPONENT_TOTAL] / node->time_s).text, show_joules(joules[COMPONENT_CPU]).text,
                       show_joules(joules[COMPONENT_MEMORY]).text, show_joules(joules[COMPONENT_GPU]).text, note);
    }
    print_section(doc, result, "Nodes", &table);
    free(order);
}

static void print_meters(struct document *doc, const struct result *result)
{
    struct text_table table;
    text_table_start(&table,
                     "<covers\t<source\t<meter\tnodes\tenergy\tpower per node\tits own reading\t<method\t<counted in");
    for (int domain = 0; domain < DOMAIN_COUNT; domain++) {
        for (const struct meter_group *group = result->meters.list; group < result->meters.list + result->meters.count;
             group++) {
            const struct sensor_row *sensor = group->first;
            if (strcmp(sensor->domain, domain_name((enum domain)domain)) != 0 ||
                (describe_is_gauge(sensor) && !(group->mean_reported > 0)))
                continue;
            text_table_add(&table, "%s\t%s\t%s\t%d\t%s\t%s\t%s\t%s\t%s", sensor->domain, sensor->source, sensor->name,
                           group->nodes, show_joules(group->energy_j).text,
                           show_watts(group->energy_j / result->last.time_s / group->nodes).text,
                           describe_reported(sensor, group->mean_reported).text, sensor->method, describe_role(sensor));
        }
    }
    if (print_section(doc, result, "Meters", &table))
        document_explain(doc,
                         "Meters overlap, so only some are counted: in the total, in a part, or in both. A counter "
                         "adds up energy itself, whereas integrated energy is added up from power readings.");
}

static void print_events(struct document *doc, const struct result *result)
{
    struct text_table table;
    text_table_start(&table, "<host\t<meter\tfrom\tto\tshare of run\t<what");
    for (size_t i = 0; i < result->event_count && (doc->lists_all || i < SHORT_LIST); i++) {
        const struct event_row *event = &result->events[i];
        char what[256];
        flags_describe(event->flags, what, sizeof what);
        if (!isnan(event->value) && event->flags & PM_MPI_FLAG_SUSPENDED)
            text_join(what, sizeof what, " while the node used ", "%s", show_joules(event->value).text);
        else if (!isnan(event->value) && event->flags & PM_MPI_FLAG_IMPLAUSIBLE)
            text_join(what, sizeof what, ": ", "it missed %s, which a later row has", show_joules(event->value).text);
        else if (!isnan(event->value))
            text_join(what, sizeof what, " to ", "%s", event->value == 0 ? "none" : show_watts(event->value).text);
        text_table_add(&table, "%s\t%s %s\t%s\t%s\t%s\t%s", result_host(result, event->node), event->source,
                       event->name, show_seconds(event->start_s).text, show_seconds(event->end_s).text,
                       show_percent(event->affected_s > 0 ? event->affected_s / result->last.time_s : NAN).text, what);
    }
    if (!doc->lists_all && result->event_count > SHORT_LIST)
        text_table_add(&table, "(%zu more)", result->event_count - SHORT_LIST);
    print_section(doc, result, "Meter faults and changes", &table);
}

static void print_overhead(struct document *doc, const struct result *result)
{
    const struct overhead *overhead = &result->overhead;
    struct text_table table;
    text_table_start(&table, "<where\ttime\tshare of run");
    if (!isnan(overhead->in_rank_s))
        text_table_add(&table, "in pm_mpi's calls, on the rank with most (sampled)\t%s\t%.3f%%",
                       show_seconds(overhead->in_rank_s).text, 100 * overhead->in_rank_s / result->last.time_s);
    if (!isnan(overhead->helpers_s))
        text_table_add(&table, "in helper processes, on one core of each node\t%s\t%.3f%%",
                       show_seconds(overhead->helpers_s).text, 100 * overhead->helpers_s / result->last.time_s);
    if (!isnan(overhead->open_s))
        text_table_add(&table, "waiting for the run to open\t%s\t", show_seconds(overhead->open_s).text);
    const bool has_rows = table.row_count > 1;
    if (has_rows)
        document_heading(doc, "What measuring cost");
    document_table(doc, NULL, &table);
    if (has_rows)
        document_explain(doc, "The helpers' time includes their start, so its share is smaller in a longer run. They "
                              "slow the job only where no core is idle.");
}

void report_print(struct document *doc, const void *data)
{
    const struct report *report = data;
    const struct result *result = report->result;
    print_title(doc, report);
    print_totals(doc, report);
    print_findings(doc, &report->findings);
    print_cautions(doc, result);
    print_components(doc, result);
    print_substeps(doc, result);
    print_regions(doc, result);
    print_functions(doc, result);
    draw_steps(doc, result);
    draw_power(doc, result);
    print_counters(doc, result);
    print_nodes(doc, result);
    print_meters(doc, result);
    print_events(doc, result);
    print_overhead(doc, result);
}
