#include "cli/report/report_overview.h"

#include "cli/report/findings.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <string.h>

struct largest {
    char name[96];
    const struct estimate *estimate;
};

static void print_interval(struct document *doc, const struct result *result)
{
    if (result->attributes.estimated)
        return;
    if (result->attributes.coverage < WHOLE_COVERAGE)
        document_key_value(doc, "Range", "at least %s, since not all was measured",
                           show_joules(result_low_joules(result)).text);
    else if (isfinite(result->edge_share))
        document_key_value(doc, "Range", "%s to %s (95%% interval)", show_joules(result_low_joules(result)).text,
                           show_joules(result_high_joules(result)).text);
}

/* Returns whether the estimate is the largest so far. */
static bool consider(struct largest *largest, const struct estimate *estimate)
{
    const double most_j = largest->estimate ? largest->estimate->energy_j[COMPONENT_TOTAL] : 0;
    if (estimate->energy_j[COMPONENT_TOTAL] > most_j)
        largest->estimate = estimate;
    return largest->estimate == estimate;
}

static void print_largest(struct document *doc, const struct largest *largest, double total_j)
{
    const struct estimate *estimate = largest->estimate;
    if (estimate && estimate->energy_j[COMPONENT_TOTAL] > NOTABLE_SHARE * total_j)
        document_key_value(doc, "Most in", "%s: %s (%s to %s)", largest->name,
                           show_percent(estimate->energy_j[COMPONENT_TOTAL] / total_j).text,
                           show_percent(estimate->low_j[COMPONENT_TOTAL] / total_j).text,
                           show_percent(fmin(1, estimate->high_j[COMPONENT_TOTAL] / total_j)).text);
}

void print_overview(struct document *doc, const struct result *result)
{
    struct largest substep = {0}, region = {0}, function = {0};
    print_interval(doc, result);
    /* In a terminal, the tables are only a few lines further down. */
    if (!doc->is_html)
        return;
    for (size_t i = 0; result->substeps.count > 1 && i < result->substeps.count; i++)
        if (consider(&substep, &result->substeps.list[i].estimate))
            text_format(substep.name, sizeof substep.name, "substep %s",
                        result_substep_title(result, result->substeps.list[i].substep).text);
    for (size_t i = 0; i < result->regions.count; i++)
        if (consider(&region, &result->regions.list[i].exclusive))
            text_format(region.name, sizeof region.name, "region %s", region_name(result->regions.list[i].row).text);
    if (region.estimate && consider(&region, &result->regions.outside))
        text_copy(region.name, sizeof region.name, "no region");
    for (size_t i = 0; i < result->functions.count; i++) {
        const struct function *item = result->functions.list[i];
        if (strcmp(item->row->name, NO_SAMPLE) != 0 && consider(&function, &item->estimate))
            text_format(function.name, sizeof function.name, "function %s", item->row->name);
    }
    print_largest(doc, &substep, result_joules(result));
    print_largest(doc, &region, result_regions_joules(result));
    print_largest(doc, &function, result_joules(result));
}
