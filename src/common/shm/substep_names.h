/* The names that a program has given to its substeps. One thread writes them, while the node's agent may read. */
#ifndef COMMON_SHM_SUBSTEP_NAMES_H
#define COMMON_SHM_SUBSTEP_NAMES_H

#include "common/tables/schema.h"

#include <stdatomic.h>

enum { MAX_SUBSTEP_NAMES = 512 };

/* Starts as zeros. */
struct substep_names {
    _Atomic uint32_t count;
    struct substep_name_row rows[MAX_SUBSTEP_NAMES];
};

/* Names a substep, or renames it. False if there is no room for another, or if the name is NULL, blank, too long or not
 * printable ASCII. */
bool substep_names_set(struct substep_names *names, int32_t substep, const char *name);

void substep_names_copy(struct substep_names *to, const struct substep_names *from);

#endif
