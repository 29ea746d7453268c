/* The result of a tuning, as a document or as JSON. */
#include "analysis/statistics.h"
#include "cli/shared/plot.h"
#include "cli/tune/command_words.h"
#include "cli/tune/tuning.h"
#include "common/base/text.h"

#include <string.h>

enum { SETTINGS_LABELLED = 16, SHORT_TABLE = 32 };

static const char *const goal_words[GOAL_COUNT] = {"energy", "time", "energy x time"};

/* The means of a setting's good runs, without the warm-up, for each unit of work if there is work. */
struct setting_summary {
    int setting;
    struct moments energy, time, cost, conditions[CONDITION_COUNT];
    const struct tuning_run *failed; /* its first run that failed, or NULL */
    char fate[256];
};

static int best_of(const struct tuning *tuning)
{
    return tuning->state == SEARCH_FOUND_SAVING ? search_confirmation(&tuning->plan, &tuning->trials).setting
                                                : BASELINE;
}

static char *command_of(const struct tuning *tuning, int setting)
{
    char **words = command_words_fill(tuning->pattern, &tuning->choices, setting), *line = command_words_quote(words);
    command_words_free(words);
    return line;
}

static bool counts_for(const struct trial *trial, int setting)
{
    return trial->setting == setting && trial->outcome == OUTCOME_GOOD && trial->stage != STAGE_WARM_UP;
}

/* A setting's pairs know better than the search. */
static bool is_too_slow(const struct tuning *tuning, const struct effects *effects, int setting)
{
    struct trials until_paired = tuning->trials;
    while (until_paired.count > 0 && until_paired.list[until_paired.count - 1].candidate != setting)
        until_paired.count--;
    const double paired = search_confirmation(&tuning->plan, &until_paired).slowdown;
    return (isnan(paired) ? expm1(effects->settings[setting].of[MEASURE_TIME]) : paired) > tuning->plan.most_slowdown;
}

static void describe_fate(const struct tuning *tuning, const struct effects *effects, struct setting_summary *summary)
{
    const int setting = summary->setting, rounds = search_last_round(&tuning->trials, setting);
    char *fate = summary->fate;
    const size_t size = sizeof summary->fate;
    if (setting == BASELINE || setting == best_of(tuning))
        text_copy(fate, size, setting == BASELINE ? "baseline" : "best");
    else if (!summary->failed && rounds == 0)
        text_copy(fate, size, "not tried");
    else if (!summary->failed && is_too_slow(tuning, effects, setting))
        text_copy(fate, size, "too slow");
    else if (!summary->failed && rounds < search_last_round(&tuning->trials, BASELINE))
        text_format(fate, size, "dropped after round %d", rounds);
    if (summary->failed)
        text_join(fate, size, "; ", "run %d failed: %s", summary->failed->number, summary->failed->problem);
}

static int by_cost(const void *a, const void *b)
{
    const struct setting_summary *first = a, *second = b;
    const int order = compare_descending(-moments_mean(&first->cost), -moments_mean(&second->cost));
    return order ? order : first->setting - second->setting;
}

/* Least cost first. The caller frees the list. */
static struct setting_summary *summarise(const struct tuning *tuning)
{
    struct setting_summary *list = allocate((size_t)tuning->plan.settings, sizeof *list);
    struct effects effects;
    effects_estimate(&effects, &tuning->trials, MAX_TRIALS);
    for (size_t i = 0; i < tuning->trials.count; i++) {
        const struct trial *trial = &tuning->list[i];
        const struct tuning_run *run = &tuning->runs[i];
        struct setting_summary *summary = &list[trial->setting];
        if (trial->outcome == OUTCOME_FAILED && !summary->failed)
            summary->failed = run;
        if (!counts_for(trial, trial->setting))
            continue;
        moments_add(&summary->energy, run->energy_j / tuning_work_of(tuning, run));
        moments_add(&summary->time, trial->time_s);
        moments_add(&summary->cost, trial->cost);
        for (int condition = 0; condition < CONDITION_COUNT; condition++)
            moments_add(&summary->conditions[condition], run->conditions.of[condition]);
    }
    for (int setting = 0; setting < tuning->plan.settings; setting++) {
        list[setting].setting = setting;
        describe_fate(tuning, &effects, &list[setting]);
    }
    qsort(list, (size_t)tuning->plan.settings, sizeof *list, by_cost);
    return list;
}

