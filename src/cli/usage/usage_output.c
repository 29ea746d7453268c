/* The output of `pm-mpi usage`: a document, JSON or CSV. */
#include "cli/report/report.h"
#include "cli/shared/csv.h"
#include "cli/shared/plot.h"
#include "cli/shared/printable.h"
#include "cli/usage/usage.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <string.h>
#include <time.h>

#define HOUR_S 3600.0

enum { GROUPS_LISTED = 200, GROUPS_DRAWN = 15 };

/* The figures of a group, under the names that JSON and CSV give them. */
enum figure {
    NODE_HOURS,
    ENERGY_J,
    ENERGY_KWH,
    COST,
    CO2_G,
    WASTED_J,
    ESTIMATED_J,
    UNMEASURED_HOURS,
    UNCOVERED_HOURS,
    PARTS_HOURS,
    FIGURE_COUNT
};
static const char *const figure_names[FIGURE_COUNT] = {"node_hours",
                                                       "energy_j",
                                                       "energy_kwh",
                                                       "cost",
                                                       "co2_g",
                                                       "wasted_energy_j",
                                                       "estimated_energy_j",
                                                       "unmeasured_node_hours",
                                                       "uncovered_node_hours",
                                                       "parts_node_hours"};

struct figures {
    double of[FIGURE_COUNT];
};

static struct figures figures_of(const struct ledger_total *total, const struct tariff *tariff)
{
    const double joules = ledger_joules(total), kwh = joules / JOULES_PER_KWH;
    return (struct figures){{[NODE_HOURS] = total->amounts[AMOUNT_NODE_S] / HOUR_S,
                             [ENERGY_J] = joules,
                             [ENERGY_KWH] = kwh,
                             [COST] = kwh * tariff->price,
                             [CO2_G] = kwh * tariff->carbon_g,
                             [WASTED_J] = isnan(joules) ? NAN : total->wasted_j,
                             [ESTIMATED_J] = total->amounts[AMOUNT_ESTIMATED_J],
                             [UNMEASURED_HOURS] = total->amounts[AMOUNT_UNMEASURED_S] / HOUR_S,
                             [UNCOVERED_HOURS] = total->uncovered_s / HOUR_S,
                             [PARTS_HOURS] = total->amounts[AMOUNT_PARTS_S] / HOUR_S}};
}

/* A job as it is listed. The texts point into `fields`. */
struct listed_job {
    char fields[2048], reason[128];
    const char *cluster, *id, *user, *account, *program;
    const struct ledger_job *job;
    struct waste waste;
};

static void list_job(struct listed_job *listed, const struct ledger *ledger, uint32_t number)
{
    listed->job = ledger_job(ledger, number);
    listed->waste = ledger_run(ledger, listed->job->worst_run)->waste;
    waste_describe(listed->waste, listed->reason, sizeof listed->reason);
    text_format(listed->fields, sizeof listed->fields, "%s\t%s", name_set_text(&ledger->job_names, number),
                name_set_text(&ledger->owners, listed->job->owner));
    const char **texts[] = {&listed->cluster, &listed->id, &listed->user, &listed->account, &listed->program};
    char *rest = listed->fields;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = rest ? strsep(&rest, "\t") : "";
}

/* At least four significant digits, with no unit and no exponent. */
static struct shown show_plain(double value)
{
    struct shown shown = {"-"};
    if (isfinite(value))
        text_format(shown.text, sizeof shown.text, "%.*f", decimals_for(value), value);
    return shown;
}

static struct shown show_share_if_any(double part, double whole)
{
    return show_percent(part > 0 ? part / whole : NAN);
}

static struct shown show_date(double unix_s, const char *format)
{
    struct shown shown = {""};
    struct tm date;
    if (isfinite(unix_s) && localtime_r(&(time_t){(time_t)unix_s}, &date))
        (void)strftime(shown.text, sizeof shown.text, format, &date);
    return shown;
}

static double start_of(const struct ledger *ledger)
{
    return isfinite(ledger->since_s) || !ledger->total.runs ? ledger->since_s : ledger->first_s;
}

static double end_of(const struct ledger *ledger)
{
    return isfinite(ledger->until_s) || !ledger->total.runs ? ledger->until_s : ledger->last_s;
}

