/* The cycle clock, against simulated counters and against this machine's. */
#include "common/base/cycle_clock.h"
#include "rank/own_cost.h"
#include "unit.h"

#include <sched.h>

/* A processor's counter, and a system clock that may be steered against it. */
struct machine {
    struct cycle_clock clock;
    double hertz, steering, cycles, time;
    uint64_t offset;
    int64_t last, calls, system_calls;
};

static void pass(struct machine *machine, double nanoseconds)
{
    machine->cycles += nanoseconds * 1e-9 * machine->hertz;
    machine->time += nanoseconds * (1 + machine->steering);
}

static uint64_t count_of(const struct machine *machine)
{
    return machine->offset + (uint64_t)machine->cycles;
}

/* Reads the clock as cycle_clock_now does, now and then with an interruption. Returns the error in nanoseconds. */
static double read_error(struct machine *machine)
{
    double error = -machine->time;
    machine->calls++;
    if (!machine->clock.span || !cycle_clock_advance(&machine->clock, count_of(machine))) {
        const uint64_t before = count_of(machine);
        const int64_t time = (int64_t)machine->time;
        pass(machine, random_below(1000) ? random_between(10, 60) : random_between(1e3, 5e6));
        cycle_clock_set(&machine->clock, before, (struct cycle_time){.cycles = count_of(machine), .time = time});
        machine->system_calls++;
    }
    assert_true(machine->clock.latest >= machine->last);
    machine->last = machine->clock.latest;
    return error + (double)machine->last;
}

static struct machine machine_of(double hertz)
{
    return (struct machine){.hertz = hertz, .time = 1e12, .offset = UINT64_MAX - (uint64_t)hertz};
}

TEST(times_stay_true_for_a_day_while_the_system_clock_is_steered)
{
    static const double rates[] = {25e6, 1e9, 2.45e9, 5e9};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        struct machine machine = machine_of(rates[i]);
        while (machine.time < 1e12 + 86400e9) {
            /* NTP steers by up to 500 parts in a million. */
            machine.steering = random_between(-5e-4, 5e-4);
            const double longest_gap = pow(10, random_between(2, 6));
            for (int call = 0; call < 1000; call++, pass(&machine, random_between(0, longest_gap)))
                assert_near(read_error(&machine), 0, 3000);
            pass(&machine, pow(10, random_between(3, 12.3)));
        }
        assert_true(machine.system_calls < machine.calls / 5);
    }
}

TEST(a_counter_that_jumps_or_changes_its_rate_is_soon_not_believed)
{
    for (int fault = 0; fault < 300; fault++) {
        struct machine machine = machine_of(2e9);
        for (int call = 0; call < 1000; call++, pass(&machine, 50e3))
            read_error(&machine);
        if (fault % 3 == 0)
            machine.offset += random_bits() >> random_below(40);
        else
            machine.hertz *= fault % 3 == 1 ? random_between(0.5, 2) : 1 - 0.083;
        for (int call = 0; call < 2000; call++, pass(&machine, 50e3))
            assert_near(read_error(&machine), 0, call < 1000 ? 1.1 * CYCLE_CLOCK_SPAN : 3000);
    }
}

TEST(it_agrees_with_the_system_clock_on_every_core)
{
    struct cycle_clock clock = {.has_counter = clock_has_cycle_counter()};
    cpu_set_t all, one;
    int64_t by_counter = 0;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    for (size_t turn = 0, cpu = 0; turn < 200; turn++) {
        do
            cpu = (cpu + 1) % CPU_SETSIZE;
        while (!CPU_ISSET(cpu, &all));
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
        for (int call = 0; call < 10000; call++) {
            const int64_t before = clock_now(), time = cycle_clock_now(&clock), after = clock_now();
            /* A time daemon may begin to steer meanwhile. */
            assert_in_range(time, before - CYCLE_CLOCK_SPAN / 10, after + CYCLE_CLOCK_SPAN / 10);
            by_counter += time != clock.set.time;
        }
    }
    sched_setaffinity(0, sizeof all, &all);
    assert_true(by_counter > 0 || !clock.has_counter);
}

TEST(a_sample_of_calls_stands_for_them_all)
{
    enum { CALLS = 50000, LENGTH = 2000 };
    struct call_timer timer = {0};
    own_cost_take();
    for (int call = 0; call < CALLS; call++) {
        call_timer_start(&timer);
        for (const int64_t start = clock_now(); timer.untimed < 0 && clock_now() - start < LENGTH;)
            continue;
        call_timer_stop(&timer);
    }
    /* The timer limits a call to 5 us, however busy the machine is. */
    assert_in_range(own_cost_take(), CALLS * LENGTH * 0.8, 5 * MICROSECOND * CALLS);
    assert_int_equal(own_cost_take(), 0);
}

RUN_TESTS(cmocka_unit_test(times_stay_true_for_a_day_while_the_system_clock_is_steered),
          cmocka_unit_test(a_counter_that_jumps_or_changes_its_rate_is_soon_not_believed),
          cmocka_unit_test(it_agrees_with_the_system_clock_on_every_core),
          cmocka_unit_test(a_sample_of_calls_stands_for_them_all))