static struct conditions conditions_of(const struct setting_summary *summary)
{
    struct conditions conditions;
    for (int i = 0; i < CONDITION_COUNT; i++)
        conditions.of[i] = moments_mean(&summary->conditions[i]);
    return conditions;
}

static const char *work_unit_of(const struct tuning *tuning)
{
    const struct tuning_run *reference = tuning_reference(tuning);
    return reference && work_is_known(&reference->work) ? reference->work.unit : NULL;
}

static void print_pairs(struct document *doc, const struct tuning *tuning, const struct confirmation *pairs)
{
    document_paragraph(doc, pairs->verdict == CONFIRMED ? STYLE_FINDING : STYLE_PLAIN,
                       "In %d fresh pairs of runs, %s saved %s of the baseline's %s%s (95%% interval %s to %s).",
                       pairs->pairs, choices_label(&tuning->choices, pairs->setting).text,
                       show_percent(pairs->saving).text, goal_words[tuning->goal],
                       work_unit_of(tuning) ? " for the same work" : "", show_percent(pairs->saving_low).text,
                       show_percent(pairs->saving_high).text);
    if (tuning->goal != GOAL_TIME)
        document_paragraph(doc, STYLE_PLAIN, "Its time changed by %s (%s to %s)%s.", show_change(pairs->slowdown).text,
                           show_change(pairs->slowdown_low).text, show_change(pairs->slowdown_high).text,
                           pairs->verdict == CONFIRMATION_TOO_SLOW ? ", which is over the limit" : "");
    if (pairs->verdict == CONFIRMED && pairs->slowdown_high > tuning->plan.most_slowdown)
        document_paragraph(doc, STYLE_CAUTION, "The interval allows that it is slower than the limit of %s.",
                           show_percent(tuning->plan.most_slowdown).text);
}

static void print_verdict(struct document *doc, const struct tuning *tuning)
{
    const struct confirmation pairs = search_confirmation(&tuning->plan, &tuning->trials);
    const struct printable baseline = choices_label(&tuning->choices, BASELINE);
    if (tuning->state == SEARCH_FOUND_SAVING)
        document_paragraph(doc, STYLE_FINDING, "Best: %s, against the baseline %s.",
                           choices_label(&tuning->choices, pairs.setting).text, baseline.text);
    else
        document_paragraph(doc, STYLE_FINDING, "No setting was shown to beat the baseline, %s.", baseline.text);
    if (!isnan(pairs.saving) && pairs.verdict != CONFIRMATION_FAILED)
        print_pairs(doc, tuning, &pairs);
    if (tuning->state == SEARCH_RAN_OUT)
        document_paragraph(doc, STYLE_CAUTION,
                           "The tuning is not finished. To go on from here, give the command again with a larger %s.",
                           (int)tuning->trials.count + 8 > tuning->plan.most_runs ? "--runs" : "--budget");
}

static void print_idle_value(void *doc, int choice, int index, const char *sentence)
{
    (void)choice, (void)index;
    document_paragraph(doc, STYLE_CAUTION, "%s", sentence);
}

static void print_cautions(struct document *doc, const struct tuning *tuning, const struct setting_summary *summaries)
{
    const struct tuning_run *reference = tuning_reference(tuning);
    int untried = 0;
    for (int i = 0; i < tuning->plan.settings; i++)
        untried += summaries[i].cost.count == 0 && !summaries[i].failed;
    if (untried > 0)
        document_paragraph(doc, STYLE_CAUTION, "%d of the %d settings could not be tried within the budget.", untried,
                           tuning->plan.settings);
    if (reference && !isnan(reference->energy_j))
        document_paragraph(doc, reference->estimated ? STYLE_CAUTION : STYLE_PLAIN, "The energy is %s%s.",
                           reference->estimated ? "" : "that of ", reference->basis);
    if (reference && reference->estimated)
        document_paragraph(doc, STYLE_NOTE,
                           "The model knows only how many CPUs are busy, and not what a clock or a cap saves.");
    if (reference && reference->is_of_own_node)
        document_paragraph(doc, STYLE_CAUTION,
                           "No MPI program was seen, so only the node on which the tuner ran was measured.");
    tuning_find_idle_values(tuning, print_idle_value, doc);
}

