/* The report on one run, as a document or as JSON, and the sections that the report on several job steps shares. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include "cli/report/findings.h"
#include "cli/shared/option_values.h"
#include "cli/shared/presentation.h"

/* What the user adds to the files. */
struct report_options {
    struct tariff tariff;
    struct delays delays;
    struct work work; /* in place of the files' */
    enum { FORM_WHOLE, FORM_BRIEF, FORM_METHODS } form;
};

struct report {
    const char *path;
    const struct result *result;
    struct tariff tariff;
    struct findings findings;
};

/* Reads a run and presents its report, without looking for other steps of its job. Returns an
 * exit status, and prints the cause of a failure. */
int report_file(const char *path, struct presentation *presentation);

/* Presents the report on a loaded run, and returns an exit status. It applies the options' work and the steps' fit to
 * `result`. */
int report_result(const char *path, struct result *result, const struct report_options *options,
                  struct presentation *presentation);

/* Follows a running job's file until the job has ended, and then presents its report. Returns an exit status. */
int report_watch(const char *path, const struct report_options *options, struct presentation *presentation);

/* Returns a result for result_free, or NULL after a warning if the file can't be read. */
struct result *load_result_or_warn(const char *path, const struct delays *delays);

/* Parses the value of --delay. A bad value is a usage_error of `command`. */
void parse_delay_option(const struct command *command, const char *text, struct delays *delays);

/* The functions of a struct renderer whose data is a struct report. */
void report_print(struct document *doc, const void *data);
json_t *report_json(const void *data);

/* Sections of both reports. `estimated` means that the energy comes from the model source. print_scope prints a caution
 * if the total is a sum of components on any node, and otherwise nothing. */
void print_energy(struct document *doc, double joules, double seconds, bool estimated);
void print_cost(struct document *doc, double joules, const struct tariff *tariff, bool estimated);
void print_work(struct document *doc, const struct work *work, double joules, double seconds, bool estimated);
void print_findings(struct document *doc, const struct findings *findings);
void print_scope(struct document *doc, const char *scope);

/* Keys of both reports: "findings"; and "cost", "currency" and "co2_g". */
void json_set_findings(json_t *object, const struct findings *findings);
void json_set_cost(json_t *object, double joules, const struct tariff *tariff);

#endif
