/* Lists of nodes: host names as Slurm writes them, "nid[001-004,007],login1", or nodes' numbers in the job, "0,3-5". */
#ifndef COMMON_SETTINGS_NODE_LIST_H
#define COMMON_SETTINGS_NODE_LIST_H

#include <stdbool.h>

/* Whether the list has a node, by its host name or its number. A name also matches a host that adds a domain to it. */
bool node_list_has(const char *list, const char *host, int number);

#endif
