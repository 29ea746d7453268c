/* The project's values as JSON. */
#ifndef CLI_SHARED_JSON_H
#define CLI_SHARED_JSON_H

#include "analysis/run/counts.h"

#include <jansson.h>

/* null for what was not measured. */
json_t *json_measured(double value);

/* Any bytes; null if there are none. */
json_t *json_text(const char *text);

json_t *json_flags(uint32_t flags);

/* An object with a key for each column. */
json_t *json_row(const struct table *table, const void *row);

/* Sets energy_j, cpu_energy_j, memory_energy_j and gpu_energy_j. */
void json_set_energies(json_t *object, const double *energy_j);

json_t *json_counts(const struct counts *counts, double time_s, double energy_j);

/* Prints and frees a value. Returns the command's exit status. */
int json_write(json_t *value, FILE *out);

#endif
