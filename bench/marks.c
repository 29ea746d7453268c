/* Times marks, with pm_mpi or with a baseline that follows pm_mpi_lib's protocol. Rank 0 prints one JSON object.
 *
 *     marks pm_mpi|baseline|none COUNT [alternate|even]
 *
 * With the last word there is work between marks: 0.2 ms and 1 ms in turn, or always 1 ms.
 */
#include <mpi.h>
#include <pm_mpi_lib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "measure.h"

enum { FRESHNESS, POWER, ENERGY, FILES };

static struct {
    MPI_Comm monitors;
    FILE *counters[FILES], *log;
    double start;
} baseline;

static void baseline_open(void)
{
    static const char *const names[FILES] = {"freshness", "power", "energy"};
    MPI_Comm node;
    int rank, node_rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_split(MPI_COMM_WORLD, node_rank == 0 ? 0 : MPI_UNDEFINED, 0, &baseline.monitors);
    for (int i = 0; node_rank == 0 && i < FILES; i++) {
        char path[4096];
        (void)snprintf(path, sizeof path, "%s/cray/pm_counters/%s", getenv("PM_MPI_SYSFS_ROOT"), names[i]);
        if (!(baseline.counters[i] = fopen(path, "r")))
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    baseline.log = rank == 0 ? fopen("baseline.log", "w") : NULL;
    baseline.start = MPI_Wtime();
}

static long long read_counter(int file)
{
    char line[128] = "";
    rewind(baseline.counters[file]);
    while (fgets(line, sizeof line, baseline.counters[file]))
        continue;
    return strtoll(line, NULL, 10);
}

static int baseline_mark(int64_t step, int substep)
{
    if (baseline.monitors != MPI_COMM_NULL) {
        double now = MPI_Wtime();
        long long before, power, energy;
        do {
            before = read_counter(FRESHNESS);
            power = read_counter(POWER);
            energy = read_counter(ENERGY);
        } while (read_counter(FRESHNESS) != before);
        MPI_Allreduce(MPI_IN_PLACE, &power, 1, MPI_LONG_LONG, MPI_SUM, baseline.monitors);
        MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_LONG_LONG, MPI_SUM, baseline.monitors);
        if (baseline.log)
            (void)fprintf(baseline.log, "%f %d %d %f %lld\n", now - baseline.start, (int)step, substep, (double)power,
                          energy);
    }
    return MPI_Barrier(MPI_COMM_WORLD);
}

static int no_mark(int64_t step, int substep)
{
    (void)step, (void)substep;
    return 0;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const bool ours = !strcmp(argv[1], "pm_mpi"), theirs = !strcmp(argv[1], "baseline"), has_work = argc > 3,
               alternate = has_work && !strcmp(argv[3], "alternate");
    const long count = strtol(argv[2], NULL, 10);
    int (*const mark)(int64_t, int) = ours ? pm_mpi_monitor : theirs ? baseline_mark : no_mark;

    MPI_Barrier(MPI_COMM_WORLD);
    long memory[2] = {0}, grown = -peak_kilobytes();
    const double open_start = MPI_Wtime();
    if (ours)
        pm_mpi_open("marks.h5");
    if (theirs)
        baseline_open();
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime(), marks_s = 0;
    for (long i = 0; i < count && !has_work; i++)
        mark(i / 3, (int)(i % 3) + 1);
    for (long i = 0; i < count && has_work; i++) {
        work(alternate && (i + rank) % 2 == 0 ? 0.2e-3 : 1e-3);
        marks_s -= MPI_Wtime();
        mark(i / 3, (int)(i % 3) + 1);
        marks_s += MPI_Wtime();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    double loop_end = MPI_Wtime();
    if (ours)
        pm_mpi_close();
    if (baseline.log)
        (void)fclose(baseline.log);
    double end = MPI_Wtime();
    grown += peak_kilobytes();
    MPI_Gather(&grown, 1, MPI_LONG, memory, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("{\"open_s\": %g, \"marks_s\": %g, \"loop_s\": %g, \"total_s\": %g, \"extra_kb\": [%ld, %ld]}\n",
               start - open_start, marks_s, loop_end - start, end - start, memory[0], memory[1]);
    MPI_Finalize();
    return 0;
}
