#include "cli/shared/output.h"

#include "cli/shared/command.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/store/result_reader.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRESS_PERIOD (250 * MILLISECOND)

/* The temporary files being written, for the signal handler. They nest: a document saves its figures as it goes. */
static char scratch_paths[4][PATH_MAX];
static volatile sig_atomic_t depth;

void output_remove_unfinished(void)
{
    for (int i = 0; i < depth; i++)
        unlink(scratch_paths[i]);
}

static void remove_and_die(int number)
{
    output_remove_unfinished();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static int write_and_close(FILE *out, const char *path, int (*write)(FILE *, const void *), const void *context)
{
    if (!out)
        return failure("cannot write %s: %s", path, strerror(errno));
    const int status = write(out, context);
    const bool is_written = !ferror(out);
    if ((fclose(out) != 0 || !is_written) && status == EXIT_SUCCESS)
        return failure("cannot write %s: %s", path, strerror(errno));
    return status;
}

/* Opening it again would empty a file to which the shell appends. */
static bool is_standard_output(const struct stat *file)
{
    struct stat out;
    return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file->st_dev && out.st_ino == file->st_ino;
}

int output_write(const char *path, int (*write)(FILE *out, const void *context), const void *context)
{
    struct stat file;
    if (strcmp(path, "-") == 0)
        return write(stdout, context);
    if (stat(path, &file) == 0 && is_standard_output(&file))
        return write(stdout, context);
    if (result_reader_is_hdf5(path))
        return failure("%s is an HDF5 file, and is not overwritten. Name a file to write", path);
    /* A rename would replace a link or a device, and would part a file from its other names. */
    if (lstat(path, &file) == 0 && (!S_ISREG(file.st_mode) || file.st_nlink > 1))
        return write_and_close(fopen(path, "w"), path, write, context);
    char *scratch = scratch_paths[depth];
    text_format(scratch, PATH_MAX, "%s.part%d", path, (int)getpid());
    depth++;
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGINT, remove_and_die);
    (void)signal(SIGTERM, remove_and_die);
    int status = write_and_close(fopen(scratch, "wxe"), path, write, context);
    if (status == EXIT_SUCCESS && rename(scratch, path) != 0)
        status = failure("cannot write %s: %s", path, strerror(errno));
    if (status != EXIT_SUCCESS)
        unlink(scratch);
    depth--;
    return status;
}

int output_make_folder(const char *path)
{
    char parent[PATH_MAX];
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
        if (text_format(parent, sizeof parent, "%.*s", (int)(slash - path), path))
            mkdir(parent, 0777);
    return mkdir(path, 0777) == 0 || errno == EEXIST ? EXIT_SUCCESS
                                                     : failure("cannot make %s: %s", path, strerror(errno));
}

void progress_update(const char *task, double share)
{
    static int64_t next;
    static bool is_shown;
    const int64_t now = clock_now();
    if (share >= 1 && is_shown)
        (void)fputs("\r\033[K", stderr);
    if (share >= 1 || next == 0) {
        is_shown = false;
        next = share >= 1 ? 0 : now + PROGRESS_PERIOD;
    } else if (now >= next) {
        next = now + PROGRESS_PERIOD;
        is_shown = isatty(STDERR_FILENO) && fprintf(stderr, "\r%s: %.0f%%\033[K", task, 100 * share) > 0;
    }
}
