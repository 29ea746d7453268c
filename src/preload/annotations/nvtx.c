/* The numbers and layouts here are NVTX's interface for tools, which its nvtxTypes.h keeps stable. */
#include "preload/annotations/nvtx.h"

#include "preload/annotations/nvtx_names.h"
#include "preload/annotations/ranges.h"

enum { CALLBACKS_TABLE = 1, CORE_MODULE = 1, DOMAINS_MODULE = 5 };
enum { MESSAGE_ASCII = 1, MESSAGE_WIDE = 2, MESSAGE_REGISTERED = 3 };

struct attributes {
    uint16_t version, size;
    uint32_t category, colour_type, colour, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

typedef void (*any_function)(void);
typedef const void *table_getter(uint32_t table);

struct callbacks_table {
    size_t size;
    int (*get_slots)(int module, any_function ***slots, unsigned *count);
};

/* Each program or library that uses NVTX has slots of its own, and the user's tool fills them all alike. */
static struct {
    int (*initialise)(table_getter *get_table);
    uint64_t (*start_with_attributes)(const struct attributes *attributes);
    uint64_t (*start_with_text)(const char *text);
    uint64_t (*start_with_wide_text)(const wchar_t *text);
    void (*end)(uint64_t id);
    int (*push_with_attributes)(const struct attributes *attributes);
    int (*push_with_text)(const char *text);
    int (*push_with_wide_text)(const wchar_t *text);
    int (*pop)(void);
    uint64_t (*start_in_domain)(uintptr_t domain, const struct attributes *attributes);
    void (*end_in_domain)(uintptr_t domain, uint64_t id);
    int (*push_in_domain)(uintptr_t domain, const struct attributes *attributes);
    int (*pop_in_domain)(uintptr_t domain);
    uintptr_t (*register_text)(uintptr_t domain, const char *text);
    uintptr_t (*register_wide_text)(uintptr_t domain, const wchar_t *text);
    uintptr_t (*create_domain)(const char *text);
    uintptr_t (*create_wide_domain)(const wchar_t *text);
} user;

/* The result of the user's function if there is one, and otherwise our own. */
#define USERS_OR(own, function, ...) (user.function ? user.function(__VA_ARGS__) : (own))

static _Atomic uint64_t last_id;

/* NULL for a string whose text was not kept. `room` holds the name if it has to be converted. */
static const char *name_in(const struct attributes *attributes, struct nvtx_name *room)
{
    const int32_t type = attributes && attributes->size >= sizeof *attributes ? attributes->message_type : 0;
    if (type == MESSAGE_WIDE) {
        *room = nvtx_name_of(NULL, attributes->message);
        return room->text;
    }
    if (type == MESSAGE_REGISTERED)
        return nvtx_names_find((uintptr_t)attributes->message);
    return type == MESSAGE_ASCII && attributes->message ? attributes->message : "";
}

/* False for a domain that there was no room for. */
static bool find_family(uintptr_t domain, enum range_family *family)
{
    *family = RANGES_NVTX + nvtx_domain_number(domain);
    return *family < RANGE_FAMILIES;
}

static int depth_in(uintptr_t domain)
{
    enum range_family family;
    return find_family(domain, &family) ? (int)range_depth(family) : 0;
}

/* Both return `result`. */
static int pushed(uintptr_t domain, const char *name, int result)
{
    enum range_family family;
    if (find_family(domain, &family))
        range_push(family, (struct annotation){.name = name, .variant = VARIANT_NVTX});
    return result;
}

static uint64_t started(uintptr_t domain, const char *name, uint64_t result)
{
    enum range_family family;
    if (find_family(domain, &family))
        range_start(family, result, (struct annotation){.name = name, .variant = VARIANT_NVTX});
    return result;
}

/* Returns the depth of the range that it ends, or -1 if there was none. */
static int pop_range(uintptr_t domain)
{
    enum range_family family;
    const int depth = depth_in(domain);
    if (find_family(domain, &family))
        range_pop(family);
    return depth - 1;
}

static void end_range(uintptr_t domain, uint64_t id)
{
    enum range_family family;
    if (find_family(domain, &family))
        range_end(family, id);
}

static uint64_t start_with_attributes(const struct attributes *attributes)
{
    struct nvtx_name room;
    return started(0, name_in(attributes, &room), USERS_OR(++last_id, start_with_attributes, attributes));
}

static uint64_t start_with_text(const char *text)
{
    return started(0, text, USERS_OR(++last_id, start_with_text, text));
}

static uint64_t start_with_wide_text(const wchar_t *text)
{
    return started(0, nvtx_name_of(NULL, text).text, USERS_OR(++last_id, start_with_wide_text, text));
}

static uint64_t start_in_domain(uintptr_t domain, const struct attributes *attributes)
{
    struct nvtx_name room;
    return started(domain, name_in(attributes, &room), USERS_OR(++last_id, start_in_domain, domain, attributes));
}

static void end(uint64_t id)
{
    end_range(0, id);
    if (user.end)
        user.end(id);
}

static void end_in_domain(uintptr_t domain, uint64_t id)
{
    end_range(domain, id);
    if (user.end_in_domain)
        user.end_in_domain(domain, id);
}

static int push_with_attributes(const struct attributes *attributes)
{
    struct nvtx_name room;
    return pushed(0, name_in(attributes, &room), USERS_OR(depth_in(0), push_with_attributes, attributes));
}

static int push_with_text(const char *text)
{
    return pushed(0, text, USERS_OR(depth_in(0), push_with_text, text));
}

static int push_with_wide_text(const wchar_t *text)
{
    return pushed(0, nvtx_name_of(NULL, text).text, USERS_OR(depth_in(0), push_with_wide_text, text));
}

static int push_in_domain(uintptr_t domain, const struct attributes *attributes)
{
    struct nvtx_name room;
    return pushed(domain, name_in(attributes, &room), USERS_OR(depth_in(domain), push_in_domain, domain, attributes));
}

static int pop(void)
{
    const int depth = pop_range(0);
    return user.pop ? user.pop() : depth;
}

static int pop_in_domain(uintptr_t domain)
{
    const int depth = pop_range(domain);
    return USERS_OR(depth, pop_in_domain, domain);
}

/* One text always gives one handle, since a program may create a domain again to find it. */
static uintptr_t handle_of(const struct nvtx_name *name)
{
    return (uintptr_t)text_hash(1, name->text) | 1;
}

static uintptr_t registered(const struct nvtx_name *name, uintptr_t handle)
{
    nvtx_names_register(handle, name);
    return handle;
}

static uintptr_t register_text(uintptr_t domain, const char *text)
{
    const struct nvtx_name name = nvtx_name_of(text, NULL);
    return registered(&name, USERS_OR(handle_of(&name), register_text, domain, text));
}

static uintptr_t register_wide_text(uintptr_t domain, const wchar_t *text)
{
    const struct nvtx_name name = nvtx_name_of(NULL, text);
    return registered(&name, USERS_OR(handle_of(&name), register_wide_text, domain, text));
}

static uintptr_t create_domain(const char *text)
{
    const struct nvtx_name name = nvtx_name_of(text, NULL);
    return USERS_OR(handle_of(&name), create_domain, text);
}

static uintptr_t create_wide_domain(const wchar_t *text)
{
    const struct nvtx_name name = nvtx_name_of(NULL, text);
    return USERS_OR(handle_of(&name), create_wide_domain, text);
}

#define HOOK(module, slot, name)                                                                                       \
    {                                                                                                                  \
        module, slot, (any_function)(name), &user.name                                                                 \
    }

static const struct hook {
    int module;
    unsigned slot;
    any_function own;
    void *users;
} hooks[] = {HOOK(CORE_MODULE, 4, start_with_attributes), HOOK(CORE_MODULE, 5, start_with_text),
             HOOK(CORE_MODULE, 6, start_with_wide_text),  HOOK(CORE_MODULE, 7, end),
             HOOK(CORE_MODULE, 8, push_with_attributes),  HOOK(CORE_MODULE, 9, push_with_text),
             HOOK(CORE_MODULE, 10, push_with_wide_text),  HOOK(CORE_MODULE, 11, pop),
             HOOK(DOMAINS_MODULE, 2, start_in_domain),    HOOK(DOMAINS_MODULE, 3, end_in_domain),
             HOOK(DOMAINS_MODULE, 4, push_in_domain),     HOOK(DOMAINS_MODULE, 5, pop_in_domain),
             HOOK(DOMAINS_MODULE, 10, register_text),     HOOK(DOMAINS_MODULE, 11, register_wide_text),
             HOOK(DOMAINS_MODULE, 12, create_domain),     HOOK(DOMAINS_MODULE, 13, create_wide_domain)};

/* NULL if this NVTX has no such slot. */
static any_function *slot_of(table_getter *get_table, const struct hook *hook)
{
    const struct callbacks_table *table = get_table(CALLBACKS_TABLE);
    any_function **slots;
    unsigned count;
    return table && table->get_slots(hook->module, &slots, &count) && hook->slot < count ? slots[hook->slot] : NULL;
}

/* Returns 0 if the user's tool fails, so that NVTX unloads that tool and turns itself off, as it would without us. */
static int initialise(table_getter *get_table)
{
    any_function *slots[COUNT_OF(hooks)], before[COUNT_OF(hooks)];
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        slots[i] = slot_of(get_table, &hooks[i]);
        before[i] = slots[i] ? *slots[i] : NULL;
    }
    if (user.initialise && !user.initialise(get_table))
        return 0;
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        if (slots[i] && *slots[i] != before[i])
            memcpy(hooks[i].users, slots[i], sizeof *slots[i]);
        if (slots[i])
            *slots[i] = hooks[i].own;
    }
    return 1;
}

void *nvtx_stand_in_for(void *users)
{
    static int (*const own)(table_getter *) = initialise;
    memcpy(&user.initialise, &users, sizeof users);
    return *(void *const *)&own;
}
