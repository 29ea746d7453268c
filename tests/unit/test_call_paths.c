/* From random stacks, through the node's tree and the job's tables, to inclusive energies. */
#include "unit.h"

#include "agent/attribution/call_path_uses.h"
#include "analysis/run/inclusive.h"
#include "common/base/text.h"

#include <pthread.h>
#include <stdlib.h>

enum { FUNCTIONS = 6, CALL_SITES = 3, DEEPEST = 7, THREADS = 4, SHARED_STACKS = 20000, WATTS = 300 };

struct adder {
    struct call_paths *paths;
    uint32_t indexes[SHARED_STACKS];
};

static void *add_shared_stacks(void *argument)
{
    struct adder *adder = argument;
    for (int64_t i = 0; i < SHARED_STACKS; i++)
        adder->indexes[i] = call_paths_add(adder->paths, (struct stack_frame[]){{1, i}, {1, i % 7}}, 2);
    return NULL;
}

TEST(threads_agree_on_a_path_and_a_full_tree_keeps_its_paths)
{
    static struct call_paths paths;
    static struct adder adders[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        adders[i].paths = &paths;
        pthread_create(&threads[i], NULL, add_shared_stacks, &adders[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int64_t i = 0; i < MAX_CALL_PATHS; i++)
        call_paths_add(&paths, &(struct stack_frame){2, i}, 1);
    assert_int_equal(call_paths_add(&paths, &(struct stack_frame){3, 0}, 1), 0);
    add_shared_stacks(&adders[0]);
    for (int i = 1; i < THREADS; i++)
        assert_memory_equal(adders[0].indexes, adders[i].indexes, sizeof adders[0].indexes);
    for (int64_t i = 0; i < SHARED_STACKS; i++)
        assert_int_equal(paths.list[adders[0].indexes[i]].frame.offset, i);
}

struct sampled_run {
    struct call_paths paths;
    struct call_path_uses uses;
    struct function_row rows[FUNCTIONS + 1];
    double inclusive_j[FUNCTIONS], hidden_j[FUNCTIONS], time_s;
};

/* A frame's offset is its function's number times CALL_SITES, plus its call site. Function 0 is _start. */
static void add_random_sample(struct sampled_run *run, bool loses_callers)
{
    struct stack_frame frames[DEEPEST + 1] = {0};
    const unsigned depth = 1 + (unsigned)random_below(DEEPEST);
    const double seconds = random_between(0.1, 1);
    const struct code_use use = {seconds, seconds, {WATTS * seconds, NAN, NAN, NAN}, NAN};
    bool is_on_stack[FUNCTIONS] = {false};
    for (unsigned i = 0; i < depth; i++) {
        frames[i].offset = CALL_SITES + random_below((FUNCTIONS - 1) * CALL_SITES);
        is_on_stack[frames[i].offset / CALL_SITES] = true;
    }
    const int64_t innermost = frames[0].offset / CALL_SITES;
    for (int function = 0; function < FUNCTIONS; function++) {
        run->inclusive_j[function] += is_on_stack[function] * WATTS * seconds;
        run->hidden_j[function] += (loses_callers && function != innermost) * is_on_stack[function] * WATTS * seconds;
    }
    code_use_add(&run->rows[innermost].use, &use);
    run->time_s += seconds;
    if (!loses_callers)
        call_path_uses_add(&run->uses, call_paths_add(&run->paths, frames, depth + 1), &use);
}

static void check_inclusive(struct sampled_run *run, const struct table_sums *sums)
{
    struct functions functions = {.tables = {.rows = run->rows,
                                             .count = FUNCTIONS,
                                             .paths = (struct call_path_row *)sums->call_paths.rows,
                                             .path_count = sums->call_paths.count,
                                             .lines = &(struct source_line_row){.line = 0},
                                             .were_sampled = true}};
    for (size_t i = 0; i < functions.tables.path_count; i++)
        functions.tables.paths[i].function = (int32_t)(functions.tables.paths[i].offset / CALL_SITES);
    const struct record last = {.time_s = run->time_s + 1,
                                .measures.energy_j = {WATTS * (run->time_s + 1), NAN, NAN, NAN}};
    struct fit_input input = {.stretches = &(struct fit_stretch_row){0},
                              .sensors = &(struct sensor_row){0},
                              .nodes = 1,
                              .time_s = last.time_s};
    struct fit_notes notes;
    struct call_tree tree = {0};
    struct subtree_sums subtrees;
    if (!(functions_estimate(&functions, &last, &input, &notes) && call_tree_build(&tree, &functions, &input, &notes) &&
          subtree_sums_init(&subtrees, &tree, &input, &notes) && inclusive_estimate(&functions, &subtrees)))
        abort();
    assert_near(tree.nodes[CALL_TREE_ROOT].inclusive_j, last.measures.energy_j[COMPONENT_TOTAL], 1e-6);
    assert_true(isnan(functions.of_row[0].inclusive_time_s));
    for (int function = 1; function < FUNCTIONS; function++) {
        const struct estimate *inclusive = &functions.of_row[function].inclusive;
        assert_near(inclusive->energy_j[COMPONENT_TOTAL], run->inclusive_j[function] - run->hidden_j[function], 1e-6);
        assert_true(inclusive->high_j[COMPONENT_TOTAL] >= run->inclusive_j[function]);
    }
    subtree_sums_free(&subtrees);
    call_tree_free(&tree);
    free(functions.of_row);
    free(functions.list);
}

TEST(a_function_counts_once_on_each_stack_and_lost_callers_widen_its_interval)
{
    for (int trial = 0; trial < 20; trial++) {
        struct sampled_run *run = calloc(1, sizeof *run);
        for (int function = 0; function < FUNCTIONS; function++) {
            text_format(run->rows[function].name, sizeof run->rows[0].name, function ? "f%d" : "_start", function);
            run->rows[function].use = (struct code_use){.energy_j = {0, NAN, NAN, NAN}};
        }
        for (int sample = 0; sample < 200; sample++)
            add_random_sample(run, trial % 2 && random_below(3) == 0);
        struct table_sums sums;
        table_sums_init(&sums);
        call_path_uses_list(&run->uses, &run->paths, &sums);
        table_sums_finish(&sums, 1);
        check_inclusive(run, &sums);
        table_sums_clear(&sums);
        free(run);
    }
}

RUN_TESTS(cmocka_unit_test(threads_agree_on_a_path_and_a_full_tree_keeps_its_paths),
          cmocka_unit_test(a_function_counts_once_on_each_stack_and_lost_callers_widen_its_interval))
