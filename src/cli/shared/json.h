/* Turns the project's values into JSON. Each function that returns a json_t gives the caller a new reference. */
#ifndef CLI_SHARED_JSON_H
#define CLI_SHARED_JSON_H

#include "analysis/run/conditions.h"
#include "analysis/run/counts.h"

#include <jansson.h>

/* A number, or null if the value is not finite, which means that it was not measured. */
json_t *json_measured(double value);

/* A string, or null for NULL or "". Text that is not valid UTF-8 is made printable first. */
json_t *json_text(const char *text);

/* An array of the names of the PM_MPI_FLAG_ bits that are set. */
json_t *json_flags(uint32_t flags);

/* An object with a key for each column of the table. */
json_t *json_row(const struct table *table, const void *row);

/* Sets energy_j, cpu_energy_j, memory_energy_j and gpu_energy_j, from an array indexed by `enum component`. */
void json_set_energies(json_t *object, const double *energy_j);

/* Sets work, work_unit, energy_per_work_j and time_per_work_s. */
void json_set_work(json_t *object, const struct work *work, double energy_j, double time_s);

/* An object with a key for each condition. */
json_t *json_conditions(const struct conditions *conditions);

/* An array with each counter's total, and its rates over the given time and energy. */
json_t *json_counts(const struct counts *counts, double time_s, double energy_j);

/* Prints a value and releases it. Returns an exit status: a NULL value is reported as a lack of memory. The caller
 * checks `out` for write errors. */
int json_write(json_t *value, FILE *out);

#endif
