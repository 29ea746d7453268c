/* What `pm-mpi calibrate` prints. */
#ifndef CLI_CALIBRATE_CALIBRATION_OUTPUT_H
#define CLI_CALIBRATE_CALIBRATION_OUTPUT_H

#include "cli/calibrate/calibration.h"
#include "cli/shared/json.h"

/* `path` is where the sound delays were stored, or NULL. */
void calibration_print(const struct calibration *calibration, const char *node_kind, const char *path);
json_t *calibration_json(const struct calibration *calibration, const char *node_kind, const char *path);

#endif
