#include "cli/report/report_fit.h"

#include "analysis/fit/sensor_fit.h"
#include "analysis/run/old_log.h"
#include "common/base/units.h"

/* A fit is called bad only above this share of unexplained power. Below it the run is steady, and leaves a model little
 * to explain. */
#define NOTABLE_MISFIT 0.03

/* A run is called short for its meter if more than this share of its energy is uncertain at its start and end. */
#define NOTABLE_EDGE_SHARE 0.05

static const char *const subject_names[SUBJECT_COUNT] = {"substeps", "regions", "functions", "call paths"};

static const char *cause_of_unresolved(const struct result *result, enum subject subject)
{
    const enum fit_delay delay = result->fits[subject].delay;
    if (is_old_log(&result->attributes))
        return "A log lacks what the fit needs.";
    if (!result->attributes.complete)
        return "What the fit needs is written when a run closes.";
    if (result->flags & MISPLACING_FLAGS)
        return "Some energy was missed, counted at another mark, or used while the job was suspended.";
    if (delay == FIT_DELAY_UNKNOWN)
        return "The meter's delay is unknown. Run pm-mpi calibrate on such a node, and give its result to --delay.";
    if (delay == FIT_DELAY_DOUBTED)
        return "The meter's delay is in doubt. Run pm-mpi calibrate on such a node again.";
    if (subject_is_sampled(subject))
        return "They are too short for the sampling or the meter. A function needs about 10 ms at a time.";
    return "They are too short for the meter, or in step with it. A longer run helps.";
}

void explain_unresolved(struct document *doc, const struct result *result, enum subject subject, const char *names)
{
    if (names[0])
        document_paragraph(
            doc, STYLE_CAUTION,
            "These can't be told apart from what runs around them, and their energies may be far off: %s. %s", names,
            cause_of_unresolved(result, subject));
}

/* Of all the fits, the notes of the fit that is least sure of the meter's delay. */
static const struct fit_notes *least_certain(const struct result *result)
{
    const struct fit_notes *least = result->fits;
    for (const struct fit_notes *notes = least; notes < result->fits + SUBJECT_COUNT; notes++)
        if (notes->delay > least->delay)
            least = notes;
    return least;
}

static bool fits_badly(const struct fit_notes *notes)
{
    return notes->is_used && notes->misfit > NOTABLE_MISFIT;
}

void print_fit_cautions(struct document *doc, const struct result *result)
{
    const struct fit_notes *notes = least_certain(result);
    bool is_used = false;
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        is_used |= result->fits[subject].is_used;
    if (result->edge_share > NOTABLE_EDGE_SHARE && !isnan(result_joules(result)))
        document_paragraph(doc, STYLE_CAUTION,
                           "The run is short for its meter, which may report late. Its energy is between %s and %s.",
                           show_joules(result_low_joules(result)).text, show_joules(result_high_joules(result)).text);
    if (is_used && notes->delay == FIT_DELAY_UNKNOWN)
        document_paragraph(
            doc, STYLE_CAUTION,
            "The delay of the %s meter is unknown, so fitted energies have wide intervals, and assume that power "
            "follows the program within %s. pm-mpi calibrate measures the delay.",
            notes->source, show_seconds(ASSUMED_LAG_S).text);
    if (notes->delay == FIT_DELAY_DOUBTED)
        document_paragraph(
            doc, STYLE_CAUTION,
            "The %s meter's ticks fit a delay of %s far better than the %s that was given. Either that is wrong, "
            "or power trails the program. The intervals allow for both.",
            notes->source, show_seconds(notes->delay_s).text, show_seconds(notes->given_delay_s).text);
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        if (fits_badly(&result->fits[subject]))
            document_paragraph(
                doc, STYLE_CAUTION,
                "The model of the %s fits the meter's ticks badly. The power changes by %s from tick to tick for "
                "some other reason, such as another job or work that is not marked.",
                subject_names[subject], show_percent(result->fits[subject].misfit).text);
}

void json_set_fit_notes(json_t *report, const struct result *result)
{
    static const char *const states[] = {
        [FIT_DELAY_KNOWN] = "known", [FIT_DELAY_UNKNOWN] = "unknown", [FIT_DELAY_DOUBTED] = "doubted"};
    const struct fit_notes *notes = least_certain(result);
    json_t *misfits = json_array();
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        if (fits_badly(&result->fits[subject]))
            json_array_append_new(misfits, json_string(subject_names[subject]));
    json_object_set_new(report, "meter_delay_s", json_measured(notes->delay_s));
    json_object_set_new(report, "meter_delay", json_text(states[notes->delay]));
    json_object_set_new(report, "badly_fitted", misfits);
}
