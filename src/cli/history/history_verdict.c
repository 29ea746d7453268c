/* What `pm-mpi history` says of the current runs, and whether they pass. */
#include "cli/history/history.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <string.h>

enum { LINES_SHOWN = 8 };

struct line {
    char text[4096];
};

static bool is_compared(const struct history_entry *entry)
{
    return !isnan(entry->time.change) || !isnan(entry->energy.change);
}

static bool fails(const struct history_entry *entry)
{
    return entry->is_current && (history_entry_regresses(entry) || compared_run_time_flaw(entry->run));
}

static void append_drift(struct line *line, const char *cost, const struct trend *trend)
{
    if (trend->drift > 0)
        text_join(line->text, sizeof line->text, " ", "Its %s has drifted by %s over %zu runs.", cost,
                  show_change(trend->drift).text, trend->drift_runs);
}

/* Follows the name of a run that fails. */
static struct line describe_failure(const struct history_entry *entry)
{
    struct line line;
    if (compared_run_time_flaw(entry->run))
        text_format(line.text, sizeof line.text, "failed or was killed, so it can't be judged: %s.",
                    compared_run_time_flaw(entry->run));
    else
        text_format(line.text, sizeof line.text, "is a regression: energy %s, time %s.",
                    isnan(entry->energy.change) ? "not compared" : show_change(entry->energy.change).text,
                    show_change(entry->time.change).text);
    append_drift(&line, "energy", &entry->energy);
    append_drift(&line, "time", &entry->time);
    return line;
}

/* If no current run has a baseline, although their program has run before, says why. Otherwise the line is empty. */
static struct line describe_lack_of_baselines(const struct history *history)
{
    struct line line = {""};
    const struct history_entry *example = NULL;
    for (const struct history_entry *entry = history->entries; entry < history->entries + history->count; entry++) {
        if (entry->is_current && is_compared(entry))
            return line;
        if (entry->is_current && !entry->previous && entry > history->entries &&
            !strcmp(entry[-1].run->program, entry->run->program))
            example = entry;
    }
    if (example) {
        const struct key_lists lists = history_compare_keys(history->keys, example->run, example[-1].run);
        text_format(
            line.text, sizeof line.text,
            "Nothing was compared, because the runs differ in %s, and so each is a configuration of its own. To "
            "compare them all the same, give --by %s",
            lists.differing, lists.equal[0] ? lists.equal : "program");
    }
    return line;
}

static void print_limits(struct document *doc, const struct history *history, size_t compared)
{
    size_t by_time = 0, uncompared = 0, retired = 0;
    for (const struct history_entry *entry = history->entries; entry < history->entries + history->count; entry++) {
        by_time += entry->is_current && is_compared(entry) && isnan(entry->energy.change);
        uncompared += entry->is_current && !is_compared(entry) && !fails(entry);
        retired += entry->is_newest && !entry->is_current;
    }
    if (by_time > 0)
        document_paragraph(doc, STYLE_CAUTION,
                           "%zu latest run%s judged by time alone, for lack of energy that was measured alike.",
                           by_time, by_time == 1 ? " is" : "s are");
    if (uncompared > 0 && compared > 0)
        document_paragraph(doc, STYLE_CAUTION, "%zu configuration%s no earlier run to be compared with.", uncompared,
                           uncompared == 1 ? " has" : "s have");
    if (retired > 0 && compared > 0)
        document_paragraph(doc, STYLE_PLAIN, "%zu configuration%s no longer run, and so not judged.", retired,
                           retired == 1 ? " is" : "s are");
}

void history_print_verdict(struct document *doc, const struct history *history)
{
    size_t failures = 0, compared = 0;
    for (const struct history_entry *entry = history->entries; entry < history->entries + history->count; entry++) {
        compared += entry->is_current && is_compared(entry);
        if (fails(entry) && (failures++ < LINES_SHOWN || doc->lists_all))
            document_paragraph(doc, STYLE_CAUTION, "The latest run of %s (%s) %s", entry->run->program,
                               entry->configuration, describe_failure(entry).text);
    }
    const struct line lack = describe_lack_of_baselines(history);
    if (lack.text[0])
        document_paragraph(doc, STYLE_CAUTION, "%s", lack.text);
    else if (failures == 0 && compared == 0)
        document_paragraph(doc, STYLE_CAUTION,
                           "Nothing was compared, because no latest run has a sound run before it.");
    else if (failures == 0)
        document_paragraph(doc, STYLE_FINDING, "No configuration's latest run is a regression.");
    document_paragraph(doc, STYLE_NOTE,
                       "Rule: energy or time over %s above the median of the last %d sound runs of the same "
                       "configuration, or a drift of that size. Either must be more than the noise.",
                       show_percent(history->threshold).text, BASELINE_RUNS);
    print_limits(doc, history, compared);
}

int history_check(const struct history *history)
{
    int status = EXIT_SUCCESS;
    bool has_compared = false;
    for (const struct history_entry *entry = history->entries; entry < history->entries + history->count; entry++) {
        has_compared |= entry->is_current && is_compared(entry);
        if (fails(entry))
            status = failure("%s %s", entry->run->path, describe_failure(entry).text);
    }
    const struct line lack = describe_lack_of_baselines(history);
    if (lack.text[0])
        return failure("%s", lack.text);
    if (!has_compared && status == EXIT_SUCCESS)
        warning("nothing was compared, because no latest run has a sound run before it");
    return status;
}
