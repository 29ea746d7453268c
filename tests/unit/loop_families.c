#include "loop_families.h"

#include <stdlib.h>
#include <string.h>

#define WAIT_W 300.0

enum { MOST_SEEDS = 1000 };

/* The first few are shapes that any phase can take. */
enum variant {
    LEVEL,
    WAIT_AFTER,
    WAIT_BEFORE,
    WAIT_INSIDE,
    HOT_THEN_COOL,
    FIXED_WORK,
    ANY_SHAPE,
    POWER_CAP,
    TWO_WAITS,
    WANDERING,
    BURST,
    RARE_HOT_THEN_COOL,
    SHUFFLED_TRAILING,
    SHUFFLED_LEVEL,
    SHUFFLED_WAITS,
};

/* The shape of one phase in a family. Most families shape only their first phase. */
static enum variant shape_of(enum variant variant, int phase)
{
    switch (variant) {
    case FIXED_WORK:
    case SHUFFLED_TRAILING:
        return variant;
    case ANY_SHAPE:
        return (enum variant)(phase % ANY_SHAPE);
    case SHUFFLED_WAITS:
        return WAIT_AFTER;
    case BURST:
        return phase == 1 ? BURST : LEVEL;
    case RARE_HOT_THEN_COOL:
        return phase == 3 ? HOT_THEN_COOL : LEVEL;
    default:
        return phase == 0 ? variant : LEVEL;
    }
}

static void draw_two(struct program *program, double first_s, double first_w, double second_s, double second_w)
{
    program_draw(program, first_s, first_w);
    program_draw(program, second_s, second_w);
}

static void visit(const struct loop *loop, struct program *program, int phase)
{
    const double now = program_time(program), stretch = 1 + loop_random(-loop->vary, loop->vary);
    const double trend = phase == 0 ? 1 + loop->drift * (now / loop->seconds - 0.5) : 1;
    const double seconds = loop->length_ms[phase] * 1e-3 * stretch;
    const double watts = loop->watts[phase] * trend * (1 + loop_random(-loop->noise, loop->noise));
    const double wait_s = loop_random(0, loop->length_ms[loop->variant == ANY_SHAPE ? phase : 0] * 1e-3 / 2);
    program_enter(program, phase);
    switch (shape_of((enum variant)loop->variant, phase)) {
    case WAIT_AFTER:
        draw_two(program, seconds, watts, wait_s, WAIT_W);
        break;
    case WAIT_BEFORE:
        draw_two(program, wait_s, WAIT_W, seconds, watts);
        break;
    case WAIT_INSIDE:
        draw_two(program, seconds / 2, watts, wait_s, WAIT_W);
        program_draw(program, seconds / 2, watts);
        break;
    case HOT_THEN_COOL:
        draw_two(program, seconds / 2, 1.3 * watts, seconds / 2, 0.7 * watts);
        break;
    case FIXED_WORK:
        program_draw(program, seconds, watts / stretch);
        break;
    case POWER_CAP:
        draw_two(program, 0.02, 1.3 * watts, seconds - 0.02, 430);
        break;
    case TWO_WAITS:
        draw_two(program, 0.3 * seconds, watts, wait_s, WAIT_W);
        draw_two(program, 0.7 * seconds, watts, -0.006 * log(loop_random(1e-9, 1)), 150);
        break;
    case WANDERING:
        program_draw(program, seconds, watts * (1 + 0.05 * sin(now / 3)));
        break;
    case BURST:
        draw_two(program, 0.0015, 650, seconds - 0.0015, watts);
        break;
    case SHUFFLED_TRAILING:
        draw_two(program, 0.003, program_last_watts(program), seconds - 0.003, watts);
        break;
    default:
        program_draw(program, seconds, watts);
    }
}

