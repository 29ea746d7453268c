#include "common/parts/rendezvous.h"

#include "common/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Adds a folder unless it is missing or listed already. `found` has the status of each listed folder. */
static void add_place(struct part_folders *places, struct stat *found, const char *path)
{
    struct stat *status = &found[places->count];
    if (!path || places->count == MAX_PART_FOLDERS || stat(path, status) != 0 || !S_ISDIR(status->st_mode) ||
        !realpath(path, places->paths[places->count]))
        return;
    for (const struct stat *other = found; other < status; other++)
        if (other->st_dev == status->st_dev && other->st_ino == status->st_ino)
            return;
    places->count++;
}

void rendezvous_find_places(const char *output, struct part_folders *places)
{
    static const char *const variables[] = {"OMPI_MCA_initial_wdir", "SLURM_SUBMIT_DIR", "PBS_O_WORKDIR", "LS_SUBCWD"};
    struct stat found[MAX_PART_FOLDERS + 1];
    char folder[PATH_MAX];
    const char *slash = strrchr(output, '/');
    text_format(folder, sizeof folder, "%.*s", slash ? (int)(slash + 1 - output) : 0, output);
    places->count = 0;
    add_place(places, found, folder);
    add_place(places, found, ".");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        add_place(places, found, getenv(variables[i]));
}

static const char *path_of(char *path, const char *place, uint64_t run_key)
{
    char name[32];
    text_format(name, sizeof name, "pm_mpi-%016" PRIx64, run_key);
    return part_path(path, place, name, ".job");
}

bool rendezvous_read(const char *place, uint64_t run_key, struct rendezvous *rendezvous)
{
    char path[PATH_MAX];
    /* NFS remembers that a name was missing, until the folder is opened again. */
    DIR *folder = opendir(place);
    if (folder)
        closedir(folder);
    const int fd = open(path_of(path, place, run_key), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    /* Another user's rendezvous file could redirect this user's file. */
    struct stat status, own_folder;
    const bool is_read =
        fstat(fd, &status) == 0 && read(fd, rendezvous, sizeof *rendezvous) == sizeof *rendezvous &&
        (status.st_uid == geteuid() || (stat(place, &own_folder) == 0 && own_folder.st_uid == status.st_uid));
    close(fd);
    return is_read && strncmp(rendezvous->version, PM_MPI_VERSION, sizeof rendezvous->version) == 0;
}

bool rendezvous_write(const char *place, uint64_t run_key, const struct rendezvous *rendezvous, bool replaces)
{
    char path[PATH_MAX];
    path_of(path, place, run_key);
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | (replaces ? 0 : O_EXCL), 0644);
    if (fd < 0)
        return false;
    const bool is_written = write(fd, rendezvous, sizeof *rendezvous) == sizeof *rendezvous;
    if (close(fd) == 0 && is_written)
        return true;
    unlink(path);
    return false;
}

void rendezvous_remove(const char *place, uint64_t run_key, uint64_t number)
{
    static struct rendezvous found;
    char path[PATH_MAX];
    if (rendezvous_read(place, run_key, &found) && found.number == number)
        unlink(path_of(path, place, run_key));
}

const char *rendezvous_folder(char *folder, const char *place, const struct rendezvous *rendezvous)
{
    char stem[PART_FOLDER_STEM], suffix[32];
    const char *slash = strrchr(rendezvous->settings.output, '/');
    text_copy(stem, sizeof stem, slash ? slash + 1 : rendezvous->settings.output);
    text_format(suffix, sizeof suffix, ".%08" PRIx32 PART_FOLDER_SUFFIX, (uint32_t)(rendezvous->number >> 32));
    return part_path(folder, place, stem, suffix);
}
