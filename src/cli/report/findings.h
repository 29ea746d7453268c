/* What is worth saying about a run, in sentences that each follow from a rule. */
#ifndef CLI_REPORT_FINDINGS_H
#define CLI_REPORT_FINDINGS_H

#include "analysis/run/result.h"
#include "common/base/text.h"

enum { FINDING_SIZE = 1000, NAMED = 3 /* examples in a finding */ };

struct findings {
    struct finding {
        const char *topic, *rule;
        char text[FINDING_SIZE];
    } list[16];
    size_t count;
};

/* Starts a finding, and returns its text, to which SAY appends. */
char *findings_add(struct findings *findings, const char *topic, const char *rule);

#define SAY(sentence, ...) text_join(sentence, FINDING_SIZE, "", __VA_ARGS__)

/* Adds those about one run. */
void findings_make(struct findings *findings, const struct result *result);

#endif
