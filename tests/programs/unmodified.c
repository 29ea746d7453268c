/* An MPI program that knows nothing of pm_mpi. Its arguments are commands, done in turn:
 *
 *     steps,N,MS   N steps in which rank 0 works for MS and the others wait in MPI_Allreduce
 *     sum          adds 100 and the rank over all ranks, without blocking
 *     spawn,HOST   starts this program there as a worker, which does the commands that follow too
 *     R:COMMAND    only on rank R
 *     sleep,MS     pcontrol,LEVEL     marks,N     system,COMMAND     threads,N     crash     abort,STATUS
 *
 * A first argument "session" starts MPI as a session.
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

static void sum_without_blocking(int rank)
{
    int own = 100 + rank, sum = 0;
    MPI_Request request;
    MPI_Iallreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("sum %d\n", sum);
}

static void spawn(const char *host, char *program, char **arguments)
{
    MPI_Info info;
    MPI_Comm workers;
    MPI_Info_create(&info);
    MPI_Info_set(info, "host", host);
    MPI_Comm_spawn(program, arguments, 1, info, 0, MPI_COMM_WORLD, &workers, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
}

/* Open MPI 5 is an MPI 3.1 that has MPI 4's sessions, but not its large counts. */
static int run_session(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int one = 1, sum;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    steps(10, 100, comm);
#if MPI_VERSION >= 4
    MPI_Allreduce_c(&one, &sum, 1, MPI_INT, MPI_SUM, comm);
#else
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm);
#endif
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&session);
#else
    return EXIT_FAILURE;
#endif
}

static void obey(char *program, char **commands)
{
    int rank;
    char *command = *commands;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (command[0] && command[1] == ':' && command[0] - '0' != rank)
        return;
    command += command[0] && command[1] == ':' ? 2 : 0;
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
    else if (!strcmp(command, "marks"))
        for (long mark = 0; mark < number; mark++)
            MPI_Pcontrol((int)(mark % 3));
    else if (!strcmp(command, "sum"))
        sum_without_blocking(rank);
    else if (!strcmp(command, "spawn"))
        spawn(text, program, commands + 1);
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
    if (argc > 1 && !strcmp(argv[1], "session"))
        return run_session();
    if (argc > 1 && strstr(argv[1], "threads"))
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    else
        MPI_Init(&argc, &argv);
    for (int i = 1; i < argc; i++)
        obey(argv[0], &argv[i]);
    return MPI_Finalize();
}
