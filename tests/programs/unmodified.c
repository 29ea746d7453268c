/* An MPI program that knows nothing of pm_mpi. Its arguments are commands, done in turn:
 *
 *     steps,N,MS   N steps in which rank 0 works for MS and the others wait in MPI_Allreduce
 *     sleep,MS     pcontrol,LEVEL     system,COMMAND     threads,N     crash     abort,STATUS
 */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void steps(long count, long milliseconds, MPI_Comm comm)
{
    int rank, sum = 0;
    MPI_Comm_rank(comm, &rank);
    for (long step = 0; step < count; step++) {
        if (rank == 0 && milliseconds > 0)
            usleep((useconds_t)(1000 * milliseconds));
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    }
    if (rank == 0)
        printf("sum %d\n", sum);
    (void)fflush(stdout);
}

static void *step_in_thread(void *comm)
{
    steps(600, 2, *(MPI_Comm *)comm);
    return NULL;
}

static void threads(long count)
{
    pthread_t ids[8];
    MPI_Comm comms[8];
    for (long i = 0; i < count; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        pthread_create(&ids[i], NULL, step_in_thread, &comms[i]);
    }
    for (long i = 0; i < count; i++)
        pthread_join(ids[i], NULL);
}

static void obey(char *command)
{
    char *rest = command + strcspn(command, ",");
    if (*rest)
        *rest++ = '\0';
    const char *text = rest;
    const long number = strtol(rest, &rest, 10);
    if (!strcmp(command, "steps"))
        steps(number, strtol(rest + 1, NULL, 10), MPI_COMM_WORLD);
    else if (!strcmp(command, "sleep"))
        usleep((useconds_t)(1000 * number));
    else if (!strcmp(command, "pcontrol"))
        MPI_Pcontrol((int)number);
    else if (!strcmp(command, "system"))
        printf("system %d\n", system(text)); // NOLINT(cert-env33-c): it is what is being tested
    else if (!strcmp(command, "threads"))
        threads(number);
    else if (!strcmp(command, "crash"))
        (void)raise(SIGSEGV);
    else
        MPI_Abort(MPI_COMM_WORLD, (int)number);
}

int main(int argc, char **argv)
{
    int level;
    if (argc > 1 && strstr(argv[1], "threads"))
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    else
        MPI_Init(&argc, &argv);
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    return MPI_Finalize();
}
