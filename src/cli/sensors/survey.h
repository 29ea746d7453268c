/* A short measurement of this node's sensors, for `pm-mpi sensors`. */
#ifndef CLI_SENSORS_SURVEY_H
#define CLI_SENSORS_SURVEY_H

#include "agent/meter/meter.h"
#include "common/tables/schema.h"

enum agreement { AGREEMENT_UNKNOWN, AGREEMENT_GOOD, AGREEMENT_BAD };

struct surveyed {
    struct sensor_row row;
    const char *note;   /* in full */
    double power_w;     /* from its energy */
    double reported;    /* its own latest reading */
    double read_cost_s; /* of one read of its whole source */
    double real_tick_s; /* NaN if it gave no update; at least the time between reads */
    bool has_counter, moves;
    enum agreement agreement; /* of its counter with its own power readings */
};

struct survey {
    struct meter *meter;
    struct surveyed *sensors;
    size_t count;
    int64_t begin, time;
    double power_w; /* of the node's total */
};

void survey_open(struct survey *survey, const struct source_options *options);
void survey_close(struct survey *survey);

/* Takes the figures from the last update, or the opening, to a time that the meter has reached. */
void survey_update(struct survey *survey, int64_t time);

/* Keeps every CPU that this process may use busy for a while. */
void survey_load_cpus(int64_t duration);

#endif