static void print_settings(struct document *doc, const struct tuning *tuning, const struct setting_summary *summaries)
{
    struct text_table table;
    char heading[128], in_force[256];
    text_table_start(&table, "<setting\truns\tenergy\ttime\tmean power\t<in force\t<note");
    for (int i = 0; i < tuning->plan.settings; i++) {
        const struct setting_summary *summary = &summaries[i];
        const struct conditions conditions = conditions_of(summary);
        const double joules = moments_mean(&summary->energy), seconds = moments_mean(&summary->time);
        conditions_describe(&conditions, in_force, sizeof in_force);
        if (i < SHORT_TABLE || doc->lists_all || doc->is_html || summary->setting == BASELINE || summary->failed)
            text_table_add(&table, "%s\t%.0f\t%s\t%s\t%s\t%s\t%s",
                           choices_label(&tuning->choices, summary->setting).text, summary->cost.count,
                           show_joules(joules).text, show_seconds(seconds).text, show_watts(joules / seconds).text,
                           in_force, summary->fate);
    }
    const int left_out = tuning->plan.settings + 1 - (int)table.row_count;
    if (left_out > 0)
        text_table_add(&table, "(%d more)", left_out);
    text_format(heading, sizeof heading,
                work_unit_of(tuning) ? "Settings, with the means for each unit of work (%s)"
                                     : "Settings, with the means of their runs",
                work_unit_of(tuning));
    document_table(doc, heading, &table);
    document_explain(doc, "These means include the search, in which the best-looking setting was probably lucky. The "
                          "saving above is from fresh runs alone.");
}

static void draw_runs(struct document *doc, const struct tuning *tuning, const struct setting_summary *summaries)
{
    double most_j = 0, most_s = 0, baseline_s = NAN;
    for (const struct setting_summary *summary = summaries; summary < summaries + tuning->plan.settings; summary++) {
        most_j = fmax(most_j, summary->energy.mean);
        most_s = fmax(most_s, summary->time.mean);
        baseline_s = summary->setting == BASELINE ? moments_mean(&summary->time) : baseline_s;
    }
    struct plot plot;
    if (most_j == 0 || !plot_begin(&plot, doc, 440))
        return;
    const struct axis_unit joules = plot_unit(most_j, "J"), seconds = plot_unit(most_s, "s");
    const char *each = work_unit_of(tuning) ? " for each unit of work" : "";
    const double limit = baseline_s * (1 + tuning->plan.most_slowdown) / seconds.size;
    plot_put(&plot,
             "set key outside right top vertical\nset grid xtics ytics\nset offsets graph 0.06, graph 0.06, graph "
             "0.06, graph 0.06\nset xlabel 'Time%s (%s)'\nset ylabel 'Energy%s (%s)'\n",
             each, seconds.name, each, joules.name);
    if (isfinite(limit))
        plot_put(&plot, "set arrow from %g, graph 0 to %g, graph 1 nohead dt 2 lc rgb '#888888'\n", limit, limit);
    for (int i = 0; i < tuning->plan.settings; i++) {
        plot_put(&plot, "$s%d << END\n", i);
        for (size_t run = 0; run < tuning->trials.count; run++)
            if (counts_for(&tuning->list[run], summaries[i].setting))
                plot_put(&plot, "%g %g\n", tuning->list[run].time_s / seconds.size,
                         tuning->runs[run].energy_j / tuning_work_of(tuning, &tuning->runs[run]) / joules.size);
        plot_put(&plot, "END\n");
    }
    plot_put(&plot, "plot ");
    for (int i = 0; i < tuning->plan.settings; i++) {
        struct printable title = choices_label(&tuning->choices, summaries[i].setting);
        const bool stands_out = summaries[i].setting == BASELINE || summaries[i].setting == best_of(tuning);
        if (stands_out)
            text_join(title.text, sizeof title.text, " ", summaries[i].setting == BASELINE ? "(baseline)" : "(best)");
        if (summaries[i].energy.count > 0)
            plot_put(&plot, "$s%d with points lt %d pt %d ps %g title %s, ", i, (i + 1) % PLOT_COLOURS + 1,
                     4 + 2 * (i % 5) + stands_out, stands_out ? 1.3 : 1.0,
                     i < SETTINGS_LABELLED || stands_out ? plot_quote(title.text).text : "''");
    }
    /* An invisible point keeps the dashed line within the axes. */
    plot_put(&plot, isfinite(limit) ? "'+' using (%g):(%g) with points ps 0 notitle\n" : "\n", limit,
             most_j / joules.size);
    plot_end(&plot, "energy-time",
             isfinite(limit) ? "Energy against time, a point for each run. Lower is better, and runs to the right of "
                               "the dashed line are too slow."
                             : "Energy against time, a point for each run. Lower and further left is better.");
}

