/* `pm-mpi report --brief`. */
#include "cli/report/report_sentences.h"

#include "cli/shared/printable.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <stdio.h>
#include <string.h>

struct brief {
    double energy_j, time_s, coverage;
    int nodes, allocated_nodes;
    bool is_complete, is_estimate;
    const char *scope;
};

static void print_brief(const struct brief *brief, const struct tariff *tariff)
{
    const double kwh = brief->energy_j / JOULES_PER_KWH;
    char line[200] = "energy not measured";
    if (!isnan(kwh))
        text_format(line, sizeof line, "%s%s (%.*f kWh)", brief->is_estimate ? "estimated " : "",
                    show_joules(brief->energy_j).text, decimals_for(kwh), kwh);
    text_join(line, sizeof line, " ", "in %s", show_seconds(brief->time_s).text);
    if (brief->allocated_nodes > brief->nodes && brief->nodes > 0)
        text_join(line, sizeof line, " ", "on %d of %d allocated nodes", brief->nodes, brief->allocated_nodes);
    else if (brief->nodes > 0)
        text_join(line, sizeof line, " ", "on %d node%s", brief->nodes, plural(brief->nodes));
    if (!brief->is_complete)
        text_join(line, sizeof line, ", ", "incomplete");
    if (!isnan(kwh) && brief->coverage < WHOLE_COVERAGE)
        text_join(line, sizeof line, ", ", "%s covered", show_percent(brief->coverage).text);
    if (!isnan(kwh) && !brief->is_estimate && strcmp(brief->scope, "node") != 0)
        text_join(line, sizeof line, ", ", "parts of nodes only");
    if (!isnan(kwh / brief->time_s))
        text_join(line, sizeof line, ", ", "mean %s", show_watts(brief->energy_j / brief->time_s).text);
    if (!isnan(kwh * tariff->price))
        text_join(line, sizeof line, ", ", "cost %.*f%s%s", decimals_for(kwh * tariff->price), kwh * tariff->price,
                  tariff->currency[0] ? " " : "", tariff->currency);
    if (!isnan(kwh * tariff->carbon_g))
        text_join(line, sizeof line, ", ", "%s CO2", show_grams(kwh * tariff->carbon_g).text);
    for (char *bar; (bar = strchr(line, '|'));)
        *bar = '?';
    (void)puts(printable(line).text);
}

void print_brief_of_run(const struct result *result, const struct tariff *tariff)
{
    const struct run_attributes *run = &result->attributes;
    print_brief(&(struct brief){result_joules(result), result->last.time_s, run->coverage, run->nodes,
                                run->job.allocated_nodes, run->complete, run->estimated, run->scope},
                tariff);
}

void print_brief_of_job(const struct job *job, const struct tariff *tariff)
{
    int allocated_nodes = 0;
    for (size_t i = 0; i < job->step_count; i++)
        allocated_nodes = (int)max_i64(allocated_nodes, job->steps[i].allocated_nodes);
    print_brief(&(struct brief){job->energy_j[COMPONENT_TOTAL], job->time_s, job->coverage, (int)job->hosts.count,
                                allocated_nodes, job->complete, job->estimated, job->scope},
                tariff);
}
