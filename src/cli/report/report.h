/* The forms of a report on one run. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include "cli/report/findings.h"
#include "cli/shared/presentation.h"

#define JOULES_PER_KWH 3.6e6

/* NaN for what the user did not give. */
struct tariff {
    double price, carbon_g; /* of a kWh */
    char currency[16];
};

struct report {
    const char *path;
    const struct result *result;
    struct tariff tariff;
    struct findings findings;
};

/* The tariff may be NULL. Returns an exit status. */
int report_file(const char *path, const struct tariff *tariff, struct presentation *presentation);

/* NULL, after a message, if it can't be read. */
struct result *load_or_complain(const char *path, const struct delays *delays);

/* Reads the value of --delay, or ends the command with the cause. */
void take_delays(const struct command *command, const char *text, struct delays *delays);

void report_show(struct page *page, const void *subject);
json_t *report_json(const void *subject);

/* The pieces that the report on a job's steps has too. */
void show_energy(struct page *page, double joules, double seconds, bool estimated);
void show_cost(struct page *page, double joules, const struct tariff *tariff, bool estimated);
void show_findings(struct page *page, const struct findings *findings);
void show_scope(struct page *page, const char *scope);
void set_findings(json_t *object, const struct findings *findings);
void set_cost(json_t *object, double joules, const struct tariff *tariff);

#endif