static void plain_step(const struct loop *loop, struct program *const *ranks, int step)
{
    const int count = loop->phases - (loop->rare_every && step % loop->rare_every != loop->rare_every / 2);
    int order[MOST_PHASES] = {0};
    for (int i = 0; i < count; i++) {
        const int other = loop->variant >= SHUFFLED_TRAILING ? (int)loop_random(0, i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
    for (int i = 0; i < count; i++)
        visit(loop, ranks[0], order[i]);
}

/* Phase 0 sets up, calls phase 1 a few times with a little work between, tidies up at low power, and calls phase 2. */
static void nested_step(const struct loop *loop, struct program *const *ranks, int step)
{
    (void)step;
    program_enter(ranks[0], 0);
    program_draw(ranks[0], loop_random(0.015, 0.02), 520);
    for (int call = (int)loop_random(2, 5); call > 0; call--) {
        visit(loop, ranks[0], 1);
        program_enter(ranks[0], 0);
        program_draw(ranks[0], loop_random(0.002, 0.003), 450);
    }
    program_draw(ranks[0], loop_random(0.005, 0.015), 220);
    visit(loop, ranks[0], 2);
}

/* The ranks do uneven work in phase 0, wait for the slowest in phase 1, and then do phase 2 together. */
static void ranks_step(const struct loop *loop, struct program *const *ranks, int step)
{
    (void)step;
    const double shared_s = loop->length_ms[2] * 1e-3 * (1 + loop_random(-loop->vary, loop->vary));
    double latest_s = 0;
    for (int rank = 0; rank < loop->ranks; rank++) {
        visit(loop, ranks[rank], 0);
        latest_s = fmax(latest_s, program_time(ranks[rank]));
    }
    for (int rank = 0; rank < loop->ranks; rank++) {
        program_enter(ranks[rank], 1);
        program_draw(ranks[rank], latest_s + loop->length_ms[1] * 1e-3 - program_time(ranks[rank]), loop->watts[1]);
        program_enter(ranks[rank], 2);
        program_draw(ranks[rank], shared_s, loop->watts[2]);
    }
}

// clang-format off
#define LOOP(first, second, third) .phases = 3, .length_ms = {first, second, third}, .watts = {520, 260, 400}, .noise = 0.035
#define USUAL(shape) .step = plain_step, .variant = (shape), LOOP(40, 12, 25), .vary = 0.17
#define STEADY(shape) .step = plain_step, .variant = (shape), LOOP(40, 12, 25), .vary = 0.03
#define FUNCTIONS(shape, first, second, third) \
    .step = plain_step, .variant = (shape), LOOP(first, second, third), .vary = 0.17, .is_sampled = true

const struct loop loop_families[] = {
    {"level", USUAL(LEVEL)},
    {"wait after", STEADY(WAIT_AFTER)},
    {"wait before", STEADY(WAIT_BEFORE)},
    {"wait inside", STEADY(WAIT_INSIDE)},
    {"fixed work", USUAL(FIXED_WORK)},
    {"hot then cool", USUAL(HOT_THEN_COOL)},
    {"thermal lag", USUAL(LEVEL), .lag_s = 0.006},
    {"power cap", USUAL(POWER_CAP)},
    {"order varies", USUAL(SHUFFLED_TRAILING)},
    {"rare long", plain_step, RARE_HOT_THEN_COOL, 4, {40, 12, 25, 400}, {520, 260, 400, 180}, 0.17, 0.035, .rare_every = 50},
    {"two waits", USUAL(TWO_WAITS)},
    {"drift", USUAL(WANDERING), .drift = 0.2},
    {"in step", plain_step, HOT_THEN_COOL, LOOP(63.1, 12, 25), .vary = 0.005},
    {"jitter", USUAL(WAIT_AFTER), .meter.jitter_s = 0.005},
    {"skipped", USUAL(WAIT_AFTER), .meter.skipped_share = 0.4},
    {"burst", USUAL(BURST)},
    {"shuffled lag", USUAL(SHUFFLED_LEVEL), .lag_s = 0.006},
    {"shuffled wait", USUAL(SHUFFLED_WAITS)},

    {"unlike nodes", STEADY(WAIT_AFTER), .nodes = 6, .nodes_without_windows = 3, .node_spread = 0.3},
    {"nested regions", nested_step, LEVEL, LOOP(0, 12, 25), .vary = 0.17},
    {"many phases", plain_step, ANY_SHAPE, 12, {40, 12, 25, 8, 30, 15, 60, 5, 20, 35, 10, 18},
     {520, 260, 400, 600, 450, 220, 480, 350, 560, 240, 420, 500}, 0.17, .noise = 0.035},
    {"averaging meter", USUAL(LEVEL), .meter.average_s = 0.04},
    {"uneven ranks", ranks_step, LEVEL, LOOP(40, 3, 25), .vary = 0.3, .ranks = 8},
    {"another job", STEADY(WAIT_AFTER), .neighbour_w = 150},

    {"slightly averaging meter", STEADY(WAIT_AFTER), .meter.average_s = 0.015},
    {"averaging meter and waits", STEADY(WAIT_AFTER), .meter.average_s = 0.04},
    {"ragged meter", STEADY(WAIT_AFTER), .meter.is_ragged = true},
    {"unstamped meter", STEADY(WAIT_AFTER), .meter.is_unstamped = true},
    {"ragged and unstamped", STEADY(WAIT_AFTER), .meter = {.is_ragged = true, .is_unstamped = true}},
    {"brief phases that wait", plain_step, WAIT_AFTER, LOOP(0.6, 0.2, 0.4), .vary = 0.17},
    {"long and short phases", plain_step, WAIT_AFTER, LOOP(800, 12, 300), .vary = 0.17},

    {"functions on RAPL", plain_step, LEVEL, 3, {100, 40, 60}, {520, 200, 400}, 0.17, 0.035, .is_sampled = true,
     .meter.is_rapl = true},
    {"functions", FUNCTIONS(LEVEL, 50, 12, 25)},
    {"functions that wait", FUNCTIONS(WAIT_AFTER, 50, 12, 25)},
    {"functions of uneven ranks", ranks_step, LEVEL, LOOP(40, 8, 25), .vary = 0.3, .ranks = 8, .is_sampled = true},
    {"brief functions", FUNCTIONS(LEVEL, 7, 3, 11)},
    {0},
};
// clang-format on

struct loop loop_family(const char *name, double seconds, bool knows_delay)
{
    const struct loop *family = loop_families;
    while (family->name && strcmp(family->name, name) != 0)
        family++;
    if (!family->name)
        abort();
    struct loop loop = *family;
    loop.seconds = seconds;
    loop.knows_delay = knows_delay;
    return loop;
}

static int falling(const void *a, const void *b)
{
    return compare_descending(*(const double *)a, *(const double *)b);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, falling);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct score loop_score(const struct loop *loop, int seeds)
{
    double errors[MOST_SEEDS] = {0}, direct_errors[MOST_SEEDS] = {0}, widest[MOST_SEEDS] = {0};
    double half_widths[MOST_SEEDS * MOST_PHASES];
    struct score score = {0};
    seeds = seeds < MOST_SEEDS ? seeds : MOST_SEEDS;
    const int intervals = seeds * loop->phases;
    uint64_t of_name = 0;
    for (const char *letter = loop->name; *letter; letter++)
        of_name = 31 * of_name + (uint64_t)*letter;
    for (int seed = 0; seed < seeds; seed++) {
        const struct outcome outcome = loop_simulate(loop, of_name + (uint64_t)seed);
        for (int phase = 0; phase < loop->phases; phase++) {
            const struct estimate *estimate = &outcome.estimates[phase];
            const double truth_j = outcome.truth_j[phase], low_j = estimate->low_j[COMPONENT_TOTAL],
                         high_j = estimate->high_j[COMPONENT_TOTAL];
            errors[seed] = fmax(errors[seed], fabs(estimate->energy_j[COMPONENT_TOTAL] / truth_j - 1));
            direct_errors[seed] =
                fmax(direct_errors[seed], fabs(outcome.direct_j[phase][COMPONENT_TOTAL] / truth_j - 1));
            half_widths[seed * loop->phases + phase] = (high_j - low_j) / 2 / truth_j;
            widest[seed] = fmax(widest[seed], (high_j - low_j) / 2 / truth_j);
            score.held += low_j <= truth_j && truth_j <= high_j;
            score.unresolved += estimate->method == METHOD_UNRESOLVED;
        }
        score.doubted += outcome.notes.delay == FIT_DELAY_DOUBTED;
        score.fit_s += outcome.fit_s;
    }
    return (struct score){.worst_error = median(errors, seeds),
                          .worst_direct_error = median(direct_errors, seeds),
                          .half_width = median(half_widths, intervals),
                          .widest_half_width = median(widest, seeds),
                          .held = score.held / intervals,
                          .unresolved = score.unresolved / intervals,
                          .doubted = score.doubted / seeds,
                          .fit_s = score.fit_s / seeds};
}
