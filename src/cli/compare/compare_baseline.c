#include "cli/compare/compare_baseline.h"

#include "analysis/comparison/gate.h"
#include "cli/compare/compare.h"
#include "cli/shared/printable.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <string.h>

enum { MOST_CONFIGURATIONS = 1000 };

static const char *const verdict_names[] = {"passed", "worse", "not_judged"};

/* A gate for each configuration among the runs. */
struct gates {
    const struct baseline_request *request;
    struct gate *list;
    size_t count;
};

/* Takes the runs whose keys have this hash. A baseline's runs that ended badly are left out. */
static struct gate_side side_of(const struct compared_run *runs, size_t count, const struct keys *keys, uint64_t hash,
                                bool is_baseline)
{
    struct gate_side side = {.runs = allocate(count, sizeof(const struct compared_run *))};
    for (const struct compared_run *run = runs; run < runs + count; run++) {
        if (keys_hash(keys, run) != hash)
            continue;
        if (is_baseline && compared_run_time_flaw(run))
            warning("%s is left out of the baseline: %s", run->path, compared_run_time_flaw(run));
        else
            side.runs[side.count++] = run;
    }
    return side;
}

static void judge_each_configuration(struct gates *gates)
{
    static struct keys keys;
    const struct baseline_request *request = gates->request;
    uint64_t hashes[MOST_CONFIGURATIONS];
    if (request->by && request->run_count > 0)
        choose_keys(&compare_command, &keys, request->by, request->runs, request->run_count);
    for (const struct compared_run *run = request->runs; run < request->runs + request->run_count; run++) {
        const uint64_t hash = keys_hash(&keys, run);
        size_t known = 0;
        while (known < gates->count && hashes[known] != hash)
            known++;
        if (known < gates->count)
            continue;
        if (gates->count == MOST_CONFIGURATIONS)
            exit(failure("--by gives over %d configurations. Give fewer files", MOST_CONFIGURATIONS));
        hashes[gates->count] = hash;
        struct gate *gate = &gates->list[gates->count++];
        keys_label(&keys, UINT64_MAX, run, gate->label);
        gate->runs = side_of(request->runs, request->run_count, &keys, hash, false);
        gate->baseline = side_of(request->baseline, request->baseline_count, &keys, hash, true);
        gate_judge(gate, request->limit);
    }
}

/* A run that is worse comes before one that can't be judged. */
static enum gate_verdict overall_verdict(const struct gates *gates)
{
    enum gate_verdict verdict = gates->count == 0 || gates->request->unread_files ? GATE_NOT_JUDGED : GATE_PASSED;
    for (const struct gate *gate = gates->list; gate < gates->list + gates->count; gate++)
        if (gate->rise.verdict != GATE_PASSED && verdict != GATE_WORSE)
            verdict = gate->rise.verdict;
    return verdict;
}

struct sentence {
    char text[4096];
};

static struct sentence describe(const struct gate *gate, double limit)
{
    struct sentence sentence = {""};
    char *text = sentence.text;
    const size_t size = sizeof sentence.text;
    if (gate->label[0])
        text_format(text, size, "%s: ", gate->label);
    if (gate->rise.verdict == GATE_NOT_JUDGED) {
        text_join(text, size, "", "Not judged: %s.", gate->problem);
        return sentence;
    }
    text_join(text, size, "", "%s: %s%s%s%s is %s against the baseline",
              gate->rise.verdict == GATE_WORSE ? "Worse" : "Passed", gate->is_estimate ? "estimated " : "",
              gate->time_cause ? "time" : "energy", gate->work_unit ? " for each " : "",
              gate->work_unit ? "unit of work" : "", show_change(gate->rise.share).text);
    if (!isnan(gate->rise.low))
        text_join(text, size, "", " (%s to %s)", show_change(gate->rise.low).text, show_change(gate->rise.high).text);
    text_join(text, size, "", ", and the limit is %s.", show_change(limit).text);
    if (gate->growth.title.text[0]) {
        struct shown (*show)(double) = gate->time_cause ? show_seconds : show_joules;
        text_join(text, size, " ", "The %s that grew most is %s, from %s to %s.", phase_kind_names[gate->growth.kind],
                  gate->growth.title.text, show(gate->growth.before).text, show(gate->growth.after).text);
    }
    return sentence;
}

static void print_cautions(struct document *doc, const struct gate *gate, double limit)
{
    if (gate->time_cause)
        document_paragraph(doc, STYLE_CAUTION, "Time is judged in place of energy, because %s.", gate->time_cause);
    if (!isnan(gate->rise.share) && isnan(gate->rise.low))
        document_paragraph(
            doc, STYLE_CAUTION,
            "With one run on each side the noise is unknown, and is not allowed for. Make five of each.");
    if (gate->rise.verdict == GATE_PASSED && gate->rise.share > limit)
        document_paragraph(doc, STYLE_CAUTION,
                           "The rise is over the limit, but noise may explain that. More repeats would tell.");
}

