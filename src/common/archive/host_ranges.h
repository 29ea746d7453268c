/* A run's hosts in few bytes, as Slurm writes them: "login1,nid[001-004,007]". */
#ifndef COMMON_ARCHIVE_HOST_RANGES_H
#define COMMON_ARCHIVE_HOST_RANGES_H

#include "common/tables/schema.h"

/* Writes each different host once, in order of name. Hosts are left out if they do not fit in `size` bytes, or if
 * their names are not plain. */
void host_ranges_write(const struct node_row *nodes, size_t count, char *text, size_t size);

/* Passes each host of such a text to `take`, unless that is NULL, and returns their number. Returns -1, perhaps after
 * some hosts, if the text has another form or over `most` hosts. */
int64_t host_ranges_read(const char *text, int64_t most, void (*take)(const char *host, void *context), void *context);

#endif
