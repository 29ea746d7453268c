#include "common/base/executable.h"

#include "common/base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool executable_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool executable_find(const char *name, char *path)
{
    if (strchr(name, '/'))
        return text_copy(path, PATH_MAX, name) && executable_exists(path);
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        const int length = (int)strcspn(folder, ":");
        if (text_format(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name) && executable_exists(path))
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}
