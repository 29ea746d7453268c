/* Runs the commands on its command line, each a word with its arguments after commas: "open,run.h5 marks,10,5 close".
 * "2:" before a command limits it to rank 2. Rank 0 prints each command's name, start, end and status.
 * MPI is started by the command "init", or else before the first command. */
#include <errno.h>
#include <fenv.h>
#include <hdf5.h>
#include <linux/perf_event.h>
#include <locale.h>
#include <papi_mpi_lib.h>
#include <pat_mpi_lib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int rank;
static int64_t step;
static char *arguments;

static const char *text(void)
{
    return strsep(&arguments, ",");
}

static long number(void)
{
    const char *word = text();
    return word ? strtol(word, NULL, 10) : 0;
}

static double seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int pause_ms(long milliseconds)
{
    return milliseconds ? usleep((useconds_t)milliseconds * 1000) : 0;
}

/* With MARK_TIMES set, each rank lists the times of its marks in the file marks.RANK. With MARKS_IN_STEP set, the
 * ranks wait for each other before each mark, as those of a real program do. */
static int marks(void)
{
    long count = number(), gap_ms = number(), substeps = number();
    int worst = 0;
    char name[32];
    (void)snprintf(name, sizeof name, "marks.%d", rank);
    FILE *times = getenv("MARK_TIMES") ? fopen(name, "a") : NULL;
    const bool is_in_step = getenv("MARKS_IN_STEP") != NULL;
    for (long i = 0; i < count; i++) {
        int substep = substeps ? (int)(i % substeps) + 1 : 1;
        pause_ms(gap_ms);
        if (is_in_step)
            MPI_Barrier(MPI_COMM_WORLD);
        if (times)
            (void)fprintf(times, "%.6f\n", seconds_of(CLOCK_MONOTONIC));
        errno = EDOM;
        int status = pm_mpi_monitor(step += substep == 1, substep);
        worst = errno != EDOM ? 99 : status > worst ? status : worst;
    }
    if (times)
        (void)fclose(times);
    return worst;
}

static int record(void)
{
    long label = number(), substep = number(), sync = number();
    return pm_mpi_record(label, (int)substep, (int)sync, (int)number());
}

/* By the clock that PAPI's TASK-CLOCK reads, where there is one. Unlike the thread's own, it includes time that a
 * virtual machine's host takes away. */
static int burn(void)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_TASK_CLOCK, .exclude_kernel = 1};
    const int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    const double length_s = (double)number() * 1e-3, start = seconds_of(CLOCK_THREAD_CPUTIME_ID);
    for (uint64_t used_ns = 0; (double)used_ns * 1e-9 < length_s;)
        if (read(fd, &used_ns, sizeof used_ns) < 0)
            used_ns = (uint64_t)((seconds_of(CLOCK_THREAD_CPUTIME_ID) - start) * 1e9);
    if (fd >= 0)
        close(fd);
    return 0;
}

static int open_half(void)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    int status = pm_mpi_open_comm(half, rank % 2 ? "odd.h5" : "even.h5");
    MPI_Comm_free(&half);
    return status;
}

static herr_t own_error_handler(hid_t stack, void *data)
{
    (void)stack, (void)data;
    return fputs("the application's HDF5 handler was called\n", stderr);
}

/* Shuts HDF5 down, and holds a dataset open through some marks under ids that the library may once have had. */
static int use_hdf5(void)
{
    hsize_t length = 3, unlimited = H5S_UNLIMITED;
    H5close();
    H5Eset_auto2(H5E_DEFAULT, own_error_handler, NULL);
    hid_t file = H5Fcreate("own.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 1, &length);
    hid_t dataset = H5Dcreate2(file, "records", H5T_NATIVE_INT, H5Screate_simple(1, &length, &unlimited), H5P_DEFAULT,
                               creation, H5P_DEFAULT);
    H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, (int[]){1, 2, 3});
    int status = marks();
    H5E_auto2_t handler;
    H5Eget_auto2(H5E_DEFAULT, &handler, NULL);
    return H5close() < 0 || handler != own_error_handler ? 99 : status;
}

/* The child exits late, with HDF5's exit handler and a stale copy of everything. */
static int fork_and_exit(void)
{
    long delay_ms = number();
    if (fork() == 0) {
        pause_ms(delay_ms);
        exit(0);
    }
    return 0;
}

static int limit_file_size(void)
{
    rlim_t bytes = (rlim_t)number();
    return setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
}

static int await_file(void)
{
    for (const char *path = text(); access(path, F_OK) != 0;)
        pause_ms(5);
    return 0;
}

static int begin(void)
{
    const char *name = text();
    return pm_mpi_region_begin_variant(name, text());
}

static int name_substep(void)
{
    const int substep = (int)number();
    return pm_mpi_name_substep(substep, arguments);
}

/* Regions r0, r1, ...: one after another, or each inside the last. */
static int many_regions(bool nested)
{
    char name[32];
    const long count = number();
    for (long i = 0; i < 2 * count; i++) {
        (void)snprintf(name, sizeof name, "r%ld", !nested ? i / 2 : i < count ? i : 2 * count - 1 - i);
        (nested ? i < count : i % 2 == 0) ? pm_mpi_region_begin(name) : pm_mpi_region_end(name);
    }
    return 0;
}

static int repeat_region(void)
{
    const char *name = text();
    for (long count = number(), length_ms = number(); count > 0; count--)
        pm_mpi_region_begin(name), pause_ms(length_ms), pm_mpi_region_end(name);
    return 0;
}

