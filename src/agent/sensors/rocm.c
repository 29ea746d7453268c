/* AMD's GPUs: one library, and one sensor for each card however many devices it shows. */
#include "agent/sensors/amd_gpu.h"

#include "common/base/loader.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PRODUCT_MI300A = 0x74a0 };

/* A partition's number is in one of these fields of its card's address. */
#define PARTITION_BITS UINT64_C(0xF0000007)

static const struct amd_library *const libraries[] = {&rocm_smi_library, &amd_smi_library};
static const struct amd_library *chosen;

/* With both libraries in one process AMD SMI finds no GPU, so only one is loaded. A reader starts with any library
 * that its rank had loaded, and that library is preferred. */
static void *load(void)
{
    char rocm_lib[PATH_MAX];
    const char *rocm_path = getenv("ROCM_PATH");
    text_format(rocm_lib, sizeof rocm_lib, "%s/lib", text_is_blank(rocm_path) ? "/opt/rocm" : rocm_path);
    const char *const folders[] = {rocm_lib, "/opt/rocm/lib", NULL};
    void *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(libraries); i++)
        library = loader_loaded((chosen = libraries[i])->files);
    for (size_t i = 0; !library && i < COUNT_OF(libraries); i++)
        library = loader_load((chosen = libraries[i])->files, folders);
    return library;
}

static bool same_card(const struct amd_device *a, const struct amd_device *b)
{
    return a == b ||
           (a->has_pci_address && b->has_pci_address && ((a->pci_address ^ b->pci_address) & ~PARTITION_BITS) == 0);
}

/* Adds the card of devices[first]. Older releases repeat a card's values for each partition, and newer releases give
 * them for only one, so the first partition that is metered stands for the card. */
static void add_card(struct sensor_set *set, const struct amd_device *devices, size_t first, size_t count)
{
    struct sensor card;
    enum gpu_probe found = GPU_UNMETERED;
    for (size_t i = first; i < count && found != GPU_METERED; i++) {
        if (!same_card(&devices[first], &devices[i]))
            continue;
        card = (struct sensor){.index = (int)i, .device = devices[i].device, .tick = MILLISECOND};
        card.includes_cpu = devices[i].product == PRODUCT_MI300A;
        text_format(card.note, sizeof card.note, "%s%s", chosen->name,
                    card.includes_cpu ? "; covers the whole APU" : "");
        if (devices[i].has_pci_address)
            text_format(card.identity, sizeof card.identity, "%" PRIx64, devices[i].pci_address & ~PARTITION_BITS);
        found = gpu_probe(&chosen->calls, &card);
    }
    if (found != GPU_READS_ZERO)
        sensor_add(set, card, "gpu%d", card.index);
    if (found != GPU_UNMETERED)
        gpu_add_gauges(set, &chosen->calls, &card);
}

static void add_cards(struct sensor_set *set, const struct amd_device *devices, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (!same_card(&devices[first], &devices[i]))
            first++;
        if (first == i)
            add_card(set, devices, i, count);
    }
    for (size_t i = 0; i < set->count; i++)
        if (set->sensors[i].quantity == QUANTITY_ENERGY)
            return;
    set->count = 0;
    set->absence_is_problem = set->sees_only_unmetered_dies = true;
    sensor_set_absent(set, "the AMD GPUs in view read 0, as the second die of an MI250X does. Ask for whole cards");
}

static void rocm_discover(struct sensor_set *set)
{
    struct amd_device devices[MAX_AMD_DEVICES] = {0};
    void *library = load();
    if (!library) {
        sensor_set_absent(set, "neither librocm_smi64.so nor libamd_smi.so was found. Load the rocm module or set "
                               "ROCM_PATH, if there are AMD GPUs");
        return;
    }
    sensor_set_absent(set, "%s finds no GPU", chosen->name);

    size_t count = chosen->start(library, set, devices);
    if (count > 0)
        add_cards(set, devices, count);
}

static void rocm_read(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    gpu_read(set, &chosen->calls, with_gauges, readings);
}

const struct source rocm_source = {
    .id = SOURCE_ROCM,
    .discover = rocm_discover,
    .read = rocm_read,
};
