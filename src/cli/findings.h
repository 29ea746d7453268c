/* What is worth saying about a run, in sentences that each follow from a rule. */
#ifndef CLI_FINDINGS_H
#define CLI_FINDINGS_H

#include "analysis/result.h"

struct findings {
    struct finding {
        const char *topic, *rule;
        char text[640];
    } list[12];
    size_t count;
};

void findings_make(struct findings *findings, const struct result *result);

#endif
