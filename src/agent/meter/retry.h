/* Decides when to read a sensor that fails. Each failed read of an ACPI meter, say, can hold up the node's firmware and
 * add a line to the kernel's log, so a sensor that never answers is soon left alone. */
#ifndef AGENT_METER_RETRY_H
#define AGENT_METER_RETRY_H

#include "agent/sensors/source.h"

/* Starts as all zeros. */
struct retry {
    int64_t failing_since; /* 0 while the sensor answers */
    int64_t next_read;     /* INT64_MAX once the sensor is given up */
    uint32_t faults;       /* of the last read, which stand for the reads that are skipped */
    bool has_answered;
};

/* Notes the result of a read that ended at `now`. */
void retry_note(struct retry *retry, const struct reading *reading, int64_t now);

#endif
