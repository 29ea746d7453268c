/* cmocka, and seeded random numbers for property tests. */
#ifndef UNIT_UNIT_H
#define UNIT_UNIT_H

#include "random.h"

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

#endif
