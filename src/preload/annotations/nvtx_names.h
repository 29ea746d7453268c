/* What NVTX's handles stand for. They may come from the user's tool, so they are only compared. Any thread may call
 * these. */
#ifndef PRELOAD_ANNOTATIONS_NVTX_NAMES_H
#define PRELOAD_ANNOTATIONS_NVTX_NAMES_H

#include "common/base/domains.h"

#include <stdint.h>
#include <wchar.h>

/* Room for a name, and for enough more to tell long names apart. */
struct nvtx_name {
    char text[2 * REGION_NAME_SIZE];
};

/* Copies whichever of the two is not NULL. A wide character that is not ASCII becomes '?'. */
struct nvtx_name nvtx_name_of(const char *text, const wchar_t *wide);

/* Keeps the text of a registered string, unless 2048 are kept already. */
void nvtx_names_register(uintptr_t handle, const struct nvtx_name *name);

/* NULL if the handle's text was not kept. */
const char *nvtx_names_find(uintptr_t handle);

/* A domain's number: 0 for the default domain, whose handle is 0, and NVTX_DOMAINS if there is no room for another. */
unsigned nvtx_domain_number(uintptr_t handle);

#endif
