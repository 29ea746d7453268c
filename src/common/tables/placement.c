#include "common/tables/placement.h"

#include "common/base/sysfs.h"
#include "common/base/text.h"
#include "common/settings/settings.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

static void list_cpus(const cpu_set_t *set, char *list, size_t size)
{
    for (size_t first = 0, last; first < CPU_SETSIZE; first = last + 1) {
        for (last = first; CPU_ISSET(first, set) && last + 1 < CPU_SETSIZE && CPU_ISSET(last + 1, set);)
            last++;
        if (CPU_ISSET(first, set))
            text_join(list, size, ",", last > first ? "%zu-%zu" : "%zu", first, last);
    }
}

/* Looks beside the sysfs root first, so that a copy of a machine's files can include this file. */
static bool read_name(char *name, size_t size, const char *path)
{
    return sysfs_text(name, size, "%s/..%s", settings_sysfs_root(), path) == 0 ||
           sysfs_text(name, size, "%s", path) == 0;
}

/* A Cray's node is named like x1000c2s7b0n1 on an EX, and c12-3c2s15n3 on an XC. The cabinet's name ends at the first
 * "c" after the first letter, and the chassis's name at the "s" of the slot. */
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

int64_t placement_machine_id(void)
{
    char boot_id[40];
    struct stat root;
    struct statfs file_system;
    if (sysfs_text(boot_id, sizeof boot_id, "/proc/sys/kernel/random/boot_id") != 0 ||
        lstat(settings_sysfs_root(), &root) != 0 || statfs(settings_sysfs_root(), &file_system) != 0)
        return 0;
    /* Each container has its own mount of the one sysfs. Any other folder stands for a machine of its own. */
    const uint64_t folder = file_system.f_type == SYSFS_MAGIC ? 0 : text_hash(root.st_dev, "/") ^ root.st_ino;
    /* The number must survive being read as a double, as in JSON. */
    return (int64_t)(text_hash(folder, boot_id) >> 12) + 1;
}

void affinity_add(struct affinity *affinity, const cpu_set_t *cpus, int node_rank)
{
    CPU_OR(&affinity->any, &affinity->any, cpus);
    if (node_rank < RANKS_SHOWN)
        list_cpus(cpus, affinity->lists[node_rank], sizeof affinity->lists[node_rank]);
}

struct affinity affinity_of_rank(int node_rank)
{
    struct affinity own = {0};
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        affinity_add(&own, &cpus, node_rank);
    return own;
}

struct node_row placement_describe_node(const struct affinity *affinity, int rank, int node_ranks)
{
    struct node_row node;
    char host[256] = "";
    table_blank_row(&nodes_table, &node);
    gethostname(host, sizeof host - 1);
    text_copy(node.host, sizeof node.host, host);
    node.rank = rank;
    node.ranks = node_ranks;
    node.cpus = (int32_t)sysconf(_SC_NPROCESSORS_ONLN);
    node.cpus_allowed = CPU_COUNT(&affinity->any);
    for (int i = 0; i < node_ranks && i <= RANKS_SHOWN; i++)
        text_join(node.place.affinity, sizeof node.place.affinity, "/", "%s",
                  i < RANKS_SHOWN ? affinity->lists[i] : "...");
    locate(&node.place);
    node.machine_id = placement_machine_id();
    node.own_gpus = -1;
    return node;
}