static void print_gates(struct document *doc, const void *data)
{
    const struct gates *gates = data;
    const struct baseline_request *request = gates->request;
    char title[128];
    struct text_table table;
    text_format(title, sizeof title, "%zu run%s against a baseline of %zu", request->run_count,
                plural((double)request->run_count), request->baseline_count);
    document_begin(doc, title);
    if (request->unread_files)
        document_paragraph(doc, STYLE_CAUTION, "Not judged: %zu file%s could not be read.", request->unread_files,
                           plural((double)request->unread_files));
    text_table_start(&table, "<configuration\t<side\truns\tenergy\ttime");
    for (const struct gate *gate = gates->list; gate < gates->list + gates->count; gate++) {
        document_paragraph(doc, gate->rise.verdict == GATE_PASSED ? STYLE_FINDING : STYLE_CAUTION, "%s",
                           describe(gate, request->limit).text);
        print_cautions(doc, gate, request->limit);
        const struct gate_side *sides[] = {&gate->baseline, &gate->runs};
        for (size_t i = 0; i < COUNT_OF(sides); i++)
            text_table_add(&table, "%s\t%s\t%zu\t%s\t%s", printable(gate->label).text, i ? "new" : "baseline",
                           sides[i]->count, show_joules(sides[i]->energy_j).text, show_seconds(sides[i]->time_s).text);
    }
    document_paragraph(doc, STYLE_NOTE,
                       "Rule: runs are worse if their rise is over the limit with 95%% confidence. That is the low end "
                       "of the range.");
    document_table(doc, "Means", &table);
}

static json_t *side_json(const struct gate_side *side)
{
    return json_pack("{sIsoso}", "runs", (json_int_t)side->count, "energy_j", json_measured(side->energy_j), "time_s",
                     json_measured(side->time_s));
}

static json_t *gate_json(const struct gate *gate)
{
    json_t *growth = gate->growth.title.text[0]
                         ? json_pack("{sssososo}", "kind", phase_kind_names[gate->growth.kind], "name",
                                     json_text(gate->growth.title.text), "before", json_measured(gate->growth.before),
                                     "after", json_measured(gate->growth.after))
                         : json_null();
    return json_pack("{sosssoso sbso sososo sososo}", "label", json_text(gate->label), "verdict",
                     verdict_names[gate->rise.verdict], "problem", json_text(gate->problem), "judged",
                     isnan(gate->rise.share) ? json_null() : json_text(gate->time_cause ? "time" : "energy"),
                     "estimated", gate->is_estimate, "work_unit", json_text(gate->work_unit), "change",
                     json_measured(gate->rise.share), "change_low", json_measured(gate->rise.low), "change_high",
                     json_measured(gate->rise.high), "grew", growth, "baseline", side_json(&gate->baseline), "new",
                     side_json(&gate->runs));
}

static json_t *gates_json(const void *data)
{
    const struct gates *gates = data;
    json_t *list = json_array();
    for (size_t i = 0; i < gates->count; i++)
        json_array_append_new(list, gate_json(&gates->list[i]));
    return json_pack("{sssfsIso}", "verdict", verdict_names[overall_verdict(gates)], "limit", gates->request->limit,
                     "unread_files", (json_int_t)gates->request->unread_files, "configurations", list);
}

int compare_with_baseline(const struct baseline_request *request, struct presentation *presentation)
{
    struct gates gates = {request, allocate(min_size(request->run_count, MOST_CONFIGURATIONS), sizeof(struct gate)), 0};
    judge_each_configuration(&gates);
    int status = present(presentation, &(struct renderer){.print = print_gates, .to_json = gates_json, .data = &gates});
    const bool is_text = !presentation->as_json && !presentation->html;
    if (request->unread_files || gates.count == 0)
        status = failure("a file that can't be read can't be judged");
    for (struct gate *gate = gates.list; gate < gates.list + gates.count; gate++) {
        const bool fails =
            gate->rise.verdict == GATE_NOT_JUDGED || (gate->rise.verdict == GATE_WORSE && request->fails_if_worse);
        status = fails ? EXIT_FAILURE : status;
        if (!is_text && gate->time_cause)
            warning("time is judged in place of energy, because %s", gate->time_cause);
        if (!is_text && fails)
            warning("%s", describe(gate, request->limit).text);
        free(gate->runs.runs);
        free(gate->baseline.runs);
    }
    free(gates.list);
    return status;
}
