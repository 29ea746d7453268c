#include "unit.h"

#include "agent/meter/sensor_choice.h"

enum { MOST = 12 };

/* Whether sensors of these kinds measure some of the same joules. */
static bool overlap(const struct sensor *a, const struct sensor *b)
{
    if (a->domain == b->domain)
        return a->route != b->route;
    return a->domain <= DOMAIN_MODULE || b->domain <= DOMAIN_MODULE || a->includes_cpu || b->includes_cpu;
}

static size_t make_machine(struct sensor *sensors, struct sensor_entry *entries)
{
    size_t count = (size_t)random_below(MOST);
    bool apu = random_below(4) == 0;
    for (size_t i = 0; i < count; i++) {
        sensors[i] = (struct sensor){.domain = (enum domain)random_below(DOMAIN_COUNT),
                                     .route = (enum route)random_below(3),
                                     .quantity = random_below(8) ? QUANTITY_ENERGY : QUANTITY_POWER_CAP,
                                     .unreadable = !random_below(6)};
        sensors[i].includes_cpu = apu && sensors[i].domain == DOMAIN_GPU;
        entries[i] = (struct sensor_entry){.sensor = &sensors[i], .alive = !sensors[i].unreadable && random_below(6)};
    }
    return count;
}

TEST(no_machine_has_anything_counted_twice_or_is_left_without_a_total)
{
    for (int machine = 0; machine < 20000; machine++) {
        struct sensor sensors[MOST];
        struct sensor_entry entries[MOST];
        size_t count = make_machine(sensors, entries);
        enum scope scope = choose_counted_sensors(entries, count);
        for (size_t i = 0; i < count; i++) {
            bool usable =
                sensors[i].quantity == QUANTITY_ENERGY && sensors[i].domain != DOMAIN_DETAIL && !sensors[i].unreadable;
            assert_true(usable ? scope != SCOPE_NONE : entries[i].components == 0);
            for (size_t j = 0; j < i; j++) {
                bool in_one_component = entries[i].components & entries[j].components;
                bool both_parts =
                    entries[i].components & COMPONENTS_BUT_TOTAL && entries[j].components & COMPONENTS_BUT_TOTAL;
                assert_false((in_one_component || both_parts) && overlap(&sensors[i], &sensors[j]));
            }
        }
    }
}

TEST(a_whole_route_beats_a_better_one_with_a_hole)
{
    const struct sensor sensors[] = {{.domain = DOMAIN_CPU, .route = ROUTE_RAPL},
                                     {.domain = DOMAIN_CPU, .route = ROUTE_RAPL, .unreadable = true},
                                     {.domain = DOMAIN_NODE, .route = ROUTE_ACPI},
                                     {.domain = DOMAIN_CPU, .route = ROUTE_PERF}};
    struct sensor_entry entries[] = {{&sensors[0], .alive = true},
                                     {&sensors[1], .alive = false},
                                     {&sensors[2], .alive = false},
                                     {&sensors[3], .alive = true}};
    assert_int_equal(choose_counted_sensors(entries, 4), SCOPE_PARTS);
    assert_true(!entries[0].components && !entries[1].missed && !entries[2].components && entries[3].components);
    assert_int_equal(choose_counted_sensors(entries, 3), SCOPE_PARTS);
    assert_true(entries[0].components && entries[1].missed);
}

RUN_TESTS(cmocka_unit_test(no_machine_has_anything_counted_twice_or_is_left_without_a_total),
          cmocka_unit_test(a_whole_route_beats_a_better_one_with_a_hole))
