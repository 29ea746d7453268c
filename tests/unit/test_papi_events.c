/* What pm_mpi makes of the names of PAPI's events, against the real PAPI. */
#include "config.h"

#include "unit.h"

#include "common/base/common.h"
#include "common/papi/events.h"

/* PAPI itself leaks a few strings when it lists events. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer looks for this name
PUBLIC const char *__lsan_default_suppressions(void);
// NOLINTNEXTLINE(bugprone-reserved-identifier)
const char *__lsan_default_suppressions(void)
{
    return "leak:libpapi.so";
}

#ifndef HAVE_PAPI
#define NEEDS_PAPI skip()
#else
#define NEEDS_PAPI (void)0
#endif

TEST(an_event_is_a_level_by_its_component_and_not_by_its_name)
{
    NEEDS_PAPI;
    assert_false(papi_event_is_level("perf_event", "CORE_POWER:LVL0_TURBO_LICENSE"));
    assert_false(papi_event_is_level("sde", "sde:::solver::ATTEMPTS"));
    assert_false(papi_event_is_level("nvml", "nvml:::A100:device_0:total_energy_consumption"));
    assert_true(papi_event_is_level("nvml", "nvml:::A100:device_0:graphics_clock"));
    assert_true(papi_event_is_level("sde", "sde:::board::INLET_TEMP"));
}

static void count_masked(const char *name, void *count)
{
    *(int *)count += strstr(name, "perf::TASK-CLOCK:u") != NULL;
}

/* The amd_smi component, which no package has, gives its ":device=N" in the same way. */
TEST(an_event_is_listed_with_each_of_its_masks)
{
    char problem[256];
    const char *reason;
    int count = 0;
    struct papi_events *events = papi_events_open("|perf_event|", problem, sizeof problem);
    const bool has_event = events && papi_event_component("perf::TASK-CLOCK", &reason);
    if (has_event)
        papi_events_list("perf_event", count_masked, &count);
    papi_events_close(events);
    if (!has_event)
        skip();
    assert_int_equal(count, 1);
}

RUN_TESTS(cmocka_unit_test(an_event_is_a_level_by_its_component_and_not_by_its_name),
          cmocka_unit_test(an_event_is_listed_with_each_of_its_masks))
