/* What `pm-mpi calibrate` prints. */
#ifndef CLI_CALIBRATION_FORMS_H
#define CLI_CALIBRATION_FORMS_H

#include "cli/calibration.h"
#include "cli/json.h"

/* `path` is where the sound delays were stored, or NULL. */
void calibration_print(const struct calibration *calibration, const char *node_kind, const char *path);
json_t *calibration_json(const struct calibration *calibration, const char *node_kind, const char *path);

#endif
