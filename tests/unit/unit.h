/* cmocka, and seeded random numbers for property tests. */
#ifndef UNIT_UNIT_H
#define UNIT_UNIT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(...)                                                                                                 \
    int main(void)                                                                                                     \
    {                                                                                                                  \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                               \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                              \
    }

#define assert_near(value, expected, within) check_near(value, expected, within, __FILE__, __LINE__)

static inline void check_near(double value, double expected, double within, const char *file, int line)
{
    if (!(fabs(value - expected) <= within)) {
        print_error("%.9g is not within %g of %.9g\n", value, within, expected);
        _fail(file, line);
    }
}

static uint64_t random_state = 1;

static inline uint64_t random_bits(void)
{
    uint64_t bits = random_state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

static inline double random_between(double low, double high)
{
    return low + (high - low) * (double)(random_bits() >> 11) * 0x1p-53;
}

static inline int random_below(int limit)
{
    return (int)(random_bits() % (uint64_t)limit);
}

#endif
