#include "library/mpi/placement.h"

#include "base/text.h"
#include "settings/settings.h"

#include <sched.h>
#include <string.h>

enum { RANKS_SHOWN = 4 };

/* Reduced by "or": each rank fills in only its own list. */
struct affinity {
    cpu_set_t any;
    char lists[RANKS_SHOWN][32];
};

static void list_cpus(const cpu_set_t *set, char *list, size_t size)
{
    for (size_t first = 0, last; first < CPU_SETSIZE; first = last + 1) {
        for (last = first; CPU_ISSET(first, set) && last + 1 < CPU_SETSIZE && CPU_ISSET(last + 1, set);)
            last++;
        if (CPU_ISSET(first, set))
            text_join(list, size, ",", last > first ? "%zu-%zu" : "%zu", first, last);
    }
}

/* Beside the sysfs root first, so that a machine's files can be moved together. */
static bool read_name(char *name, size_t size, const char *path)
{
    return sysfs_text(name, size, "%s/..%s", settings_sysfs_root(), path) == 0 ||
           sysfs_text(name, size, "%s", path) == 0;
}

/* x1000c2s7b0n1 on an EX and c12-3c2s15n3 on an XC: the chassis starts at the next "c", and ends at the slot. */
static void locate(struct place *place)
{
    char *name = place->location;
    if (!read_name(name, sizeof place->location, "/etc/cray/xname") &&
        !read_name(name, sizeof place->location, "/proc/cray_xt/cname"))
        name[0] = '\0';
    const char *chassis = name[0] ? strchr(name + 1, 'c') : NULL, *slot = chassis ? strchr(chassis, 's') : NULL;
    if (slot) {
        text_format(place->cabinet, sizeof place->cabinet, "%.*s", (int)(chassis - name), name);
        text_format(place->chassis, sizeof place->chassis, "%.*s", (int)(slot - name), name);
    }
}

int placement_find(struct place *place, MPI_Comm node)
{
    struct affinity own = {0}, all = {0};
    int rank, ranks;
    PMPI_Comm_rank(node, &rank);
    PMPI_Comm_size(node, &ranks);
    if (sched_getaffinity(0, sizeof own.any, &own.any) == 0 && rank < RANKS_SHOWN)
        list_cpus(&own.any, own.lists[rank], sizeof own.lists[rank]);
    PMPI_Reduce(&own, &all, sizeof own, MPI_BYTE, MPI_BOR, 0, node);
    if (rank != 0)
        return 0;
    for (int i = 0; i < ranks && i <= RANKS_SHOWN; i++)
        text_join(place->affinity, sizeof place->affinity, "/", "%s", i < RANKS_SHOWN ? all.lists[i] : "...");
    locate(place);
    return CPU_COUNT(&all.any);
}
