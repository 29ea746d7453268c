/* What `pm-mpi calibrate` prints. */
#ifndef CLI_CALIBRATE_CALIBRATION_OUTPUT_H
#define CLI_CALIBRATE_CALIBRATION_OUTPUT_H

#include "cli/calibrate/calibration.h"
#include "cli/shared/json.h"

/* The result as text on the standard output, or as JSON. `path` is the file in which the usable delays were stored, or
 * NULL if none were. */
void calibration_print(const struct calibration *calibration, const char *node_kind, const char *path);
json_t *calibration_json(const struct calibration *calibration, const char *node_kind, const char *path);

#endif
