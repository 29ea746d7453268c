#include "common/parts/part_folder.h"

#include "common/base/sysfs.h"
#include "common/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#define LOCK_NAME "lock"

void part_name(char *name, int covered_ranks)
{
    char host[256] = "", boot_id[40] = "";
    gethostname(host, sizeof host - 1);
    /* The boot id tells apart machines that have the same host name. */
    sysfs_text(boot_id, sizeof boot_id, "/proc/sys/kernel/random/boot_id");
    const uint64_t key = text_hash(text_hash(covered_ranks > 0 ? 1 : (uint64_t)clock_now(), host), boot_id);
    text_format(name, PART_NAME_SIZE, "%.*s-%08" PRIx32 "+%d", (int)min_size(strcspn(host, "/"), 64), host,
                (uint32_t)(key >> 32), covered_ranks);
}

const char *part_path(char *path, const char *folder, const char *name, const char *suffix)
{
    if (!text_format(path, PATH_MAX, "%s/%s%s", folder, name, suffix))
        path[0] = '\0';
    return path;
}

/* Fills in `part` from a file's name. Returns false unless the file is a part's main file. */
static bool read_entry(const char *file, struct listed_part *part)
{
    const char *suffix = strrchr(file, '.'), *count = strrchr(file, '+');
    if (!suffix || !count)
        return false;
    part->is_done = strcmp(suffix, PART_DONE) == 0;
    part->covered_ranks = (int)clamp_i64(strtol(count + 1, NULL, 10), 0, 1 << 20);
    return (part->is_done || strcmp(suffix, PART_LIVE) == 0) &&
           text_format(part->name, sizeof part->name, "%.*s", (int)(suffix - file), file);
}

void part_folders_list(const struct part_folders *folders, void (*take)(const struct listed_part *part, void *context),
                       void *context)
{
    for (size_t i = 0; i < folders->count; i++) {
        struct listed_part part = {.folder = folders->paths[i]};
        DIR *folder = opendir(part.folder);
        for (const struct dirent *entry; folder && (entry = readdir(folder));)
            if (read_entry(entry->d_name, &part))
                take(&part, context);
        if (folder)
            closedir(folder);
    }
}

bool part_folder_is_local(const char *folder)
{
    static const uint32_t local_kinds[] = {TMPFS_MAGIC,     RAMFS_MAGIC,       EXT4_SUPER_MAGIC,
                                           XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC};
    struct statfs status;
    const bool is_known = statfs(folder, &status) == 0;
    for (size_t i = 0; is_known && i < COUNT_OF(local_kinds); i++)
        if ((uint32_t)status.f_type == local_kinds[i])
            return true;
    return false;
}

bool part_folder_lock(const char *folder)
{
    char path[PATH_MAX];
    const int fd = open(part_path(path, folder, LOCK_NAME, ""), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

void part_folder_unlock(const char *folder)
{
    char path[PATH_MAX];
    unlink(part_path(path, folder, LOCK_NAME, ""));
}

void part_folder_remove(const char *folder, void (*note_progress)(void))
{
    /* The lock goes last, so that no node takes the half-emptied folder for a run to write. A node that has only just
     * tried for the lock, or NFS's placeholder for an open file, can keep the folder for a moment. */
    for (int attempt = 0; attempt < 10; attempt++, clock_nap(20 * MILLISECOND)) {
        DIR *files = opendir(folder);
        if (!files)
            return;
        for (const struct dirent *entry; (entry = readdir(files)); note_progress())
            if (strchr(entry->d_name, '+'))
                unlinkat(dirfd(files), entry->d_name, 0);
        closedir(files);
        part_folder_unlock(folder);
        if (rmdir(folder) == 0)
            return;
    }
}

void part_folders_to_text(const struct part_folders *folders, char *text, size_t size)
{
    text[0] = '\0';
    for (size_t i = 0; i < folders->count; i++)
        text_join(text, size, "\n", "%s", folders->paths[i]);
}

void part_folders_from_text(struct part_folders *folders, const char *text)
{
    for (folders->count = 0; *text && folders->count < MAX_PART_FOLDERS; text += *text == '\n') {
        const int length = (int)strcspn(text, "\n");
        text_format(folders->paths[folders->count++], PATH_MAX, "%.*s", length, text);
        text += length;
    }
}