static void print_gaps(struct document *doc, const struct usage *usage, const double *total)
{
    if (total[UNMEASURED_HOURS] > 0)
        document_paragraph(doc, STYLE_CAUTION,
                           "%s node-hours (%s) went unmeasured, because a node had no working meter. Their energy is "
                           "not in these figures.",
                           show_plain(total[UNMEASURED_HOURS]).text,
                           show_percent(total[UNMEASURED_HOURS] / total[NODE_HOURS]).text);
    if (total[UNCOVERED_HOURS] > 0)
        document_paragraph(doc, STYLE_CAUTION,
                           "Another %s node-hours went unmeasured, on allocated nodes that a job's runs did not cover.",
                           show_plain(total[UNCOVERED_HOURS]).text);
    if (total[PARTS_HOURS] > 0)
        document_paragraph(doc, STYLE_CAUTION,
                           "For %s of the node-hours only parts of the node were measured, such as its CPUs and GPUs.",
                           show_percent(total[PARTS_HOURS] / total[NODE_HOURS]).text);
    if (total[ESTIMATED_J] > 0)
        document_paragraph(doc, STYLE_CAUTION, "%s of the energy is an estimate from a model.",
                           show_percent(total[ESTIMATED_J] / total[ENERGY_J]).text);
    if (usage->skipped_files > 0)
        document_paragraph(doc, STYLE_CAUTION, "%zu file%s could not be read.", usage->skipped_files,
                           plural((double)usage->skipped_files));
    document_paragraph(doc, STYLE_PLAIN,
                       "Idle nodes, and jobs that left no summary, are not in these figures. Nor are the network, the "
                       "disks and the cooling.");
}

static void draw_groups(struct document *doc, const struct usage *usage)
{
    const struct ledger *ledger = &usage->ledger;
    size_t count = 0;
    while (count < min_size(ledger->labels.count, GROUPS_DRAWN) &&
           ledger_joules(&ledger->groups[usage->groups[count]]) > 0)
        count++;
    struct plot plot;
    if (count == 0 || !plot_begin(&plot, doc, 110 + 26 * (int)count))
        return;
    plot_put(&plot, "$groups << END\n");
    for (size_t i = 0; i < count; i++) {
        const struct ledger_total *group = &ledger->groups[usage->groups[i]];
        plot_put(&plot, "%zu %g %g\n", i, ledger_joules(group) / JOULES_PER_KWH, group->wasted_j / JOULES_PER_KWH);
    }
    plot_put(&plot, "END\nset ytics (");
    for (size_t i = 0; i < count; i++)
        plot_put(&plot, "%s%s %zu", i ? ", " : "",
                 plot_quote_tic(name_set_text(&ledger->labels, usage->groups[i])).text, i);
    plot_put(&plot,
             ")\nset yrange [%zu - 0.4:-0.6]\nset xrange [0:*]\nset xlabel 'Energy (kWh)'\n"
             "set style fill solid noborder\n"
             "plot $groups using 2:1:(0):2:($1-0.35):($1+0.35) with boxxyerror lt 2 title 'used', "
             "$groups using 3:1:(0):3:($1-0.35):($1+0.35) with boxxyerror lt 3 title 'wasted, at most'\n",
             count);
    plot_end(&plot, "usage", "The groups that used the most energy.");
}

static void print_groups(struct document *doc, const struct usage *usage)
{
    const struct ledger *ledger = &usage->ledger;
    const size_t count = doc->lists_all ? ledger->labels.count : min_size(ledger->labels.count, GROUPS_LISTED);
    char headings[512];
    struct text_table table;
    text_format(headings, sizeof headings,
                "<%s\tjobs\tnode-hours\tkWh\tshare\tcost%s%s\tCO2\twasted, at most\tunmeasured\testimated", usage->by,
                usage->tariff.currency[0] ? " in " : "", printable(usage->tariff.currency).text);
    text_table_start(&table, headings);
    for (size_t i = 0; i < count; i++) {
        const struct ledger_total *group = &ledger->groups[usage->groups[i]];
        const struct figures figures = figures_of(group, &usage->tariff);
        const double *of = figures.of;
        text_table_add(
            &table, "%s\t%zu\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s",
            printable(name_set_text(&ledger->labels, usage->groups[i])).text, group->jobs,
            show_plain(of[NODE_HOURS]).text, show_plain(of[ENERGY_KWH]).text,
            show_percent(of[ENERGY_J] / ledger_joules(&ledger->total)).text, show_plain(of[COST]).text,
            show_grams(of[CO2_G]).text, show_share_if_any(of[WASTED_J], of[ENERGY_J]).text,
            show_share_if_any(of[UNMEASURED_HOURS] + of[UNCOVERED_HOURS], of[NODE_HOURS] + of[UNCOVERED_HOURS]).text,
            show_share_if_any(of[ESTIMATED_J], of[ENERGY_J]).text);
    }
    document_heading(doc, "By %s", usage->by);
    draw_groups(doc, usage);
    document_table(doc, NULL, &table);
    if (count < ledger->labels.count)
        document_paragraph(doc, STYLE_NOTE, "--all or --csv lists the other %zu.", ledger->labels.count - count);
}

static void print_wasteful_jobs(struct document *doc, const struct usage *usage)
{
    struct text_table table;
    text_table_start(&table, "<job\t<cluster\t<user\t<account\t<program\tkWh\twasted, at most\t<reason");
    for (size_t i = 0; i < usage->wasteful_count; i++) {
        struct listed_job listed;
        list_job(&listed, &usage->ledger, usage->wasteful_jobs[i]);
        text_table_add(&table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", listed.id, listed.cluster, listed.user, listed.account,
                       listed.program, show_plain(listed.job->energy_j / JOULES_PER_KWH).text,
                       show_plain(listed.job->wasted_j / JOULES_PER_KWH).text, listed.reason);
    }
    document_table(doc, "The most wasteful jobs", &table);
    if (usage->wasteful_count > 0)
        document_paragraph(doc, STYLE_NOTE,
                           "A job that was killed or failed may have saved useful results first. Ask its user.");
}

