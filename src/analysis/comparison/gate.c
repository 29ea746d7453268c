#include "analysis/comparison/gate.h"

#include "analysis/name_set.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <string.h>

struct rise rise_between(const struct moments *logs, const struct moments *baseline_logs, double limit)
{
    const double difference = logs->mean - baseline_logs->mean, freedom = logs->count + baseline_logs->count - 2;
    struct rise rise = {.share = expm1(difference), .low = NAN, .high = NAN};
    if (freedom < 1) {
        rise.verdict = rise.share > limit ? GATE_WORSE : GATE_PASSED;
        return rise;
    }
    const double variance = (logs->squares + baseline_logs->squares) / freedom;
    const double margin =
        student_exceeded(0.05, freedom) * sqrt(variance * (1 / logs->count + 1 / baseline_logs->count));
    rise.low = expm1(difference - margin);
    rise.high = expm1(difference + margin);
    if (rise.low > limit)
        rise.verdict = GATE_WORSE;
    else if (1 + rise.high > (1 + limit) * GATE_WIDEST_DOUBT)
        rise.verdict = GATE_NOT_JUDGED;
    return rise;
}

static const struct compared_run *run_of(const struct gate *gate, size_t i)
{
    return i < gate->runs.count ? gate->runs.runs[i] : gate->baseline.runs[i - gate->runs.count];
}

static size_t run_count(const struct gate *gate)
{
    return gate->runs.count + gate->baseline.count;
}

/* Tags may differ between repeats, but the program and the job's shape may not. */
static void check_repeats(struct gate *gate, const struct gate_side *side)
{
    static const char *const fields[] = {"program", "nodes", "ranks", "threads"};
    for (size_t i = 1; i < side->count; i++) {
        for (size_t field = 0; field < COUNT_OF(fields) && !gate->problem[0]; field++) {
            char first[FIELD_SIZE], other[FIELD_SIZE];
            compared_run_field(side->runs[0], fields[field], first);
            compared_run_field(side->runs[i], fields[field], other);
            if (strcmp(first, other) != 0)
                text_format(gate->problem, sizeof gate->problem,
                            "%s and %s are not repeats, since they have %s=%s and %s=%s. --by %s judges each by itself",
                            side->runs[0]->path, side->runs[i]->path, fields[field], first, fields[field], other,
                            fields[field]);
        }
    }
}

static void check_runs(struct gate *gate)
{
    if (gate->baseline.count == 0)
        text_format(gate->problem, sizeof gate->problem, "the baseline has no complete run%s",
                    gate->label[0] ? " of this configuration" : "");
    for (size_t i = 0; i < run_count(gate) && !gate->problem[0]; i++) {
        const struct compared_run *run = run_of(gate, i);
        if (compared_run_time_flaw(run) || !(run->time_s > 0))
            text_format(gate->problem, sizeof gate->problem, "%s did not run to its end undisturbed (%s)", run->path,
                        compared_run_time_flaw(run) ? compared_run_time_flaw(run) : "it took no time");
    }
    check_repeats(gate, &gate->runs);
    check_repeats(gate, &gate->baseline);
}

static void choose_cost(struct gate *gate)
{
    const struct compared_run *first = run_of(gate, 0);
    gate->work_unit = first->attributes.work.unit;
    for (size_t i = 0; i < run_count(gate); i++) {
        const struct compared_run *run = run_of(gate, i);
        if (!(run->energy_j > 0))
            gate->time_cause = "a run had no working meter";
        else if (compared_run_flaw(run))
            gate->time_cause = "a run's meters covered only part of it";
        if (gate->work_unit && !(work_in(&run->attributes.work, gate->work_unit) > 0))
            gate->work_unit = NULL;
    }
    gate->is_estimate = !gate->time_cause && first->attributes.estimated;
    for (size_t i = 1; i < run_count(gate) && !gate->time_cause && !gate->problem[0]; i++)
        if (strcmp(run_of(gate, i)->basis, first->basis) != 0)
            text_format(gate->problem, sizeof gate->problem,
                        "the energy of %s is that of %s, but the energy of %s is that of %s", first->path, first->basis,
                        run_of(gate, i)->path, run_of(gate, i)->basis);
}

/* Scales a run's costs to the work of the first run. */
static double work_factor(const struct gate *gate, const struct compared_run *run)
{
    return gate->work_unit ? run_of(gate, 0)->attributes.work.amount / work_in(&run->attributes.work, gate->work_unit)
                           : 1;
}

