/* The least that any monitor of a Cray's counters can do: wake, read the files, and sleep. Prints the share of a core
 * that this takes.
 *
 *     read_meters SECONDS PERIOD_MS FILE...
 */
#include "measure.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    enum { FIRST_FILE = 3, MOST_FILES = 64 };
    int files[MOST_FILES], count = 0;
    for (; count < argc - FIRST_FILE && count < MOST_FILES; count++)
        files[count] = open(argv[FIRST_FILE + count], O_RDONLY);
    const double length_s = strtod(argv[1], NULL), start = seconds_of(CLOCK_MONOTONIC),
                 start_cpu_s = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
    const struct timespec period = {.tv_nsec = strtol(argv[2], NULL, 10) * 1000000};
    while (seconds_of(CLOCK_MONOTONIC) - start < length_s) {
        char line[96];
        for (int i = 0; i < count; i++)
            if (pread(files[i], line, sizeof line, 0) < 0)
                return EXIT_FAILURE;
        nanosleep(&period, NULL);
    }
    printf("%g\n", (seconds_of(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_s) / length_s);
    return EXIT_SUCCESS;
}
