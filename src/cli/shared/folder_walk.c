#include "cli/shared/folder_walk.h"

#include "analysis/name_set.h"
#include "cli/shared/command.h"
#include "common/base/text.h"
#include "common/store/result_reader.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct walk {
    struct name_set identities, folders; /* the folders found so far: by device and inode, and by path */
    bool warns;
    void (*visit)(const char *path, void *context);
    void *context;
};

struct file_identity file_identity(const struct stat *status)
{
    struct file_identity identity;
    text_format(identity.text, sizeof identity.text, "%llx:%llx", (unsigned long long)status->st_dev,
                (unsigned long long)status->st_ino);
    return identity;
}

static bool take_path(struct walk *walk, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (S_ISREG(status.st_mode))
        walk->visit(path, walk->context);
    const size_t known = walk->identities.count;
    if (S_ISDIR(status.st_mode) && name_set_add(&walk->identities, file_identity(&status).text) >= known &&
        name_set_add(&walk->folders, path) == NO_NAME)
        exit(failure("out of memory"));
    return true;
}

/* Uses readdir, since fts would hold all of a folder's million names in memory. */
static bool list_folder(struct walk *walk, const char *folder)
{
    char path[PATH_MAX];
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        text_format(path, sizeof path, "%s%s%s", folder, *path_last_name(folder) ? "/" : "", entry->d_name);
        if (entry->d_type == DT_REG)
            walk->visit(path, walk->context);
        else if (!take_path(walk, path) && walk->warns)
            warning("cannot read %s: %s", path, strerror(errno));
    }
    return entries && closedir(entries) == 0;
}

bool folder_walk(const char *folder, bool warns, void (*visit)(const char *path, void *context), void *context)
{
    struct walk walk = {.warns = warns, .visit = visit, .context = context};
    bool is_readable = take_path(&walk, folder);
    for (uint32_t i = 0; is_readable && i < walk.folders.count; i++) {
        char path[PATH_MAX];
        text_copy(path, sizeof path, name_set_text(&walk.folders, i));
        const bool is_listed = list_folder(&walk, path);
        is_readable = is_listed || i > 0;
        if (!is_listed && is_readable && warns)
            warning("cannot read %s: %s", path, strerror(errno));
    }
    if (!is_readable)
        warning("cannot read %s: %s", folder, strerror(errno));
    name_set_free(&walk.identities);
    name_set_free(&walk.folders);
    return is_readable;
}

bool may_be_run(const char *path)
{
    const char *extension = strrchr(path_last_name(path), '.');
    return (extension && (!strcasecmp(extension, ".h5") || !strcasecmp(extension, ".hdf5"))) ||
           result_reader_is_hdf5(path);
}
