#include "analysis/usage/entry_file.h"

#include "analysis/run/run_file.h"
#include "common/base/text.h"
#include "common/base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The time goes in waiting for the disk or a file server, so many more threads than cores pay. */
enum { READING_THREADS = 32 };

bool is_entry_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && !strcmp(extension, ENTRY_SUFFIX);
}

/* Returns NULL, or why the file can't be read. */
static const char *read_archive_file(struct archive_entry *entry, const char *path)
{
    /* Twice the size, since a later version may add lines. */
    char text[2 * ENTRY_TEXT_SIZE];
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    const int error = errno;
    if (fd >= 0)
        close(fd);
    if (length < 0)
        return strerror(error);
    text[length] = '\0';
    return entry_parse(entry, text);
}

static void read_run_file(struct archive_entry *entry, const char *path, char *problem, size_t size)
{
    struct result_reader *reader = run_file_open_hdf5(path, problem, size);
    if (!reader)
        return;
    struct entry_sources sources = {.attributes = result_reader_attributes(reader)};
    void *nodes = result_reader_load(reader, &nodes_table, &sources.node_count);
    void *sensors = result_reader_load(reader, &sensors_table, &sources.sensor_count);
    void *ranks = result_reader_load(reader, &ranks_table, &sources.rank_count);
    const bool is_whole = (sources.nodes = nodes) && (sources.sensors = sensors) && (sources.ranks = ranks);
    if (is_whole) {
        const struct record last = run_file_last_record(reader);
        entry_describe(entry, &sources);
        entry_set_totals(entry, &last);
        entry->exit_status = result_reader_exit_status(reader);
        /* Older files have no id. Copies of one file must still be one run. */
        if (entry->run_id == 0)
            entry->run_id = run_id_of(
                text_hash(text_hash((uint64_t)fmin(fabs(entry->time_s) * 1e9, 1e18), sources.attributes->start_time),
                          entry->hosts));
    }
    free(nodes);
    free(sensors);
    free(ranks);
    result_reader_close(reader);
    const char *cause = is_whole ? entry_problem(entry) : "one of its tables is damaged";
    text_copy(problem, size, cause ? cause : "");
}

struct queue {
    struct entry_file *files;
    size_t count;
    _Atomic size_t next;
};

static void *read_archive_files(void *context)
{
    struct queue *queue = context;
    for (size_t i; (i = queue->next++) < queue->count;) {
        struct entry_file *file = &queue->files[i];
        const char *cause = is_entry_path(file->path) ? read_archive_file(&file->entry, file->path) : NULL;
        text_copy(file->problem, sizeof file->problem, cause ? cause : "");
    }
    return NULL;
}

void entry_files_read(struct entry_file *files, size_t count)
{
    struct queue queue = {.files = files, .count = count};
    pthread_t threads[READING_THREADS];
    size_t started = 0;
    while (started < min_size(READING_THREADS, count) &&
           thread_start(&threads[started], "reader", read_archive_files, &queue))
        started++;
    read_archive_files(&queue);
    while (started > 0)
        thread_join(threads[--started]);
    /* HDF5 may be used by only one thread. */
    for (struct entry_file *file = files; file < files + count; file++)
        if (!is_entry_path(file->path))
            read_run_file(&file->entry, file->path, file->problem, sizeof file->problem);
}