void usage_print(struct document *doc, const void *data)
{
    const struct usage *usage = data;
    const struct ledger *ledger = &usage->ledger;
    const struct figures total = figures_of(&ledger->total, &usage->tariff);
    char title[128];
    text_format(title, sizeof title, "Usage from %s to %s", show_date(start_of(ledger), "%F %R").text,
                show_date(end_of(ledger), "%F %R %Z").text);
    document_begin(doc, ledger->total.runs ? title : "Usage");
    if (ledger->total.runs == 0) {
        document_paragraph(doc, STYLE_CAUTION, "No run lies between these dates.");
        return;
    }
    document_key_value(doc, "Jobs", "%zu, with %zu run%s", ledger->total.jobs, ledger->total.runs,
                       plural((double)ledger->total.runs));
    document_key_value(doc, "Node-hours", "%s", show_plain(total.of[NODE_HOURS]).text);
    if (isnan(total.of[ENERGY_J]))
        document_key_value(doc, "Energy", "not measured");
    else {
        document_key_value(doc, "Energy", "%s kWh%s", show_plain(total.of[ENERGY_KWH]).text,
                           total.of[ESTIMATED_J] > 0 ? ", with estimates" : "");
        print_cost(doc, total.of[ENERGY_J], &usage->tariff, total.of[ESTIMATED_J] > 0);
    }
    print_groups(doc, usage);
    print_wasteful_jobs(doc, usage);
    document_heading(doc, "What the figures leave out");
    print_gaps(doc, usage, total.of);
}

static json_t *add_figures(json_t *object, const struct ledger_total *total, const struct tariff *tariff)
{
    const struct figures figures = figures_of(total, tariff);
    json_object_update_new(object,
                           json_pack("{sIsI}", "jobs", (json_int_t)total->jobs, "runs", (json_int_t)total->runs));
    for (int i = 0; i < FIGURE_COUNT; i++)
        json_object_set_new(object, figure_names[i], json_measured(figures.of[i]));
    return object;
}

json_t *usage_json(const void *data)
{
    const struct usage *usage = data;
    const struct ledger *ledger = &usage->ledger;
    json_t *groups = json_array(), *jobs = json_array();
    for (const uint32_t *group = usage->groups; group < usage->groups + ledger->labels.count; group++)
        json_array_append_new(groups,
                              add_figures(json_pack("{so}", "label", json_text(name_set_text(&ledger->labels, *group))),
                                          &ledger->groups[*group], &usage->tariff));
    for (size_t i = 0; i < usage->wasteful_count; i++) {
        struct listed_job listed;
        list_job(&listed, ledger, usage->wasteful_jobs[i]);
        json_array_append_new(jobs, json_pack("{sososososo soso ssss}", "job_id", json_text(listed.id), "cluster",
                                              json_text(listed.cluster), "user", json_text(listed.user), "account",
                                              json_text(listed.account), "program", json_text(listed.program),
                                              "energy_j", json_measured(listed.job->energy_j), "wasted_energy_j",
                                              json_measured(listed.job->wasted_j), "cause", waste_name(listed.waste),
                                              "reason", listed.reason));
    }
    json_t *object =
        add_figures(json_pack("{sosossso}", "since", json_text(show_date(start_of(ledger), "%FT%T%z").text), "until",
                              json_text(show_date(end_of(ledger), "%FT%T%z").text), "by", usage->by, "currency",
                              json_text(usage->tariff.currency)),
                    &ledger->total, &usage->tariff);
    json_object_update_new(object, json_pack("{sIsoso}", "skipped_files", (json_int_t)usage->skipped_files, "groups",
                                             groups, "wasteful_jobs", jobs));
    return object;
}

int usage_csv(FILE *out, const void *data)
{
    const struct usage *usage = data;
    const struct ledger *ledger = &usage->ledger;
    (void)fprintf(out, "%s,jobs,runs", usage->by);
    for (int i = 0; i < FIGURE_COUNT; i++)
        (void)fprintf(out, ",%s", figure_names[i]);
    for (const uint32_t *number = usage->groups; number < usage->groups + ledger->labels.count; number++) {
        const struct ledger_total *group = &ledger->groups[*number];
        const struct figures figures = figures_of(group, &usage->tariff);
        (void)fputc('\n', out);
        csv_put_text(out, name_set_text(&ledger->labels, *number));
        (void)fprintf(out, ",%zu,%zu", group->jobs, group->runs);
        for (int i = 0; i < FIGURE_COUNT; i++) {
            (void)fputc(',', out);
            csv_put_real(out, figures.of[i], 12);
        }
    }
    (void)fputc('\n', out);
    return EXIT_SUCCESS;
}
