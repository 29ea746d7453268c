#include "analysis/fit/shapes.h"

#include "analysis/fit/contexts.h"
#include "common/base/common.h"

#include <string.h>

/* The least spacing of knots. A long visit has knots this close at its ends, and further apart in between. */
#define KNOT_SPACING_S 4e-3

/* The agent's bins can't tell shorter visits from their neighbours. */
#define SHORTEST_SHAPED_S 1e-3

/* A visit with less of the node than this may be many brief visits that the agent's bins have merged. */
#define DISTINCT_WEIGHT 0.45

/* A label with less time than this share of the largest label's does not decide how finely delays are searched. */
#define NOTABLE_SHARE 0.02

enum { FEWEST_KNOTS = 3, CONTEXT_COLUMNS = 3, PROBED_VISITS = 1000 };

static size_t columns_of(const struct shape *shape)
{
    return shape->knots ? 2 + 3 * shape->knots + CONTEXT_COLUMNS * shape->contexts : 1;
}

/* Faster than fmin and fmax, which are library calls since they look for NaN. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* `from` and `until` are seconds since the start of a visit that lasts `length`. */
static inline void integrate_jumps(const struct shape *shape, double length, double from, double until, double weight,
                                   double *columns)
{
    double *since_start = columns, *until_end = columns + shape->knots, *fraction = columns + 2 * shape->knots;
    for (size_t i = 0; i < shape->knots; i++) {
        const double early = shape->knot_s[i], late = length - early, at_fraction = shape->knot_fraction[i] * length;
        since_start[i] += weight * (lesser(until, early) - lesser(from, early));
        until_end[i] += weight * (greater(until, late) - greater(from, late));
        fraction[i] += weight * (lesser(until, at_fraction) - lesser(from, at_fraction));
    }
}

static inline void integrate_visit(const struct shape *shape, const struct label_visit *visit, double from_s,
                                   double until_s, double weight, double *row)
{
    const double length = visit->end_s - visit->start_s, from = greater(from_s - visit->start_s, 0),
                 until = lesser(until_s - visit->start_s, length);
    double *columns = row + shape->first_column;
    columns[GROUP_LEVEL] += weight * (until - from);
    if (shape->knots == 0)
        return;
    /* A visit far shorter than usual was probably cut by the end of a window, and did not do the usual work. */
    const double fixed_work = weight * (until - from) * (lesser(shape->mean_s / length, 3) - 1);
    columns[GROUP_FIXED_WORK] += fixed_work;
    integrate_jumps(shape, length, from, until, weight * shape->jump_height, columns + GROUP_SINCE_START);
    if (visit->context >= shape->contexts)
        return;
    double *of_context = columns + GROUP_SINCE_START + 3 * shape->knots + CONTEXT_COLUMNS * visit->context;
    of_context[0] += weight * (until - from);
    of_context[1] += fixed_work;
    of_context[2] += weight * (lesser(until, length / 2) - lesser(from, length / 2) - (until - from) / 2);
}

void shapes_integrate(const struct shapes *shapes, double from_s, double until_s, double weight,
                      struct shape_hints *hints, double *row)
{
    for (size_t label = 0; label < shapes->labels; label++) {
        const struct shape *shape = &shapes->list[label];
        const struct label_visit *end = shape->visits->list + shape->visits->count;
        for (const struct label_visit *visit = label_visits_after(shape->visits, from_s, &hints->of_label[label]);
             visit < end && visit->start_s < until_s; visit++)
            integrate_visit(shape, visit, from_s, until_s, weight * visit->weight, row);
    }
}

struct lengths {
    double seconds, mean_s;
    double long_s;     /* longer than nearly all visits */
    double distinct_s; /* the seconds that count for distinct_share */
};

static struct lengths measure_visits(const struct label_visits *visits)
{
    double weights = 0, seconds = 0, squares = 0, longest_s = 0, distinct_s = 0;
    for (const struct label_visit *visit = visits->list; visit < visits->list + visits->count; visit++) {
        const double length = visit->end_s - visit->start_s;
        weights += visit->weight;
        seconds += visit->weight * length;
        squares += visit->weight * length * length;
        distinct_s += length > 2 * SHORTEST_SHAPED_S && visit->weight > DISTINCT_WEIGHT ? visit->weight * length : 0;
        longest_s = fmax(longest_s, length);
    }
    if (!(seconds > 0))
        return (struct lengths){0};
    const double mean_s = seconds / weights;
    return (struct lengths){.seconds = seconds,
                            .mean_s = mean_s,
                            .long_s =
                                fmin(longest_s, mean_s + 1.6 * sqrt(fmax(0, squares / weights - mean_s * mean_s))),
                            .distinct_s = distinct_s};
}

/* Takes columns from the labels that have most for their time, until there are at most FIT_COLUMNS. A label with knots
 * keeps at least one of each kind. */