void tuning_print(struct document *doc, const void *data)
{
    const struct tuning *tuning = data;
    struct setting_summary *summaries = summarise(tuning);
    char title[PATH_MAX], *command = command_of(tuning, best_of(tuning));
    text_format(title, sizeof title, "%s: %zu run%s of %d settings, for the least %s", tuning->folder,
                tuning->trials.count, plural((double)tuning->trials.count), tuning->plan.settings,
                goal_words[tuning->goal]);
    document_begin(doc, title);
    print_verdict(doc, tuning);
    print_cautions(doc, tuning, summaries);
    draw_runs(doc, tuning, summaries);
    print_settings(doc, tuning, summaries);
    document_heading(doc, "The command to use");
    document_command(doc, command);
    free(command);
    free(summaries);
}

static json_t *settings_json(const struct tuning *tuning)
{
    json_t *list = json_array();
    struct setting_summary *summaries = summarise(tuning);
    for (const struct setting_summary *summary = summaries; summary < summaries + tuning->plan.settings; summary++) {
        const struct conditions conditions = conditions_of(summary);
        json_array_append_new(
            list, json_pack("{sosisososbsoso}", "setting", choices_json(&tuning->choices, summary->setting), "runs",
                            (int)summary->cost.count, "energy_j", json_measured(moments_mean(&summary->energy)),
                            "time_s", json_measured(moments_mean(&summary->time)), "failed", summary->failed != NULL,
                            "note", json_text(summary->fate), "conditions", json_conditions(&conditions)));
    }
    free(summaries);
    return list;
}

struct idle_values {
    const struct choices *choices;
    json_t *list;
};

static void add_idle_value(void *context, int choice, int index, const char *sentence)
{
    const struct idle_values *values = context;
    const struct choice *idle = &values->choices->list[choice];
    json_array_append_new(values->list, json_pack("{sssoso}", "name", idle->name, "value",
                                                  json_text(idle->values[index]), "text", json_text(sentence)));
}

static json_t *shares_json(const struct confirmation *pairs)
{
    return json_pack("{sososososososi}", "saving", json_measured(pairs->saving), "saving_low",
                     json_measured(pairs->saving_low), "saving_high", json_measured(pairs->saving_high), "slowdown",
                     json_measured(pairs->slowdown), "slowdown_low", json_measured(pairs->slowdown_low),
                     "slowdown_high", json_measured(pairs->slowdown_high), "pairs", pairs->pairs);
}

json_t *tuning_json(const void *data)
{
    const struct tuning *tuning = data;
    const struct tuning_run *reference = tuning_reference(tuning);
    const struct confirmation pairs = search_confirmation(&tuning->plan, &tuning->trials);
    const int best = best_of(tuning);
    char *command = command_of(tuning, best);
    struct idle_values idle = {.choices = &tuning->choices, .list = json_array()};
    tuning_find_idle_values(tuning, add_idle_value, &idle);
    json_t *object = json_pack("{soso}", "best", choices_json(&tuning->choices, best), "baseline",
                               choices_json(&tuning->choices, BASELINE));
    json_object_update_new(object, shares_json(best == BASELINE ? &(struct confirmation){0} : &pairs));
    json_t *unproved = best == BASELINE && pairs.setting != BASELINE ? shares_json(&pairs) : json_null();
    json_object_set_new(unproved, "setting", choices_json(&tuning->choices, pairs.setting));
    json_object_update_new(object,
                           json_pack("{so si ss sb sb so so so so so}", "command", json_text(command), "runs",
                                     (int)tuning->trials.count, "goal", goal_names[tuning->goal], "finished",
                                     tuning->state != SEARCH_RAN_OUT, "estimated", reference && reference->estimated,
                                     "work_unit", json_text(work_unit_of(tuning)), "unproved", unproved, "no_effect",
                                     idle.list, "settings", settings_json(tuning), "trials", tuning_runs_json(tuning)));
    free(command);
    return object;
}
