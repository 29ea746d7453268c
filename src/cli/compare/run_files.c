#include "cli/compare/run_files.h"

#include "cli/shared/command.h"
#include "cli/shared/folder_walk.h"
#include "cli/shared/output.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct found_file {
    char *path;
    struct timespec modified;
};

/* False if the file has been added before. A missing file is added, since its job may have left parts. */
static bool add_file(struct run_files *files, const char *path)
{
    struct stat status = {0};
    const bool exists = stat(path, &status) == 0;
    const size_t known = files->identities.count;
    if (name_set_add(&files->identities, exists ? file_identity(&status).text : path) < known)
        return false;
    if (files->count++ == MAX_RUN_FILES)
        exit(failure("there are over %d files, up to %s. Give fewer", MAX_RUN_FILES, path));
    if (!buffer_append(&files->found, &(struct found_file){duplicate(path), status.st_mtim}, sizeof(struct found_file)))
        exit(failure("out of memory"));
    return true;
}

static void add_if_run(const char *path, void *files)
{
    if (may_be_run(path))
        add_file(files, path);
}

static int by_age(const void *a, const void *b)
{
    const struct found_file *first = a, *second = b;
    if (first->modified.tv_sec != second->modified.tv_sec)
        return first->modified.tv_sec < second->modified.tv_sec ? -1 : 1;
    if (first->modified.tv_nsec != second->modified.tv_nsec)
        return first->modified.tv_nsec < second->modified.tv_nsec ? -1 : 1;
    return strverscmp(first->path, second->path);
}

void run_files_add_folder(struct run_files *files, const char *folder)
{
    const size_t before = files->count;
    folder_walk(folder, true, add_if_run, files);
    if (files->count > before)
        qsort((struct found_file *)files->found.bytes + before, files->count - before, sizeof(struct found_file),
              by_age);
}

void run_files_add(struct run_files *files, const char *path)
{
    struct stat status;
    const size_t before = files->count;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        run_files_add_folder(files, path);
    /* The folder of a killed job's parts has no run under it, and stands for that job. */
    if (files->count == before && !add_file(files, path))
        warning("%s is named twice, and is used once", path);
}

struct compared_run *run_files_load(struct run_files *files, bool is_brief, size_t *count, size_t *unread)
{
    struct compared_run *runs = allocate(files->count, sizeof *runs);
    *count = 0;
    for (size_t i = 0; i < files->count; i++) {
        char problem[256], *path = ((struct found_file *)files->found.bytes)[i].path;
        if ((is_brief ? compared_run_load_brief : compared_run_load)(&runs[*count], path, problem, sizeof problem))
            ++*count;
        else
            warning("cannot read %s: %s", path, problem);
        free(path);
        progress_update("reading runs", (double)(i + 1) / (double)files->count);
    }
    *unread += files->count - *count;
    files->count = files->found.size = 0;
    return runs;
}

void run_files_free_runs(struct compared_run *runs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        compared_run_free(&runs[i]);
    free(runs);
}

void run_files_free(struct run_files *files)
{
    buffer_free(&files->found);
    name_set_free(&files->identities);
}