static void limit_columns(struct shapes *shapes, const struct lengths *lengths)
{
    for (;;) {
        struct shape *densest = NULL;
        double most = 0;
        size_t columns = 0;
        for (size_t label = 0; label < shapes->labels; label++) {
            struct shape *shape = &shapes->list[label];
            const double density = (double)columns_of(shape) / pow(lengths[label].seconds, 0.25);
            columns += columns_of(shape);
            if (shape->knots + shape->contexts > 1 && density > most) {
                most = density;
                densest = shape;
            }
        }
        if (columns <= FIT_COLUMNS || !densest)
            return;
        if (densest->knots > densest->contexts)
            densest->knots--;
        else
            densest->contexts--;
    }
}

static void place_knots(struct shape *shape, double long_s)
{
    const double segments = (double)shape->knots + 1, fine_s = fmin(long_s, (MOST_KNOTS + 1) * KNOT_SPACING_S);
    shape->jump_height = 1 / sqrt(segments);
    for (size_t i = 0; i < shape->knots; i++) {
        shape->knot_fraction[i] = (double)(i + 1) / segments;
        shape->knot_s[i] = shape->knot_fraction[i] * fine_s * pow(long_s / fine_s, (double)i / (segments - 1));
    }
}

static void number_columns(struct shapes *shapes)
{
    shapes->columns = 0;
    for (size_t label = 0; label < shapes->labels; label++) {
        struct shape *shape = &shapes->list[label];
        shape->first_column = shapes->columns;
        for (size_t i = 0; i < columns_of(shape); i++) {
            const size_t group = i < GROUP_SINCE_START ? i : GROUP_SINCE_START + (i - GROUP_SINCE_START) / shape->knots;
            shapes->groups[shapes->columns++] = (uint8_t)(label * LABEL_GROUPS + min_size(group, GROUP_CONTEXT));
        }
    }
}

/* Fills in a label's `shared` and `lagged` from an even sample of its visits. Labels that hold a node together share
 * its whole power, as they do in the direct energies. */
static void probe_visits(struct shapes *shapes, size_t label)
{
    const struct shape *shape = &shapes->list[label];
    const struct label_visits *visits = shape->visits;
    const double lag_s = fmin(KNOT_SPACING_S, fmax(shapes->shortest_s, SHORTEST_SHAPED_S));
    double *shared = shapes->shared[label], *lagged = shapes->lagged[label], seconds = 0;
    struct shape_hints hints = {{0}};
    /* A stride that is not a round number does not lock onto a pattern in the visits. */
    const double stride = fmax(1, (double)visits->count / PROBED_VISITS * 1.0137);
    for (size_t i = 0; (size_t)((double)i * stride) < visits->count; i++) {
        const struct label_visit *visit = &visits->list[(size_t)((double)i * stride)];
        const double start = visit->start_s, end = visit->end_s, weight = visit->weight;
        seconds += weight * (end - start);
        shapes_integrate(shapes, start, end, weight, &hints, shared);
        integrate_visit(shape, visit, start, end, -weight, shared);
        shapes_integrate(shapes, start - lag_s, start, weight / lag_s, &hints, lagged);
        shapes_integrate(shapes, end - lag_s, end, -weight / lag_s, &hints, lagged);
    }
    for (size_t column = 0; seconds > 0 && column < shapes->columns; column++) {
        shared[column] /= seconds;
        lagged[column] /= seconds;
    }
}

void shapes_choose(struct shapes *shapes, struct label_visits *visits, size_t labels, double sample_s)
{
    struct lengths lengths[FIT_LABELS];
    double most_s = 0;
    memset(shapes, 0, sizeof *shapes);
    shapes->labels = labels;
    shapes->sample_s = sample_s;
    shapes->shortest_s = INFINITY;
    for (size_t label = 0; label < labels; label++) {
        lengths[label] = measure_visits(&visits[label]);
        most_s = fmax(most_s, lengths[label].seconds);
        shapes->list[label] = (struct shape){
            .visits = &visits[label],
            .mean_s = lengths[label].mean_s,
            .distinct_share = lengths[label].distinct_s > 0 ? lengths[label].distinct_s / lengths[label].seconds : 0};
        if (lengths[label].long_s < SHORTEST_SHAPED_S)
            continue;
        shapes->list[label].knots =
            (size_t)fmin(MOST_KNOTS, fmax(FEWEST_KNOTS, lengths[label].long_s / KNOT_SPACING_S - 1));
        shapes->list[label].contexts = contexts_number(visits, labels, label);
    }
    limit_columns(shapes, lengths);
    number_columns(shapes);
    for (size_t label = 0; label < labels; label++) {
        place_knots(&shapes->list[label], lengths[label].long_s);
        if (lengths[label].seconds > NOTABLE_SHARE * most_s)
            shapes->shortest_s = fmin(shapes->shortest_s, lengths[label].mean_s);
    }
    for (size_t label = 0; label < labels; label++)
        probe_visits(shapes, label);
}

void shapes_flatten(struct shapes *flat, const struct shapes *shapes)
{
    memset(flat, 0, sizeof *flat);
    flat->labels = shapes->labels;
    flat->shortest_s = shapes->shortest_s;
    for (size_t label = 0; label < shapes->labels; label++)
        flat->list[label] = (struct shape){.visits = shapes->list[label].visits, .mean_s = shapes->list[label].mean_s};
    number_columns(flat);
}
