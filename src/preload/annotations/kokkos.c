#include "preload/annotations/kokkos.h"

#include "preload/annotations/ranges.h"

/* The highest byte of a device's number is its kind. */
enum { KIND_SHIFT = 24, CUDA = 2, HIP = 3, OPENMP_TARGET = 4, SYCL = 7, OPENACC = 8 };

typedef void begin_hook(const char *name, uint32_t device, uint64_t *id);
typedef void end_hook(uint64_t id);

/* Set while Kokkos starts, before it calls any of them. */
static struct {
    begin_hook *begin_parallel_for, *begin_parallel_reduce, *begin_parallel_scan, *begin_fence;
    end_hook *end_parallel_for, *end_parallel_reduce, *end_parallel_scan, *end_fence;
    void (*push_profile_region)(const char *name);
    void (*pop_profile_region)(void);
    void (*request_tool_settings)(uint32_t count, bool *wants_fences); /* the bool begins a struct */
    bool has_sections;
} user;

/* Whether Kokkos waits for the GPU before each hook. A Kokkos that does not ask always does. */
static bool is_fenced = true;

static bool is_gpu(uint32_t device)
{
    const uint32_t kind = device >> KIND_SHIFT;
    return kind == CUDA || kind == HIP || kind == OPENMP_TARGET || kind == SYCL || kind == OPENACC;
}

static void begin_kernel(begin_hook *users, const char *name, uint32_t device, uint64_t *id)
{
    if (users)
        users(name, device, id);
    const char *variant = is_gpu(device) && !is_fenced ? VARIANT_KOKKOS_LAUNCH : VARIANT_KOKKOS;
    range_push(RANGES_KOKKOS_KERNELS, (struct annotation){.name = name, .variant = variant});
}

static void end_kernel(end_hook *users, uint64_t id)
{
    range_pop(RANGES_KOKKOS_KERNELS);
    if (users)
        users(id);
}

#define KERNEL_HOOKS(kind)                                                                                             \
    static void begin_parallel_##kind(const char *name, uint32_t device, uint64_t *id)                                 \
    {                                                                                                                  \
        begin_kernel(user.begin_parallel_##kind, name, device, id);                                                    \
    }                                                                                                                  \
    static void end_parallel_##kind(uint64_t id)                                                                       \
    {                                                                                                                  \
        end_kernel(user.end_parallel_##kind, id);                                                                      \
    }

// clang-format off
KERNEL_HOOKS(for)
KERNEL_HOOKS(reduce)
KERNEL_HOOKS(scan)
// clang-format on

/* A GPU's fence is where the host waits for the kernels that it launched. A fence on the CPU takes no time. */
static void begin_fence(const char *name, uint32_t device, uint64_t *id)
{
    if (user.begin_fence)
        user.begin_fence(name, device, id);
    const bool is_region = is_gpu(device) && !is_fenced;
    range_push(RANGES_KOKKOS_KERNELS, (struct annotation){.name = is_region ? name : NULL, .variant = VARIANT_KOKKOS});
}

static void end_fence(uint64_t id)
{
    end_kernel(user.end_fence, id);
}

static void push_profile_region(const char *name)
{
    if (user.push_profile_region)
        user.push_profile_region(name);
    range_push(RANGES_KOKKOS_REGIONS, (struct annotation){.name = name, .variant = VARIANT_KOKKOS});
}

static void pop_profile_region(void)
{
    range_pop(RANGES_KOKKOS_REGIONS);
    if (user.pop_profile_region)
        user.pop_profile_region();
}

/* Fences slow a GPU's run down, so there are only those that the user's tool would have had without us. */
static void request_tool_settings(uint32_t count, bool *wants_fences)
{
    if (user.request_tool_settings)
        user.request_tool_settings(count, wants_fences);
    *wants_fences &= user.begin_parallel_for || user.begin_parallel_reduce || user.begin_parallel_scan ||
                     user.push_profile_region || user.has_sections;
    is_fenced = *wants_fences;
}

#define HOOK(name)                                                                                                     \
    {                                                                                                                  \
#name, (void (*)(void))(name), &user.name                                                                      \
    }

void *kokkos_stand_in_for(const char *hook, void *users)
{
    user.has_sections |= users && strcmp(hook, "start_profile_section") == 0;
    static const struct {
        const char *name;
        void (*own)(void);
        void *users;
    } hooks[] = {
        HOOK(begin_parallel_for),  HOOK(end_parallel_for),   HOOK(begin_parallel_reduce), HOOK(end_parallel_reduce),
        HOOK(begin_parallel_scan), HOOK(end_parallel_scan),  HOOK(begin_fence),           HOOK(end_fence),
        HOOK(push_profile_region), HOOK(pop_profile_region), HOOK(request_tool_settings)};
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        if (strcmp(hook, hooks[i].name) == 0) {
            memcpy(hooks[i].users, &users, sizeof users);
            return *(void *const *)&hooks[i].own;
        }
    }
    return users;
}
