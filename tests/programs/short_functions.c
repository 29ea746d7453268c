/* A loop of three functions whose lengths vary by 10%. It logs the power level of each, for the harness's Logged curve
 * to follow.
 *
 *     short_functions SECONDS MILLISECONDS LEVEL MILLISECONDS LEVEL MILLISECONDS LEVEL
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static inline double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Each function has its own count, or the compiler would make one function of them. */
#define SPINNING(name, count)                                                                                          \
    __attribute__((noinline)) static void name(double until_s)                                                         \
    {                                                                                                                  \
        while (now_s() < until_s)                                                                                      \
            for (volatile int i = 0; i < (count); i++)                                                                 \
                continue;                                                                                              \
    }

SPINNING(first, 30001)
SPINNING(second, 30002)
SPINNING(third, 30003)

int main(int argc, char **argv)
{
    static void (*const functions[])(double) = {first, second, third};
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    FILE *log = argc == 8 ? fopen(host, "w") : NULL;
    if (!log)
        return EXIT_FAILURE;
    for (const double end_s = now_s() + strtod(argv[1], NULL); now_s() < end_s;) {
        for (int i = 0; i < 3; i++) {
            (void)fprintf(log, "%.7f %s %d\n", now_s(), argv[2 * i + 3], i + 1);
            (void)fflush(log);
            functions[i](now_s() + strtod(argv[2 * i + 2], NULL) * 1e-3 * (0.827 + 0.346 * drand48()));
        }
    }
    (void)fprintf(log, "%.7f 0.3 0\n", now_s());
    return fclose(log);
}
