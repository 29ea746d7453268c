#include "common/tables/sensor_delays.h"

#include "common/tables/describe.h"

/* The model reads CPU times that are up to date, but that the kernel adds to only every few milliseconds. */
#define MODEL_DELAY_ERROR_S 0.004

bool sensor_is_model(const struct sensor_row *sensor)
{
    return source_bit(sensor->source) == 1U << SOURCE_MODEL;
}

void sensor_delays_set(struct sensor_row *sensors, size_t count, const struct delays *delays)
{
    for (struct sensor_row *sensor = sensors; sensor < sensors + count; sensor++) {
        const unsigned bit = source_bit(sensor->source) & delays->given;
        if (bit && !describe_is_gauge(sensor)) {
            sensor->delay_s = to_seconds(delays->of[__builtin_ctz(bit)]);
            sensor->delay_error_s = to_seconds(GIVEN_DELAY_ERROR);
        } else if (sensor_is_model(sensor) && isnan(sensor->delay_s)) {
            sensor->delay_s = 0;
            sensor->delay_error_s = MODEL_DELAY_ERROR_S;
        }
    }
}
