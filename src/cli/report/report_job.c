#include "cli/report/report_job.h"

#include "cli/report/report_allocation.h"
#include "cli/report/report_sentences.h"
#include "cli/shared/output.h"
#include "cli/shared/printable.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <limits.h>
#include <stdlib.h>

struct job_report {
    struct job job;
    const struct tariff *tariff;
    struct findings findings;
};

static void print_totals(struct document *doc, const struct job_report *report)
{
    static const char *const component_labels[] = {
        [COMPONENT_CPU] = "CPU", [COMPONENT_MEMORY] = "Memory", [COMPONENT_GPU] = "GPU"};
    const struct job *job = &report->job;
    const double joules = job->energy_j[COMPONENT_TOTAL];
    print_energy(doc, joules, job->time_s, job->estimated);
    for (int component = COMPONENT_CPU; component < COMPONENT_COUNT; component++)
        if (!isnan(job->energy_j[component]))
            document_key_value(doc, component_labels[component], "%s (%s)", show_joules(job->energy_j[component]).text,
                               show_percent(job->energy_j[component] / joules).text);
    document_key_value(doc, "Time", "%s with a step running", show_seconds(job->time_s).text);
    if (job->hosts.count > 0)
        document_key_value(doc, "Nodes", "%zu", job->hosts.count);
    print_work(doc, &job->work, joules, job->time_s, job->estimated);
    if (isnan(joules))
        return;
    print_allocation(doc, &job->allocation, joules);
    print_cost(doc, joules, report->tariff, job->estimated);
    if (job->overlap_j > 0)
        document_key_value(doc, "Left out", "%s that was measured twice", show_joules(job->overlap_j).text);
    else
        document_key_value(doc, "Left out", "nothing");
}

static void print_job_steps(struct document *doc, const struct job *job)
{
    struct text_table table;
    text_table_start(&table,
                     "<file\tstart\ttime\tnodes\tenergy\tleft out\tmean power\tCPU\tmemory\tGPU\t<note\t<command");
    for (const struct job_step *step = job->steps; step < job->steps + job->step_count; step++) {
        const double *joules = step->last.measures.energy_j, overlap_j = step->overlap.energy_j[COMPONENT_TOTAL];
        char note[128] = "", command[64];
        if (isnan(joules[COMPONENT_TOTAL]))
            text_join(note, sizeof note, ", ", "no energy");
        else if (step->coverage < WHOLE_COVERAGE)
            text_join(note, sizeof note, ", ", "%s covered", show_percent(step->coverage).text);
        if (!step->complete)
            text_join(note, sizeof note, ", ", "incomplete");
        if (step->estimated)
            text_join(note, sizeof note, ", ", "estimate");
        if (!text_copy(command, sizeof command - sizeof "...", step->command_line))
            text_join(command, sizeof command, "", "...");
        text_table_add(&table, "%s\t%s\t%s\t%.0d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", printable(step->path).text,
                       show_seconds(step->start_s).text, show_seconds(step->last.time_s).text, step->nodes,
                       show_joules(joules[COMPONENT_TOTAL]).text, show_joules(overlap_j > 0 ? overlap_j : NAN).text,
                       show_watts(joules[COMPONENT_TOTAL] / step->last.time_s).text,
                       show_joules(joules[COMPONENT_CPU]).text, show_joules(joules[COMPONENT_MEMORY]).text,
                       show_joules(joules[COMPONENT_GPU]).text, note, doc->lists_all ? step->command_line : command);
    }
    document_table(doc, "Steps", &table);
}

