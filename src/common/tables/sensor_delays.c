#include "common/tables/sensor_delays.h"

#include "common/tables/describe.h"

void sensor_delays_set(struct sensor_row *sensors, size_t count, const struct delays *delays)
{
    for (struct sensor_row *sensor = sensors; sensor < sensors + count; sensor++) {
        const unsigned bit = source_bit(sensor->source) & delays->given;
        if (bit && !describe_is_gauge(sensor)) {
            sensor->delay_s = to_seconds(delays->of[__builtin_ctz(bit)]);
            sensor->delay_error_s = to_seconds(GIVEN_DELAY_ERROR);
        }
    }
}
