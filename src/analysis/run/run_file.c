#include "analysis/run/run_file.h"

#include "analysis/run/old_log.h"
#include "common/base/message.h"
#include "common/base/text.h"
#include "common/helpers/writer_link.h"
#include "common/parts/part_reader.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Lists the folders that a file's attribute names. A folder that is not there may have been moved with the file, so it
 * is looked for beside the file. */
static void find_named_folders(const char *path, const char *named, struct part_folders *folders)
{
    char beside[PATH_MAX];
    part_folders_from_text(folders, named);
    for (size_t i = 0; i < folders->count; i++) {
        text_format(beside, sizeof beside, "%.*s%s", (int)(path_last_name(path) - path), path,
                    path_last_name(folders->paths[i]));
        if (!is_folder(folders->paths[i]))
            text_copy(folders->paths[i], PATH_MAX, beside);
    }
}

/* For a job that was killed before it had made its file: finds the newest folder in `place` that is named after the
 * file. */
static void find_folder_in(const char *place, const char *file, struct part_folders *folders, struct timespec *newest)
{
    char stem[PART_FOLDER_STEM], path[PATH_MAX];
    struct stat status;
    text_copy(stem, sizeof stem, file);
    const size_t length = strlen(stem);
    DIR *entries = opendir(place);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (strncmp(name, stem, length) == 0 && strlen(name + length) == strlen(".01234567" PART_FOLDER_SUFFIX) &&
            strcmp(name + length + strlen(".01234567"), PART_FOLDER_SUFFIX) == 0 &&
            stat(part_path(path, place, name, ""), &status) == 0 &&
            (status.st_mtime != newest->tv_sec ? status.st_mtime > newest->tv_sec
                                               : status.st_mtim.tv_nsec >= newest->tv_nsec)) {
            *newest = status.st_mtim;
            folders->count = 1;
            text_copy(folders->paths[0], PATH_MAX, path);
        }
    }
    if (entries)
        closedir(entries);
}

static void find_unnamed_folder(const char *path, struct part_folders *folders)
{
    char place[PATH_MAX];
    struct timespec newest = {0};
    text_format(place, sizeof place, "%.*s.", (int)(path_last_name(path) - path), path);
    find_folder_in(place, path_last_name(path), folders, &newest);
}

static void take_any_head(const struct listed_part *listed, void *context)
{
    struct part_head *head = context;
    struct part part;
    if (!head->magic[0] && !(part_open(&part, listed, false) && part_read_head(&part, head)))
        head->magic[0] = '\0';
}

/* Joins the parts into a temporary file, which is gone once its reader is closed. NULL if no part can be read, or the
 * join fails. */
static struct result_reader *join(const struct join_request *request, char *problem, size_t size)
{
    static struct part_head head;
    static struct writer_start start;
    static struct writer_link writer;
    static struct joined_run joined;
    char folder[PATH_MAX];
    head.magic[0] = '\0';
    part_folders_list(&request->folders, take_any_head, &head);
    if (!head.magic[0])
        return NULL;
    text_format(folder, sizeof folder, "%s/pm_mpi-XXXXXX", text_is_blank(getenv("TMPDIR")) ? "/tmp" : getenv("TMPDIR"));
    if (!mkdtemp(folder)) {
        message("the job's parts can't be joined, since %s can't be made. Set TMPDIR to a folder with room.", folder);
        return NULL;
    }
    start = (struct writer_start){.attributes = head.attributes, .counters = head.counters};
    part_path(start.path, folder, "joined.h5", "");
    joined.summary.nodes = 0;
    if (writer_link_open(&writer, &start, problem, size)) {
        writer_link_join(&writer, request, &joined);
        writer_link_await_join(&writer);
        writer_link_close(&writer, joined.summary.nodes == 0);
    }
    struct result_reader *reader = joined.summary.nodes > 0 && writer_link_is_sound(&writer)
                                       ? result_reader_open(start.path, problem, size)
                                       : NULL;
    unlink(start.path);
    rmdir(folder);
    return reader;
}

static bool awaits_parts(const struct result_reader *reader)
{
    return !result_reader_attributes(reader)->complete && result_reader_attributes(reader)->parts[0];
}

struct result_reader *run_file_open(const char *path, char *problem, size_t size)
{
    static struct join_request request;
    if (result_reader_is_other_format(path))
        return old_log_open(path, problem, size);
    struct result_reader *file = result_reader_open(path, problem, size);
    if (file && !awaits_parts(file))
        return file;

    request = (struct join_request){.job = JOB_MAY_GO_ON};
    if (file)
        find_named_folders(path, result_reader_attributes(file)->parts, &request.folders);
    else if (is_folder(path))
        request.folders.count = text_copy(request.folders.paths[0], PATH_MAX, path);
    else
        find_unnamed_folder(path, &request.folders);
    result_reader_close(file);
    struct result_reader *joined = join(&request, problem, size);

    /* The job may have completed its file meanwhile, and begun to remove its parts. */
    file = result_reader_open(path, problem, size);
    const bool file_is_better =
        file && (!joined || !awaits_parts(file) ||
                 result_reader_attributes(file)->nodes > result_reader_attributes(joined)->nodes);
    result_reader_close(file_is_better ? joined : file);
    return file_is_better ? file : joined;
}

struct result_reader *run_file_open_hdf5(const char *path, char *problem, size_t size)
{
    return (result_reader_is_hdf5(path) ? run_file_open : result_reader_open)(path, problem, size);
}

struct record run_file_last_record(struct result_reader *reader)
{
    /* A killed run's /records may end in about this many rows that were never written. */
    enum { UNWRITTEN_ROWS = 8192 };
    struct record last;
    table_blank_row(&records_table, &last);
    const uint64_t rows = result_reader_count(reader, &records_table);
    for (uint64_t back = 1; back <= rows && back <= 2 * (uint64_t)UNWRITTEN_ROWS && isnan(last.time_s); back *= 2)
        if (!result_reader_read(reader, &records_table, rows - back, 1, &last))
            table_blank_row(&records_table, &last);
    return last;
}