static struct moments logs_of(const struct gate *gate, const struct gate_side *side)
{
    struct moments logs = {0};
    for (size_t i = 0; i < side->count; i++) {
        const struct compared_run *run = side->runs[i];
        moments_add(&logs, log((gate->time_cause ? run->time_s : run->energy_j) * work_factor(gate, run)));
    }
    return logs;
}

static void take_means(struct gate_side *side)
{
    side->energy_j = side->time_s = side->count ? 0 : NAN;
    for (size_t i = 0; i < side->count; i++) {
        side->energy_j += side->runs[i]->energy_j / (double)side->count;
        side->time_s += side->runs[i]->time_s / (double)side->count;
    }
}

struct phase_sums {
    const struct phase_cost *phase;
    double costs[2]; /* of the runs, and of the baseline */
};

/* Returns how many runs of each side have phases of the kind, through `counts`. */
static void sum_phases(const struct gate *gate, enum phase_kind kind, struct buffer *sums, double counts[2])
{
    struct name_set names = {0};
    for (size_t i = 0; i < run_count(gate); i++) {
        const struct compared_run *run = run_of(gate, i);
        const bool is_baseline = i >= gate->runs.count;
        counts[is_baseline] += run->phase_counts[kind] > 0;
        for (size_t j = 0; j < run->phase_counts[kind]; j++) {
            const struct phase_cost *phase = &run->phases[kind][j];
            const size_t number = name_set_add(&names, phase->name);
            if (number == sums->size / sizeof(struct phase_sums))
                buffer_append(sums, &(struct phase_sums){.phase = phase}, sizeof(struct phase_sums));
            if (number < sums->size / sizeof(struct phase_sums))
                ((struct phase_sums *)sums->bytes)[number].costs[is_baseline] +=
                    (gate->time_cause ? phase->exclusive_s : phase->exclusive_j) * work_factor(gate, run);
        }
    }
    name_set_free(&names);
}

/* Names a phase only if it explains a fair share of the rise. */
static void find_growth(struct gate *gate, enum phase_kind kind)
{
    struct buffer sums = {0};
    double counts[2] = {0};
    const double total = gate->time_cause ? gate->runs.time_s : gate->runs.energy_j;
    double most = 0.2 * total * gate->rise.share / (1 + gate->rise.share);
    sum_phases(gate, kind, &sums, counts);
    const size_t count = sums.size / sizeof(struct phase_sums);
    for (size_t i = 0; i < count && (count > 1 || kind != PHASE_KIND_SUBSTEP); i++) {
        const struct phase_sums *sum = (const struct phase_sums *)sums.bytes + i;
        const double after = sum->costs[0] / counts[0], before = sum->costs[1] / counts[1];
        if (after - before > most && strcmp(sum->phase->name, NO_SAMPLE) != 0) {
            most = after - before;
            gate->growth.title = phase_title(sum->phase);
            gate->growth.kind = kind;
            gate->growth.before = before;
            gate->growth.after = after;
        }
    }
    buffer_free(&sums);
}

void gate_judge(struct gate *gate, double limit)
{
    static const enum phase_kind kinds[] = {PHASE_KIND_REGION, PHASE_KIND_SUBSTEP, PHASE_KIND_FUNCTION};
    gate->rise = (struct rise){NAN, NAN, NAN, GATE_NOT_JUDGED};
    take_means(&gate->runs);
    take_means(&gate->baseline);
    check_runs(gate);
    if (!gate->problem[0])
        choose_cost(gate);
    if (gate->problem[0])
        return;
    const struct moments logs = logs_of(gate, &gate->runs), baseline_logs = logs_of(gate, &gate->baseline);
    gate->rise = rise_between(&logs, &baseline_logs, limit);
    if (gate->rise.verdict == GATE_NOT_JUDGED)
        text_format(gate->problem, sizeof gate->problem,
                    "the repeats differ so much that the change may be anything from %s to %s. Add repeats, or tell "
                    "cases apart with --by",
                    show_change(gate->rise.low).text, show_change(gate->rise.high).text);
    for (size_t i = 0; i < COUNT_OF(kinds) && gate->rise.share > limit && !gate->growth.title.text[0]; i++)
        find_growth(gate, kinds[i]);
}
