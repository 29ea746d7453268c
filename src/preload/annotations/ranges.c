#include "preload/annotations/ranges.h"

static _Thread_local unsigned depths[RANGE_FAMILIES] __attribute__((tls_model("initial-exec")));

static const struct region_calls *(*find_regions)(bool is_for_begin);

void ranges_connect(const struct region_calls *(*find)(bool is_for_begin))
{
    find_regions = find;
}

/* The lowest bit is always set, so that no tag is 0. An id may be a pointer, whose highest bits say nothing. */
static uint64_t tag_of(enum range_family family, bool has_id, uint64_t id_or_depth)
{
    _Static_assert(RANGE_FAMILIES <= 64, "a family fits in six bits");
    return id_or_depth << 8 | (uint64_t)family << 2 | (uint64_t)has_id << 1 | 1;
}

static void begin(struct annotation annotation, uint64_t tag)
{
    const struct region_calls *regions = find_regions ? find_regions(true) : NULL;
    annotation.tag = tag;
    if (regions && annotation.name)
        regions->begin_annotation(&annotation);
}

static void end(uint64_t tag, bool may_be_elsewhere)
{
    const struct region_calls *regions = find_regions ? find_regions(false) : NULL;
    if (regions)
        regions->end_annotation(tag, may_be_elsewhere);
}

void range_push(enum range_family family, struct annotation annotation)
{
    begin(annotation, tag_of(family, false, depths[family]++));
}

void range_pop(enum range_family family)
{
    if (depths[family] > 0)
        end(tag_of(family, false, --depths[family]), false);
}

unsigned range_depth(enum range_family family)
{
    return depths[family];
}

void range_start(enum range_family family, uint64_t id, struct annotation annotation)
{
    begin(annotation, tag_of(family, true, id));
}

void range_end(enum range_family family, uint64_t id)
{
    end(tag_of(family, true, id), true);
}
