/* What a comparison says of substeps, regions and functions. */
#include "cli/compare/compare.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <string.h>

enum { PHASES_SHOWN = 16, GROUPS_SHOWN = 4 };

/* A substep takes its name from the best group that has named it. */
static struct phase_title title_of(const struct groups *groups, enum phase_kind kind, const char *name)
{
    struct phase_title title;
    for (size_t i = 0; kind == PHASE_KIND_SUBSTEP && i < groups->count; i++) {
        const struct phase_cost *phase = group_phase(&groups->list[i], kind, name);
        if (phase && phase->substep_name[0])
            return phase_title(phase);
    }
    text_copy(title.text, sizeof title.text, name);
    return title;
}

void compare_print_most_changed(struct document *doc, const struct groups *groups)
{
    const struct group *best = groups->list, *next = best + 1;
    for (enum phase_kind kind = 0; kind < PHASE_KINDS; kind++) {
        double joules;
        const char *name = most_changed_phase(best, next, kind, &joules);
        if (!name)
            continue;
        const struct phase_cost *own = group_phase(best, kind, name), *other = group_phase(next, kind, name);
        const struct change change = change_of_phase(own, other);
        const struct phase_title title = title_of(groups, kind, name);
        if (!own || !other)
            document_paragraph(doc, STYLE_FINDING, "The %s that changed most is %s: only %s has it, with %s.",
                               phase_kind_names[kind], title.text, (own ? best : next)->label,
                               show_joules(fabs(joules)).text);
        else
            document_paragraph(doc, STYLE_FINDING, "The %s that changed most is %s: %s against %s (%s).%s",
                               phase_kind_names[kind], title.text, show_joules(own->energy_j).text,
                               show_joules(other->energy_j).text, show_change_interval(change).text,
                               change.low > 0 || change.high < 0 ? "" : " That may be no change at all.");
    }
}

static void add_phase(struct text_table *table, const struct groups *groups, size_t shown, enum phase_kind kind,
                      const char *name)
{
    const struct phase_cost *base = group_phase(groups->list, kind, name);
    const struct printable title = printable(title_of(groups, kind, name).text);
    for (const struct group *group = groups->list; group < groups->list + shown; group++) {
        const struct phase_cost *phase = group_phase(group, kind, name);
        const struct change change = change_of_phase(group == groups->list ? NULL : phase, base);
        if (phase)
            text_table_add(table, "%s\t%s\t%s\t%s to %s\t%s\t%s\t%s", title.text, printable(group->label).text,
                           show_joules(phase->energy_j).text, show_joules(phase->low_j).text,
                           show_joules(phase->high_j).text, method_name(phase->method), show_change(change.share).text,
                           show_change_interval(change).text);
    }
}

static bool has_row(const struct text_table *table, const char *name)
{
    const struct printable shown = printable(name);
    for (size_t row = 1; row < table->row_count; row++)
        if (strcmp(table->rows[row].cells[0], shown.text) == 0)
            return true;
    return false;
}

/* Takes phases from the top of every group's list, so that a phase that only a worse group has is seen too. */
static void print_kind(struct document *doc, const struct groups *groups, enum phase_kind kind)
{
    const size_t shown = doc->lists_all ? groups->count : min_size(groups->count, GROUPS_SHOWN);
    char text[128];
    struct text_table table;
    bool is_cut = false;
    text_format(text, sizeof text, "<%s\t<group\tenergy\t95%% interval\t<method\tchange\t95%% interval",
                phase_kind_names[kind]);
    text_table_start(&table, text);
    for (const struct group *group = groups->list; group < groups->list + shown; group++) {
        const struct phase_cost **phases = phases_in_order(group, kind);
        const size_t count =
            doc->lists_all ? group->phase_counts[kind] : min_size(group->phase_counts[kind], PHASES_SHOWN);
        for (size_t i = 0; i < count; i++)
            if (!has_row(&table, title_of(groups, kind, phases[i]->name).text))
                add_phase(&table, groups, shown, kind, phases[i]->name);
        is_cut |= count < group->phase_counts[kind] || (count > 0 && shown < groups->count);
        free(phases);
    }
    text_format(text, sizeof text, "Energy by %s", phase_kind_names[kind]);
    document_table(doc, text, &table);
    if (is_cut)
        document_paragraph(doc, STYLE_NOTE, "This list is cut short. --all gives every group and every %s.",
                           phase_kind_names[kind]);
}

void compare_print_phases(struct document *doc, const struct groups *groups)
{
    for (enum phase_kind kind = 0; groups->count > 0 && kind < PHASE_KINDS; kind++)
        print_kind(doc, groups, kind);
}
