/* Where measured delays are stored. Each kind of node has a file of its own, so that writers need no lock. */
#ifndef AGENT_CALIBRATION_DELAY_PATHS_H
#define AGENT_CALIBRATION_DELAY_PATHS_H

#include <stdbool.h>

enum { NODE_KIND_SIZE = 512 };

/* Describes this node's processor, product and board in one line, which is the same for every user and every
 * setting. `kind` has NODE_KIND_SIZE bytes. */
void delay_paths_node_kind(const char *sysfs_root, char *kind);

/* The user's and the site's file for a kind of node. The file need not exist. `path` has PATH_MAX bytes. False if
 * there is no such place, as for a user without a home folder. */
bool delay_paths_user(const char *node_kind, char *path);
bool delay_paths_site(const char *node_kind, char *path);

#endif
