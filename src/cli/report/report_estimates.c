#include "cli/report/report_estimates.h"

#include "common/base/text.h"
#include "common/base/units.h"

/* An unresolved phase gets no caution if it has at most this share of the run's energy. */
#define NOTABLE_SHARE 0.001

struct bar bar_of(const char *name, const struct estimate *estimate)
{
    return (struct bar){name, estimate->energy_j[COMPONENT_TOTAL], estimate->low_j[COMPONENT_TOTAL],
                        estimate->high_j[COMPONENT_TOTAL]};
}

struct interval_text show_interval_of(const struct estimate *estimate, enum component component)
{
    struct interval_text shown = {"-"};
    if (!isnan(estimate->low_j[component]))
        text_format(shown.text, sizeof shown.text, "%s to %s", show_joules(estimate->low_j[component]).text,
                    show_joules(estimate->high_j[component]).text);
    return shown;
}

struct interval_text show_interval(const struct estimate *estimate)
{
    return show_interval_of(estimate, COMPONENT_TOTAL);
}

const char *show_method(const struct estimate *estimate)
{
    return isnan(estimate->energy_j[COMPONENT_TOTAL]) ? "-" : method_name(estimate->method);
}

bool is_notably_unresolved(const struct result *result, const struct estimate *estimate)
{
    return estimate->method == METHOD_UNRESOLVED &&
           estimate->high_j[COMPONENT_TOTAL] > NOTABLE_SHARE * result_joules(result);
}

struct line_text show_line(const struct source_line_row *line)
{
    struct line_text shown;
    text_format(shown.text, sizeof shown.text, "%s:%d", path_last_name(line->file), line->line);
    return shown;
}
