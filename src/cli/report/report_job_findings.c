/* The findings about a job: what makes the total of its job steps incomplete or uncertain. */
#include "cli/report/report_job.h"

#include "common/base/units.h"

#include <string.h>

static bool has_no_energy(const struct job_step *step)
{
    return isnan(job_step_joules(step));
}

static bool is_incomplete(const struct job_step *step)
{
    return !step->complete;
}

static bool is_estimated(const struct job_step *step)
{
    return step->estimated;
}

static bool was_suspended(const struct job_step *step)
{
    return step->was_suspended;
}

static bool is_partly_covered(const struct job_step *step)
{
    return !has_no_energy(step) && step->coverage < WHOLE_COVERAGE;
}

static bool has_no_start(const struct job_step *step)
{
    return !step->start.host;
}

static bool has_rough_start(const struct job_step *step)
{
    return step->start.host && step->start.has_rough_nodes;
}

struct job_step_rule {
    bool (*applies)(const struct job_step *step);
    const char *topic, *rule;
    const char *what, *consequence;
};

/* Adds a finding such as "2 steps are incomplete (a.h5, b.h5).", followed by the rule's consequence. Returns its text,
 * or NULL if the rule applies to no job step. */
static char *apply_rule(struct findings *findings, const struct job *job, const struct job_step_rule *rule)
{
    char names[320] = "";
    size_t count = 0;
    for (const struct job_step *step = job->steps; step < job->steps + job->step_count; step++)
        if (rule->applies(step) && count++ < FINDING_EXAMPLES)
            text_join(names, sizeof names, ", ", "%s", step->path);
    if (count == 0)
        return NULL;
    char *text = findings_add(findings, rule->topic, rule->rule);
    FINDING_APPEND(text, "%zu step%s %s (%s%s). %s", count, count == 1 ? " is" : "s are", rule->what, names,
                   count > FINDING_EXAMPLES ? ", ..." : "", rule->consequence);
    return text;
}

static void find_flawed_job_steps(struct findings *findings, const struct job *job)
{
    static const struct job_step_rule rules[] = {
        {.applies = has_no_energy,
         .topic = "unmeasured",
         .rule = "a step with no energy",
         .what = "not measured",
         .consequence = "The total has no energy for that time, unless another step measured the same nodes."},
        {.applies = is_incomplete,
         .topic = "incomplete",
         .rule = "a step that is still going, or was killed",
         .what = "incomplete",
         .consequence = "Such a step counts up to its last written row."},
        {.applies = was_suspended,
         .topic = "suspended",
         .rule = "a step with a node that is flagged suspended",
         .what = "flagged as suspended",
         .consequence = "The total includes what was used meanwhile, perhaps by another job. The report on such a step "
                        "says how much."},
        {.applies = is_estimated,
         .topic = "estimated",
         .rule = "a step with energy from the model",
         .what = "estimated",
         .consequence = "That energy comes from a model, so the total is an estimate too."},
        {.applies = is_partly_covered,
         .topic = "coverage",
         .rule = "a step with under 99.95% of its node time measured",
         .what = "only partly covered",
         .consequence = "Some node time was not measured, so the total may be too low."},
        {.applies = has_no_start,
         .topic = "no_start",
         .rule = "a file with no start time or no host names",
         .what = "of unknown start or place",
         .consequence = "Such a step is added whole. If it overlapped another, that energy counts twice."},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply_rule(findings, job, &rules[i]);
}

static void find_job_ids(struct findings *findings, const struct job *job)
{
    /* The job has an id, which may be empty, only if all its files agree on one. */
    if (job->job_id)
        return;
    const struct job_step *first = job->steps, *other = first;
    while (strcmp(other->job_id, first->job_id) == 0)
        other++;
    FINDING_APPEND(
        findings_add(findings, "job_id", "files with different job ids"),
        "The files are from different jobs, such as %s (%.150s) and %s (%.150s). They are added up all the same. To "
        "set runs side by side, use pm-mpi compare.",
        first->job_id[0] ? first->job_id : "one with no id", first->path,
        other->job_id[0] ? other->job_id : "one with no id", other->path);
}

static void find_overlap(struct findings *findings, const struct job *job)
{
    if (job->overlap_j > 0) {
        char *text = findings_add(findings, "overlap", "steps that ran on one host at the same time");
        FINDING_APPEND(text, "Steps overlap on the same nodes. %s was measured twice, and is left out of the total.",
                       show_joules(job->overlap_j).text);
        if (job->pro_rata_j > 0)
            FINDING_APPEND(text, " For %s of that there is no timeline, so the power is taken to be steady.",
                           show_joules(job->pro_rata_j).text);
        if (job->sums.has_gpu_overlap)
            FINDING_APPEND(text,
                           " GPUs with the same names are taken to be the same cards. If not, the total is too low.");
    }
    if (job->differing.host)
        FINDING_APPEND(
            findings_add(findings, "meters", "overlapping steps whose counted meters differ in name or in reading"),
            "Overlapping steps measured different meters, such as other GPUs: %.150s and %.150s on %s%s. Only one "
            "step counts at a time on a node, so the total may be up to %s too low.",
            job->differing.paths[0], job->differing.paths[1], job->differing.host,
            job->sums.differing > 1 ? ", and others" : "", show_joules(job->overlap_j).text);
}

static void find_rough_starts(struct findings *findings, const struct job *job)
{
    static const struct job_step_rule rule = {.applies = has_rough_start,
                                              .topic = "rough_start",
                                              .rule = "a file without start_unix_s, where that could change the total",
                                              .what = "dated only to about 1 s",
                                              .consequence = "So the overlap is uncertain"};
    char *text = job->sums.uncertain_j > 0 || job->assumes_one_clock ? apply_rule(findings, job, &rule) : NULL;
    if (!text)
        return;
    if (job->sums.uncertain_j > 0)
        FINDING_APPEND(text, ", by about %s", show_joules(job->sums.uncertain_j).text);
    FINDING_APPEND(text, ".");
    if (job->sums.moved > 0)
        FINDING_APPEND(text,
                       " Steps that seem to overlap by no more than that second are taken to run one after the other.");
    if (job->assumes_one_clock)
        FINDING_APPEND(text, " The dates are by different hosts' clocks. If those disagree, the total can be far off.");
}

void findings_of_job(struct findings *findings, const struct job *job)
{
    find_job_ids(findings, job);
    find_flawed_job_steps(findings, job);
    find_overlap(findings, job);
    find_rough_starts(findings, job);
    if (job->hosts.group_count > 1)
        FINDING_APPEND(
            findings_add(findings, "clocks", "groups of steps with no host in common"),
            "Some steps share no node with the others. The time and the mean power hold only if the nodes' clocks "
            "agree. The energy does not depend on that.");
    if (job->copy_count > 0)
        FINDING_APPEND(findings_add(findings, "copies", "a file that is named twice, or is a copy of another"),
                       "%zu file%s the same run as another (%.300s%s). Each run counts once.", job->copy_count,
                       job->copy_count == 1 ? " holds" : "s hold", job->first_copy, job->copy_count > 1 ? ", ..." : "");
}