static void print_job_report(struct document *doc, const void *data)
{
    const struct job_report *report = data;
    const struct job *job = &report->job;
    char title[256];
    const bool has_id = job->job_id && job->job_id[0];
    text_format(title, sizeof title, "%zu step%s%s%s", job->step_count, plural((double)job->step_count),
                has_id ? " of job " : "", has_id ? job->job_id : "");
    document_begin(doc, title);
    print_totals(doc, report);
    print_findings(doc, &report->findings);
    print_job_steps(doc, job);
    document_heading(doc, "What the results cover");
    print_scope(doc, job->scope);
    if (!print_sharing(doc, &job->allocation, 0, job->energy_j[COMPONENT_TOTAL]))
        document_paragraph(doc, STYLE_PLAIN, "The meters cover whole nodes, including any other job on them.");
    document_paragraph(doc, STYLE_PLAIN, "A node counts only while a step runs on it.");
}

static json_t *totals_json(const double *energy_j, double time_s, double overlap_j, size_t nodes)
{
    json_t *object = json_pack("{so}", "time_s", json_measured(time_s));
    json_set_energies(object, energy_j);
    json_object_set_new(object, "overlap_energy_j", json_measured(overlap_j));
    json_object_set_new(object, "power_w", json_measured(energy_j[COMPONENT_TOTAL] / time_s));
    json_object_set_new(object, "nodes", nodes > 0 ? json_integer((json_int_t)nodes) : json_null());
    return object;
}

static json_t *state_json(bool complete, bool estimated, double coverage, const char *job_id)
{
    return json_pack("{sbsbsoso}", "complete", complete, "estimated", estimated, "coverage", json_measured(coverage),
                     "job_id", json_text(job_id));
}

static json_t *job_step_json(const struct job_step *step)
{
    json_t *object =
        json_pack("{sosososo}", "file", json_text(step->path), "command_line", json_text(step->command_line),
                  "start_time", json_text(step->start_time), "start_s", json_measured(step->start_s));
    json_object_update_new(object,
                           totals_json(step->last.measures.energy_j, step->last.time_s,
                                       step->overlap.energy_j[COMPONENT_TOTAL], (size_t)max_i64(0, step->nodes)));
    json_object_update_new(object, state_json(step->complete, step->estimated, step->coverage, step->job_id));
    return object;
}

static json_t *job_report_json(const void *data)
{
    const struct job_report *report = data;
    const struct job *job = &report->job;
    json_t *object = totals_json(job->energy_j, job->time_s, job->overlap_j, job->hosts.count), *steps = json_array();
    json_object_update_new(object, state_json(job->complete, job->estimated, job->coverage, job->job_id));
    json_object_set_new(object, "scope", json_text(job->scope));
    json_set_work(object, &job->work, job->energy_j[COMPONENT_TOTAL], job->time_s);
    json_set_allocation(object, &job->allocation);
    json_set_findings(object, &report->findings);
    json_set_cost(object, job->energy_j[COMPONENT_TOTAL], report->tariff);
    for (size_t i = 0; i < job->step_count; i++)
        json_array_append_new(steps, job_step_json(&job->steps[i]));
    json_object_set_new(object, "steps", steps);
    return object;
}

int report_job(char *const *paths, size_t count, const struct report_options *options,
               struct presentation *presentation)
{
    struct job_report report = {.tariff = &options->tariff};
    char problem[PATH_MAX];
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        if (!job_add(&report.job, paths[i], problem, sizeof problem))
            status = failure("cannot read %s: %s", paths[i], problem);
        progress_update("reading steps", (double)(i + 1) / (double)count);
    }
    if (status == EXIT_SUCCESS && !job_sum(&report.job, problem, sizeof problem))
        status = failure("%s", problem);
    if (status == EXIT_SUCCESS && options->form == FORM_BRIEF) {
        print_brief_of_job(&report.job, &options->tariff);
    } else if (status == EXIT_SUCCESS) {
        if (work_is_known(&options->work) && report.job.complete)
            report.job.work = options->work;
        findings_of_job(&report.findings, &report.job);
        status = present(presentation,
                         &(struct renderer){.print = print_job_report, .to_json = job_report_json, .data = &report});
    }
    job_free(&report.job);
    return status;
}
