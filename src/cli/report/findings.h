/* Findings: sentences on what stands out in a run or a job, each with the rule that gave it. */
#ifndef CLI_REPORT_FINDINGS_H
#define CLI_REPORT_FINDINGS_H

#include "analysis/run/result.h"
#include "common/base/text.h"

enum { FINDING_SIZE = 1000, FINDING_EXAMPLES = 3 /* the most that a finding names */ };

/* A smaller share of the energy is not worth a finding. */
#define NOTABLE_SHARE 0.01

struct findings {
    struct finding {
        const char *topic; /* a fixed word, for scripts that read the JSON */
        const char *rule;  /* when the finding is made, in the user's words */
        char text[FINDING_SIZE];
        int64_t period; /* of steps that recur; otherwise 0 */
        bool has_substep;
        int32_t substep; /* in which they do */
    } list[32];          /* must have room for every finding that one report can make */
    size_t count;
};

/* Starts a finding, and returns its empty text, for FINDING_APPEND. `topic` and `rule` are not copied. */
char *findings_add(struct findings *findings, const char *topic, const char *rule);

#define FINDING_APPEND(text, ...) text_join(text, FINDING_SIZE, "", __VA_ARGS__)

/* These add the findings about steps that stand out; about ranks that are idle, wait for others or share cores; and
 * about idle GPUs and nodes that differ. */
void findings_of_steps(struct findings *findings, const struct result *result);
void findings_of_ranks(struct findings *findings, const struct result *result);
void findings_of_hardware(struct findings *findings, const struct result *result);

/* Adds the findings about one run. */
void findings_of_run(struct findings *findings, const struct result *result);

#endif
