#include "agent/meter/retry.h"

/* A meter can give nothing for a while after the node has booted. */
#define LONGEST_WAIT_FOR_FIRST_ANSWER (60 * SECOND)
#define SHORTEST_PAUSE (3 * MILLISECOND)

/* A sensor that has worked is likely to come back, and is then missed for at most a tenth of its silence. */
#define SILENCE_BEFORE_PAUSES (10 * SECOND)
#define LONGEST_PAUSE (10 * SECOND)
enum { SILENCE_PER_PAUSE = 10 };

/* ACPI's "unknown" is a huge number. */
#define MOST_OF_ANY_VALUE 1e6

void retry_note(struct retry *retry, const struct reading *reading, int64_t now)
{
    if (reading->has_count || reading->value <= MOST_OF_ANY_VALUE) {
        *retry = (struct retry){.has_answered = true};
        return;
    }
    const uint32_t faults = reading->faults | (isnan(reading->value) ? 0 : PM_MPI_FLAG_BAD_VALUE);
    retry->faults = faults & (PM_MPI_FLAG_READ_ERROR | PM_MPI_FLAG_BAD_VALUE);
    if (!retry->faults)
        return;
    retry->failing_since = retry->failing_since ? retry->failing_since : now;
    const int64_t silence = now - retry->failing_since;
    if (retry->has_answered)
        retry->next_read =
            now + (silence < SILENCE_BEFORE_PAUSES ? 0 : min_i64(silence / SILENCE_PER_PAUSE, LONGEST_PAUSE));
    else if (faults & PM_MPI_FLAG_HUNG || silence > LONGEST_WAIT_FOR_FIRST_ANSWER)
        retry->next_read = INT64_MAX;
    else
        retry->next_read = now + max_i64(silence, SHORTEST_PAUSE);
}