static void *sleep_in_region(void *length_ms)
{
    pm_mpi_region_begin("worker");
    pause_ms(*(long *)length_ms);
    pm_mpi_region_end("worker");
    return NULL;
}

static int run_threads(void)
{
    pthread_t threads[8];
    long count = number(), length_ms = number();
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, sleep_in_region, &length_ms);
    while (count > 0)
        pthread_join(threads[--count], NULL);
    return 0;
}

static int choose(void)
{
    pm_mpi_profile *profile;
    const char *variant = "default";
    pm_mpi_profile_load(text(), &profile);
    const char *task = text();
    const pm_mpi_goal_e goal = (pm_mpi_goal_e)number();
    const int status = pm_mpi_profile_choose(profile, task, goal, arguments, &variant);
    printf("chose %s\n", variant);
    pm_mpi_profile_free(profile);
    return status;
}

static int add_work(void)
{
    const double amount = strtod(text(), NULL);
    return pm_mpi_add_work(amount, text());
}

static _Atomic bool is_watching;

/* Lists in the file energy.RANK, about every 20 ms: the time, then the status, joules and seconds of the job and of the
 * node. */
static void *watch_energy(void *unused)
{
    char name[32];
    (void)snprintf(name, sizeof name, "energy.%d", rank);
    FILE *out = fopen(name, "w");
    for (long look = 0; is_watching; look++) {
        double joules[2], seconds[2];
        const int of_job = pm_mpi_energy(PM_MPI_JOB, &joules[0], &seconds[0]),
                  of_node = pm_mpi_energy(PM_MPI_NODE, &joules[1], &seconds[1]);
        if (look % 20 == 0)
            (void)fprintf(out, "%.6f %d %f %f %d %f %f\n", seconds_of(CLOCK_MONOTONIC), of_job, joules[0], seconds[0],
                          of_node, joules[1], seconds[1]);
        pause_ms(1);
    }
    (void)fclose(out);
    return unused;
}

static int switch_watcher(void)
{
    static pthread_t thread;
    is_watching = !is_watching;
    return is_watching ? pthread_create(&thread, NULL, watch_energy, NULL) : pthread_join(thread, NULL);
}

static int peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (int)usage.ru_maxrss;
}

static int init(void)
{
    MPI_Init(NULL, NULL);
    return MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

#define COMMAND(word, action)                                                                                          \
    if (!strcmp(name, word))                                                                                           \
    return (action)

static int run_call(const char *name) // NOLINT(readability-function-cognitive-complexity): a flat list
{
    COMMAND("open", pm_mpi_open(text()));
    COMMAND("open-half", open_half());
    COMMAND("open-null", pm_mpi_open_comm(MPI_COMM_NULL, NULL));
    COMMAND("marks", marks());
    COMMAND("record", record());
    COMMAND("name", name_substep());
    COMMAND("work", add_work());
    COMMAND("energy", pm_mpi_energy((pm_mpi_scope_e)number(), NULL, NULL));
    COMMAND("watcher", switch_watcher());
    COMMAND("close", pm_mpi_close());
    COMMAND("pat-open", pat_mpi_initialise(text()));
    COMMAND("papi-open", papi_mpi_initialise(text()));
    COMMAND("reset", papi_mpi_reset(1));
    COMMAND("begin", begin());
    COMMAND("end", pm_mpi_region_end(text()));
    COMMAND("nest", many_regions(true));
    COMMAND("names", many_regions(false));
    COMMAND("repeat", repeat_region());
    COMMAND("threads", run_threads());
    COMMAND("choose", choose());
    COMMAND("init", init());
    COMMAND("finalize", MPI_Finalize());
    COMMAND("barrier", MPI_Barrier(MPI_COMM_WORLD));
    COMMAND("pid", getpid());
    COMMAND("cpu-ms", (int)(1e3 * seconds_of(CLOCK_PROCESS_CPUTIME_ID)));
    COMMAND("memory", peak_kilobytes());
    COMMAND("sleep", pause_ms(number()));
    COMMAND("burn", burn());
    COMMAND("await", await_file());
    COMMAND("chdir", chdir(text()));
    COMMAND("hdf5", use_hdf5());
    COMMAND("fork", fork_and_exit());
    COMMAND("reap", wait(NULL) < 0);
    COMMAND("limit-file-size", limit_file_size());
    COMMAND("trap", feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) < 0);
    COMMAND("locale", setlocale(LC_ALL, "") == NULL);
    COMMAND("close-streams", close(STDIN_FILENO) | close(STDOUT_FILENO) | close(STDERR_FILENO));
    COMMAND("complain", fputs("the application's own message\n", stderr) < 0);
    abort();
}

int main(int argc, char **argv)
{
    bool starts_itself = false;
    for (int i = 1; i < argc; i++)
        starts_itself |= !strcmp(argv[i], "init");
    if (!starts_itself)
        init();
    for (int i = 1; i < argc; i++) {
        char *copy = strdup(argv[i]);
        arguments = copy;
        long only = strtol(copy, &arguments, 10);
        bool limited = *arguments == ':';
        arguments += limited;
        const char *name = text();
        double start = seconds_of(CLOCK_MONOTONIC);
        int status = !limited || only == rank ? run_call(name) : 0;
        /* As microseconds, so that no locale changes them. */
        if (limited ? only == rank : rank == 0)
            printf("%s %.0f %.0f %d\n", name, 1e6 * start, 1e6 * seconds_of(CLOCK_MONOTONIC), status);
        (void)fflush(stdout);
        free(copy);
    }
    int finalised;
    MPI_Finalized(&finalised);
    return finalised ? 0 : MPI_Finalize();
}
