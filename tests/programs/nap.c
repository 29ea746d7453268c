/* Sleeps for as many seconds as its argument says, and then prints "nap HOST CREATED BEGAN ENDED". The times are in
 * seconds since 1970. Between the first two the program was loaded, which takes long if the disk is busy.
 *
 * With NAMES_MPI_INIT it looks like an MPI program, but it never starts MPI.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef NAMES_MPI_INIT
#include <mpi.h>
#endif

static double seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double creation_time(void)
{
    enum { FIELDS_FROM_NAME_TO_START = 20 };
    char line[1024];
    FILE *file = fopen("/proc/self/stat", "r");
    const char *field = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++)
        field = strchr(field + 1, ' ');
    if (!field || fclose(file) != 0)
        abort();
    return seconds_of(CLOCK_REALTIME) - seconds_of(CLOCK_BOOTTIME) + strtod(field, NULL) / (double)sysconf(_SC_CLK_TCK);
}

int main(int argc, char **argv)
{
    const double began = seconds_of(CLOCK_REALTIME), created = creation_time();
    char host[256] = "";
    if (argc != 2) {
#ifdef NAMES_MPI_INIT
        MPI_Init(&argc, &argv);
#endif
        return EXIT_FAILURE;
    }
    gethostname(host, sizeof host - 1);
    usleep((useconds_t)(1e6 * strtod(argv[1], NULL)));
    printf("nap %s %.6f %.6f %.6f\n", host, created, began, seconds_of(CLOCK_REALTIME));
    return EXIT_SUCCESS;
}
