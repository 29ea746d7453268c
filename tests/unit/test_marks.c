#include "unit.h"

#include "analysis/run/substeps.h"
#include "common/base/clock.h"
#include "common/shm/mark_log.h"

static _Atomic uint64_t words[MARK_LOG_WORDS];

static int64_t random_change(void)
{
    return (int64_t)random_bits() >> random_below(64);
}

TEST(any_marks_come_back_from_the_log_across_its_end)
{
    struct mark_cursor end = {.word = MARK_LOG_WORDS - 1000}, reader = end;
    for (int i = 0; i < 200000; i++) {
        struct mark mark = {(int64_t)((uint64_t)end.mark.time + (random_bits() >> random_below(64))),
                            (int64_t)((uint64_t)end.mark.step + (uint64_t)random_change()), (int32_t)random_change(),
                            random_below(KIND_RESET + 1)};
        mark_log_put(words, &end, mark);
        mark_log_next(words, &reader);
        assert_memory_equal(&reader, &end, sizeof end);
    }
}

TEST(an_ordinary_mark_takes_one_word)
{
    struct mark_cursor end = {0};
    mark_log_put(words, &end, (struct mark){4 * SECOND, 1000, 4095, KIND_MARK});
    assert_int_equal(end.word, 1);
}

TEST(phases_and_the_rest_add_up_to_the_run)
{
    static struct substeps phases;
    for (int run = 0; run < 20; run++) {
        struct record record = {.kind = KIND_OPEN};
        substeps_init(&phases);
        for (int i = 0; i < 10000; i++) {
            substeps_add(&phases, &record);
            record.time_s += random_between(0, 1);
            record.measures.energy_j[COMPONENT_TOTAL] += random_between(0, 500);
            record.substep = random_below(run % 2 ? 5 : 50000) - 2;
            record.kind = KIND_MARK + random_below(KIND_TIMED);
        }
        record.kind = run % 3 ? KIND_CLOSE : KIND_TIMED;
        substeps_add(&phases, &record);
        substeps_end(&phases, &record);
        double joules =
            add_measured(phases.unlisted.energy_j[0], phases.barriers.energy_j[0] + phases.after_last_mark.energy_j[0]);
        for (size_t i = 0; i < phases.count; i++) {
            assert_true(i == 0 || phases.list[i - 1].substep < phases.list[i].substep);
            joules += phases.list[i].energy_j[0];
        }
        assert_near(joules, record.measures.energy_j[0], 1e-4);
    }
}

RUN_TESTS(cmocka_unit_test(any_marks_come_back_from_the_log_across_its_end),
          cmocka_unit_test(an_ordinary_mark_takes_one_word), cmocka_unit_test(phases_and_the_rest_add_up_to_the_run))
