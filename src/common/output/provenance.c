#include "common/output/provenance.h"

#include "common/base/text.h"
#include "common/settings/batch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void read_command_line(char *text, size_t size)
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t length = read(fd, text, size - 1);
    for (ssize_t i = 0; i < length - 1; i++)
        if (text[i] == '\0')
            text[i] = ' ';
    close(fd);
}

static int32_t threads_per_rank(void)
{
    const char *setting = getenv("OMP_NUM_THREADS");
    return setting ? (int32_t)clamp_i64(strtol(setting, NULL, 10), 1, INT32_MAX) : 1;
}

void provenance_describe_affinity(struct run_attributes *attributes, const struct place *place)
{
    char *text = attributes->affinity;
    const size_t size = sizeof attributes->affinity;
    static const char *const variables[] = {"OMP_PROC_BIND", "OMP_PLACES"};
    text_copy(text, size, place->affinity);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (!text_is_blank(getenv(variables[i])))
            text_join(text, size, " ", "%s", getenv(variables[i]));
}

void provenance_describe(struct run_attributes *attributes, const struct settings *settings,
                         const struct output_options *options)
{
    table_blank_row(&attributes_table, attributes);
    attributes->format_version = FORMAT_VERSION;
    attributes->nodes = options->nodes;
    attributes->ranks = options->ranks;
    attributes->threads_per_rank = threads_per_rank();
    text_copy(attributes->library_version, sizeof attributes->library_version, PM_MPI_VERSION);
    text_copy(attributes->job_id, sizeof attributes->job_id, batch_job_id());
    text_copy(attributes->tags, sizeof attributes->tags, settings->tags);

    if (options->command_line)
        text_copy(attributes->command_line, sizeof attributes->command_line, options->command_line);
    else
        read_command_line(attributes->command_line, sizeof attributes->command_line);
    for (unsigned bit = 0; flag_name(bit); bit++)
        text_join(attributes->flag_names, sizeof attributes->flag_names, ",", "%s=%u", flag_name(bit), 1U << bit);
    time_t now = time(NULL);
    struct tm utc;
    (void)strftime(attributes->start_time, sizeof attributes->start_time, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
}
