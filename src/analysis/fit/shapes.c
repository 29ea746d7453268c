#include "analysis/fit/shapes.h"

#include "analysis/fit/contexts.h"
#include "common/base/common.h"

#include <string.h>

/* The finest steps. Those of a long visit are this fine at its ends, and wider in between. */
#define STEP_S 4e-3

/* The agent's bins can't tell shorter visits from their neighbours. */
#define SHORTEST_SHAPED_S 1e-3

/* A visit with less of the node may be many brief ones that the bins have merged. */
#define PLAIN_WEIGHT 0.45

/* A label with less of the time than this does not decide how finely delays are searched. */
#define NOTABLE_SHARE 0.02

enum { FEWEST_STEPS = 3, CONTEXT_COLUMNS = 3, PROBED_VISITS = 1000 };

static size_t columns_of(const struct shape *shape)
{
    return shape->steps ? 2 + 3 * shape->steps + CONTEXT_COLUMNS * shape->contexts : 1;
}

/* fmin and fmax are calls, since they look for NaN. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* Between two ages of a visit. */
static inline void integrate_steps(const struct shape *shape, double length, double from, double until, double weight,
                                   double *columns)
{
    double *since_start = columns, *until_end = columns + shape->steps, *fraction = columns + 2 * shape->steps;
    for (size_t i = 0; i < shape->steps; i++) {
        const double early = shape->step_s[i], late = length - early, part = shape->step_fraction[i] * length;
        since_start[i] += weight * (lesser(until, early) - lesser(from, early));
        until_end[i] += weight * (greater(until, late) - greater(from, late));
        fraction[i] += weight * (lesser(until, part) - lesser(from, part));
    }
}

static inline void integrate_visit(const struct shape *shape, const struct label_visit *visit, double from_s,
                                   double until_s, double weight, double *row)
{
    const double length = visit->end_s - visit->start_s, from = greater(from_s - visit->start_s, 0),
                 until = lesser(until_s - visit->start_s, length);
    double *columns = row + shape->first_column;
    columns[GROUP_LEVEL] += weight * (until - from);
    if (shape->steps == 0)
        return;
    /* A visit far shorter than usual was probably cut by the end of a window, and did not do the usual work. */
    const double fixed_work = weight * (until - from) * (lesser(shape->mean_s / length, 3) - 1);
    columns[GROUP_FIXED_WORK] += fixed_work;
    integrate_steps(shape, length, from, until, weight * shape->step_height, columns + GROUP_SINCE_START);
    if (visit->context >= shape->contexts)
        return;
    double *of_context = columns + GROUP_SINCE_START + 3 * shape->steps + CONTEXT_COLUMNS * visit->context;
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
    double seconds, mean_s, long_s; /* the last is longer than nearly all visits */
    double plain_s;
};

static struct lengths study_visits(const struct label_visits *visits)
{
    double weights = 0, seconds = 0, squares = 0, longest_s = 0, plain_s = 0;
    for (const struct label_visit *visit = visits->list; visit < visits->list + visits->count; visit++) {
        const double length = visit->end_s - visit->start_s;
        weights += visit->weight;
        seconds += visit->weight * length;
        squares += visit->weight * length * length;
        plain_s += length > 2 * SHORTEST_SHAPED_S && visit->weight > PLAIN_WEIGHT ? visit->weight * length : 0;
        longest_s = fmax(longest_s, length);
    }
    if (!(seconds > 0))
        return (struct lengths){0};
    const double mean_s = seconds / weights;
    return (struct lengths){
        seconds, mean_s, fmin(longest_s, mean_s + 1.6 * sqrt(fmax(0, squares / weights - mean_s * mean_s))), plain_s};
}

/* Takes columns from the labels that have most for their time, until they fit. Each keeps a step in each group. */
static void limit_columns(struct shapes *shapes, const struct lengths *lengths)
{
    for (;;) {
        struct shape *richest = NULL;
        double most = 0;
        size_t columns = 0;
        for (size_t label = 0; label < shapes->labels; label++) {
            struct shape *shape = &shapes->list[label];
            const double riches = (double)columns_of(shape) / pow(lengths[label].seconds, 0.25);
            columns += columns_of(shape);
            if (shape->steps + shape->contexts > 1 && riches > most) {
                most = riches;
                richest = shape;
            }
        }
        if (columns <= FIT_COLUMNS || !richest)
            return;
        if (richest->steps > richest->contexts)
            richest->steps--;
        else
            richest->contexts--;
    }
}

static void place_steps(struct shape *shape, double long_s)
{
    const double parts = (double)shape->steps + 1, fine_s = fmin(long_s, (MOST_STEPS + 1) * STEP_S);
    shape->step_height = 1 / sqrt(parts);
    for (size_t i = 0; i < shape->steps; i++) {
        shape->step_fraction[i] = (double)(i + 1) / parts;
        shape->step_s[i] = shape->step_fraction[i] * fine_s * pow(long_s / fine_s, (double)i / (parts - 1));
    }
}

static void number_columns(struct shapes *shapes)
{
    shapes->columns = 0;
    for (size_t label = 0; label < shapes->labels; label++) {
        struct shape *shape = &shapes->list[label];
        shape->first_column = shapes->columns;
        for (size_t i = 0; i < columns_of(shape); i++) {
            const size_t group = i < GROUP_SINCE_START ? i : GROUP_SINCE_START + (i - GROUP_SINCE_START) / shape->steps;
            shapes->groups[shapes->columns++] = (uint8_t)(label * LABEL_GROUPS + min_size(group, GROUP_CONTEXT));
        }
    }
}

/* Fills in a label's `shared` and `lagged` from an even sample of its visits. Labels that hold a node together share
 * its whole power, as they do in the direct figures. */
static void probe_visits(struct shapes *shapes, size_t label)
{
    const struct shape *shape = &shapes->list[label];
    const struct label_visits *visits = shape->visits;
    const double lag_s = fmin(STEP_S, fmax(shapes->shortest_s, SHORTEST_SHAPED_S));
    double *shared = shapes->shared[label], *lagged = shapes->lagged[label], seconds = 0;
    struct shape_hints hints = {{0}};
    /* An uneven stride does not fall into step with a pattern in the visits. */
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
        lengths[label] = study_visits(&visits[label]);
        most_s = fmax(most_s, lengths[label].seconds);
        shapes->list[label] = (struct shape){
            .visits = &visits[label],
            .mean_s = lengths[label].mean_s,
            .plain_share = lengths[label].plain_s > 0 ? lengths[label].plain_s / lengths[label].seconds : 0};
        if (lengths[label].long_s < SHORTEST_SHAPED_S)
            continue;
        shapes->list[label].steps = (size_t)fmin(MOST_STEPS, fmax(FEWEST_STEPS, lengths[label].long_s / STEP_S - 1));
        shapes->list[label].contexts = contexts_number(visits, labels, label);
    }
    limit_columns(shapes, lengths);
    number_columns(shapes);
    for (size_t label = 0; label < labels; label++) {
        place_steps(&shapes->list[label], lengths[label].long_s);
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
