#include "agent/calibration/delay_paths.h"

#include "common/base/installation.h"
#include "common/base/sysfs.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first processor's lines end at an empty one. x86 has the first of these names, POWER the second, Arm the rest. */
static void add_processor(char *kind)
{
    static const char *const names[] = {"model name", "cpu", "CPU implementer", "CPU part"};
    char line[4096];
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    while (fgets(line, sizeof line, file) && !text_is_blank(line)) {
        char *value = line;
        const char *name = text_trim(strsep(&value, ":"));
        for (size_t i = 0; value && i < COUNT_OF(names); i++)
            if (strcmp(name, names[i]) == 0)
                text_join(kind, NODE_KIND_SIZE, "; ", "%s", text_trim(value));
    }
    (void)fclose(file);
}

void delay_paths_node_kind(const char *sysfs_root, char *kind)
{
    static const char *const files[] = {"class/dmi/id/product_name", "class/dmi/id/board_name",
                                        "firmware/devicetree/base/model"};
    kind[0] = '\0';
    add_processor(kind);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char name[128];
        sysfs_text(name, sizeof name, "%s/%s", sysfs_root, files[i]);
        if (name[0])
            text_join(kind, NODE_KIND_SIZE, "; ", "%.*s", (int)strcspn(name, "\r\n"), name);
    }
}

#define FILE_NAME "pm_mpi/delays-%016" PRIx64 ".txt"

static bool path_in(const char *folder, const char *below, const char *node_kind, char *path)
{
    return folder && folder[0] == '/' &&
           text_format(path, PATH_MAX, "%s%s/" FILE_NAME, folder, below, text_hash(1, node_kind));
}

bool delay_paths_user(const char *node_kind, char *path)
{
    return path_in(getenv("XDG_CONFIG_HOME"), "", node_kind, path) ||
           path_in(getenv("HOME"), "/.config", node_kind, path);
}

bool delay_paths_site(const char *node_kind, char *path)
{
    char name[64];
    text_format(name, sizeof name, FILE_NAME, text_hash(1, node_kind));
    return installation_site_file(name, path);
}
