/* The meter with its real threads, for ThreadSanitizer. The model with equal idle and peak is a known steady power. */
#include "unit.h"

#include "agent/meter/node_meters.h"
#include "common/base/text.h"

#include <dirent.h>
#include <ftw.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[] = "/tmp/pm_mpi_meter_XXXXXX";
static atomic_bool stopping;

static void write_file(const char *name, const char *text)
{
    char path[PATH_MAX], scratch[PATH_MAX];
    text_format(path, sizeof path, "%s/class/powercap/intel-rapl:0/%s", root, name);
    text_format(scratch, sizeof scratch, "%s/scratch", root);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(scratch, "w");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0 || rename(scratch, path) != 0)
        abort();
}

static void count_100_watts(void)
{
    char text[32];
    text_format(text, sizeof text, "%lld\n", (long long)(clock_now() / 10));
    write_file("energy_uj", text);
}

static void *keep_counting(void *unused)
{
    for (; !stopping; clock_nap(MILLISECOND))
        count_100_watts();
    return unused;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static double mean_watts(const struct source_options *options, int64_t duration)
{
    struct node_meters *meters = node_meters_open(options, root, NULL, 0);
    struct span span;
    struct sensor_summary summary;
    double before = 0;
    const int64_t begin = clock_now();
    int64_t now = begin;
    node_meters_begin(meters, begin);
    for (; now < begin + duration; now = clock_now()) {
        node_meters_note_mark(meters, now, true);
        node_meters_span(meters, clamp_i64(node_meters_known_until(meters, now), begin, now), &span);
        assert_true(span.joules[COMPONENT_TOTAL] >= before);
        before = span.joules[COMPONENT_TOTAL];
        clock_nap(200 * MICROSECOND);
    }
    node_meters_end(meters, now);
    node_meters_span(meters, now, &span);
    node_meters_summarise(meters, 0, now, &summary);
    assert_near(summary.joules, span.joules[COMPONENT_TOTAL], 1e-9);
    node_meters_close(meters);
    return summary.joules / to_seconds(now - begin);
}

static int count_entries(const char *folder)
{
    int count = 0;
    DIR *entries = opendir(folder);
    while (entries && readdir(entries))
        count++;
    return entries && closedir(entries) == 0 ? count : -1;
}

TEST(marks_race_with_the_sampler)
{
    pthread_t counter;
    assert_non_null(mkdtemp(root));
    write_file("name", "package-0\n");
    count_100_watts();
    pthread_create(&counter, NULL, keep_counting, NULL);
    double watts = mean_watts(
        &(struct source_options){.named = source_bit("rapl") | source_bit("hwmon"), .interval = MILLISECOND}, SECOND);
    stopping = true;
    pthread_join(counter, NULL);
    nftw(root, remove_entry, 8, FTW_DEPTH);
    assert_near(watts, 100, 5);
}

TEST(opening_again_and_again_leaves_no_descriptor)
{
    struct source_options options = {
        .named = source_bit("model") | source_bit("cray"), .interval = SECOND, .model_idle_w = 70, .model_peak_w = 70};
    int descriptors = count_entries("/proc/self/fd");
    for (int i = 0; i < 30; i++)
        assert_near(mean_watts(&options, 20 * MILLISECOND), 70, 3);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
}

static void *spin_until(void *time)
{
    while (clock_now() < *(const int64_t *)time)
        continue;
    return NULL;
}

/* On a busy machine the agent loses time too, and that must not look like a suspension. */
TEST(time_spent_waiting_for_a_cpu_counts_as_active)
{
    cpu_set_t all, one;
    pthread_t rivals[3];
    if (access("/proc/self/schedstat", R_OK) != 0)
        skip();
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof all, &all) | sched_setaffinity(0, sizeof one, &one), 0);
    struct snapshot_files files = {0};
    const struct job_snapshot before = job_snapshot_take(&files, getpid());
    int64_t until = before.time + 400 * MILLISECOND, cpu_time = clock_thread_cpu_time();
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        pthread_create(&rivals[i], NULL, spin_until, &until);
    spin_until(&until);
    const struct job_snapshot after = job_snapshot_take(&files, getpid());
    snapshot_files_close(&files);
    cpu_time = clock_thread_cpu_time() - cpu_time;
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        pthread_join(rivals[i], NULL);
    sched_setaffinity(0, sizeof all, &all);
    assert_true(after.agent_active - before.agent_active > 2 * cpu_time && !after.is_stopped);
    assert_true(after.job_active - before.job_active > 2 * cpu_time);
}

RUN_TESTS(cmocka_unit_test(time_spent_waiting_for_a_cpu_counts_as_active),
          cmocka_unit_test(marks_race_with_the_sampler), cmocka_unit_test(opening_again_and_again_leaves_no_descriptor))
