/* A loop of phases, each a substep and a region, whose lengths vary by 10%. It logs the power level of each, for the
 * harness's Logged curve to follow.
 *
 *     phases SECONDS MILLISECONDS LEVEL [MILLISECONDS LEVEL]...
 *
 * With a LEVEL such as 1.3,0.75 the phase ends with a wait at the second level, of up to half its length.
 */
#include <pm_mpi_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void log_level(FILE *log, const char *level, int phase)
{
    (void)fprintf(log, "%.7f %g %d\n", now_s(), strtod(level, NULL), phase);
    (void)fflush(log);
}

static void begin_phase(FILE *log, char **argv, int phase)
{
    log_level(log, argv[2 * phase + 1], phase);
}

int main(int argc, char **argv)
{
    char name[300] = "";
    MPI_Init(NULL, NULL);
    gethostname(name, 256);
    FILE *log = fopen(name, "w");
    if (!log)
        return 1;
    pm_mpi_open(NULL);
    const double end = now_s() + strtod(argv[1], NULL);
    pm_mpi_region_begin("loop");
    begin_phase(log, argv, 1);
    for (int step = 1, more = 1; more; step++) {
        for (int phase = 1; 2 * phase + 1 < argc; phase++) {
            const useconds_t length = (useconds_t)(strtod(argv[2L * phase], NULL) * (827 + 346 * drand48()));
            (void)snprintf(name, sizeof name, "phase%d", phase);
            pm_mpi_region_begin(name);
            usleep(length);
            const char *comma = strchr(argv[2 * phase + 1], ',');
            if (comma) {
                log_level(log, comma + 1, phase);
                usleep((useconds_t)(length / 2.0 * drand48()));
            }
            pm_mpi_region_end(name);
            /* The time that a mark takes belongs to the substep after it. */
            begin_phase(log, argv, 2 * phase + 3 < argc ? phase + 1 : 1);
            pm_mpi_monitor(step, phase);
        }
        more = now_s() < end;
        MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    pm_mpi_region_end("loop");
    (void)fprintf(log, "%.7f 0.3 0\n", now_s());
    (void)fclose(log);
    pm_mpi_close();
    return MPI_Finalize();
}
