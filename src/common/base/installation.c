#include "config.h"

#include "common/base/installation.h"

#include "common/base/code.h"
#include "common/base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The path of the shared library that holds this code. Empty if the code is in the program itself. */
static char library_file[PATH_MAX];

/* This runs at load time, because the loader's name for the library may be relative to a folder that the program later
 * leaves. A site may preload the library into every process, so this does not touch the disk. */
__attribute__((constructor)) static void note_library_file(void)
{
    const char *file = code_range_of((uintptr_t)note_library_file).file;
    if (!library_file[0] && file && *file && (*file == '/' || getcwd(library_file, sizeof library_file)))
        text_join(library_file, sizeof library_file, "/", "%s", file);
}

/* Writes FOLDER/BELOW/PROGRAM to `path`, using `length` bytes of `folder`, and returns whether that is executable. The
 * other tests leave their result in `path` too. */
static bool is_in(const char *folder, size_t length, const char *below, const char *program, char *path)
{
    return length > 0 && text_format(path, PATH_MAX, "%.*s/%s/%s", (int)length, folder, below, program) &&
           access(path, X_OK) == 0;
}

/* A folder named .libs holds a library that is still in its build tree. */
static bool is_below_lib(const char *folder, const char *program, char *path)
{
    return is_in(folder, strlen(folder), HELPER_FOLDER, program, path) ||
           (strstr(folder, "/.libs") && is_in(folder, strlen(folder), "..", program, path));
}

static bool is_beside_bin(const char *folder, size_t length, const char *program, char *path)
{
    return is_in(folder, length, "../lib/" HELPER_FOLDER, program, path) ||
           is_in(folder, length, "../lib64/" HELPER_FOLDER, program, path);
}

static bool is_beside_program(const char *program, char *path)
{
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return false;
    const bool is_helper = strcmp(strrchr(own, '/') + 1, AGENT_PROGRAM) == 0;
    *strrchr(own, '/') = '\0';
    if (is_helper)
        return is_in(own, strlen(own), ".", program, path);
    return is_beside_bin(own, strlen(own), program, path) || is_below_lib(own, program, path);
}

/* pkg-config gives a statically linked program the library's folder as its run path too. */
static bool is_on_loaders_path(const char *program, char *path)
{
    void *self = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size, *folders = self && dlinfo(self, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    bool is_found = false;
    if (folders) {
        *folders = size;
        const unsigned count = dlinfo(self, RTLD_DI_SERINFO, folders) == 0 ? folders->dls_cnt : 0;
        for (const Dl_serpath *folder = folders->dls_serpath; !is_found && folder < folders->dls_serpath + count;
             folder++)
            is_found = is_below_lib(folder->dls_name, program, path);
    }
    free(folders);
    if (self)
        dlclose(self);
    return is_found;
}

static bool is_beside_command(const char *program, char *path)
{
    const char *folder = getenv("PATH");
    for (size_t length; folder && *folder; folder += length + (folder[length] == ':'))
        if (is_beside_bin(folder, length = strcspn(folder, ":"), program, path))
            return true;
    return false;
}

void installation_find_helper(const char *program, char *path)
{
    char library_folder[PATH_MAX];
    /* Another constructor may get here first. */
    note_library_file();
    const bool is_shared = library_file[0] && realpath(library_file, library_folder);
    if (is_shared)
        *strrchr(library_folder, '/') = '\0';
    if (is_shared ? is_below_lib(library_folder, program, path)
                  : is_beside_program(program, path) || is_on_loaders_path(program, path))
        return;
    /* A library that was copied alone, as by sbcast, can still use the helpers of its installation. */
    if (!is_below_lib(LIBDIR, program, path) && !is_beside_command(program, path))
        text_format(path, PATH_MAX, "%s/" HELPER_FOLDER "/%s", is_shared ? library_folder : LIBDIR, program);
}

/* The length of the longest folder that holds both paths. */
static size_t common_folder(const char *first, const char *second)
{
    size_t length = 0;
    for (size_t i = 0; first[i] && first[i] == second[i]; i++)
        length = first[i] == '/' ? i : length;
    return length;
}

/* An installation that was moved has taken its etc folder along, so that is found from the agent's path. */
bool installation_site_file(const char *name, char *path)
{
    static const char built[] = LIBDIR "/" HELPER_FOLDER "/" AGENT_PROGRAM, etc[] = SYSCONFDIR;
    char agent[PATH_MAX];
    const size_t prefix = common_folder(built, etc), tail = strlen(built + prefix);
    installation_find_helper(AGENT_PROGRAM, path);
    if (prefix == 0 || !realpath(path, agent) || strlen(agent) < tail ||
        strcmp(agent + strlen(agent) - tail, built + prefix) != 0)
        return text_format(path, PATH_MAX, "%s/%s", etc, name);
    return text_format(path, PATH_MAX, "%.*s%s/%s", (int)(strlen(agent) - tail), agent, etc + prefix, name);
}
