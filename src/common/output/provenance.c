#include "common/output/provenance.h"

#include "common/base/text.h"
#include "common/settings/batch.h"
#include "common/settings/job_identity.h"
#include "common/settings/program_name.h"

#include <stdlib.h>
#include <string.h>

/* NULL words mean this process's. */
static void describe_command(struct run_attributes *attributes, char *const *words)
{
    static struct command_line own;
    if (!words) {
        command_line_read(&own);
        words = own.words;
    }
    text_copy(attributes->program, sizeof attributes->program, program_name(words));
    for (; *words; words++)
        text_join(attributes->command_line, sizeof attributes->command_line, " ", "%s", *words);
}

/* Keeps the first line, up to any comma, with single spaces. Cray's begins with "MPI VERSION    : ". */
static void describe_mpi(struct run_attributes *attributes, const char *version)
{
    char line[256], *rest = line;
    if (text_after(version, "MPI VERSION") && strchr(version, ':'))
        version = strchr(version, ':') + 1;
    text_format(line, sizeof line, "%.*s", (int)strcspn(version, ",\n"), version);
    attributes->mpi_library[0] = '\0';
    for (const char *word; (word = strtok_r(rest, " \t:", &rest));)
        if (strcasecmp(word, "version") != 0)
            text_join(attributes->mpi_library, sizeof attributes->mpi_library, " ", "%s", word);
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

void provenance_add_work(struct run_attributes *attributes, const struct work *work)
{
    if (work_is_known(work) && !attributes->work.unit[0])
        attributes->work = *work;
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
    provenance_add_work(attributes, &settings->work);
    batch_describe(&attributes->job);
    attributes->run_id = run_id_of(job_identity_unique_key());
    describe_command(attributes, options->command);
    if (options->mpi_version)
        describe_mpi(attributes, options->mpi_version);
    for (unsigned bit = 0; flag_name(bit); bit++)
        text_join(attributes->flag_names, sizeof attributes->flag_names, ",", "%s=%u", flag_name(bit), 1U << bit);
    time_t now = time(NULL);
    struct tm utc;
    (void)strftime(attributes->start_time, sizeof attributes->start_time, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
}
