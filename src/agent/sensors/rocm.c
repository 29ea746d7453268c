/* AMD's GPUs: one library, and one sensor for each card however many devices it shows. */
#include "agent/sensors/amd_gpu.h"

#include "agent/sensors/pci_gpus.h"
#include "common/base/loader.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PRODUCT_MI300A = 0x74a0 };

/* A partition's number is in one of these fields of its card's address. */
#define PARTITION_BITS UINT64_C(0xF0000007)

static const struct amd_library *chosen;

/* With both libraries in one process AMD SMI finds no GPU, so only one is loaded. A reader starts with any library
 * that its rank had loaded, and that library is preferred. `avoided` may be NULL. */
static void *load(const struct amd_library *avoided)
{
    static const struct amd_library *const libraries[] = {&rocm_smi_library, &amd_smi_library};
    char rocm_lib[PATH_MAX];
    const char *rocm_path = getenv("ROCM_PATH");
    text_format(rocm_lib, sizeof rocm_lib, "%s/lib", text_is_blank(rocm_path) ? "/opt/rocm" : rocm_path);
    const char *const folders[] = {rocm_lib, "/opt/rocm/lib", NULL};
    void *library = NULL;
    for (int must_be_loaded = 1; must_be_loaded >= 0; must_be_loaded--)
        for (size_t i = 0; !library && i < COUNT_OF(libraries); i++)
            if ((chosen = libraries[i]) != avoided)
                library = must_be_loaded ? loader_loaded(chosen->files) : loader_load(chosen->files, folders);
    return library;
}

static bool same_card(const struct amd_device *a, const struct amd_device *b)
{
    return a == b ||
           (a->has_pci_address && b->has_pci_address && ((a->pci_address ^ b->pci_address) & ~PARTITION_BITS) == 0);
}

/* The graphics of a Ryzen processor report the power of the whole chip, as RAPL does. */
static void describe_as_processor(struct sensor_set *set, struct sensor *card)
{
    card->domain = DOMAIN_CPU;
    card->limit_w = 0;
    text_join(card->note, sizeof card->note, "; ", "covers the whole processor");
    text_format(set->remark, sizeof set->remark,
                "rocm gpu%d is built into the processor and reports the whole chip, which is counted once, as the CPU",
                card->index);
}

/* Adds the card of devices[first]. Older releases repeat a card's values for each partition, and newer releases give
 * them for only one, so the first partition that is metered stands for the card. */
static void add_card(struct sensor_set *set, const struct amd_device *devices, size_t first, size_t count)
{
    struct sensor card;
    enum gpu_probe found = GPU_UNMETERED;
    const bool is_in_processor = amd_product_is_in_processor(devices[first].product);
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
    if (found == GPU_METERED && is_in_processor)
        describe_as_processor(set, &card);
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

static void note_failure(struct sensor_set *set, struct amd_start start, const char *first_failure)
{
    char failure[NOTE_SIZE];
    text_format(failure, sizeof failure, "%s%s%s", first_failure, first_failure[0] ? ", and " : "", set->absence);
    const bool is_problem = !start.may_lack_driver || pci_gpus_count(set->root).of_vendor[VENDOR_AMD] > 0;
    set->absence_is_problem |= is_problem;
    sensor_set_absent(set, "%s: %s", failure,
                      set->absence_is_problem ? "see whether rocm-smi or amd-smi works"
                                              : "no AMD GPU or driver, or no access to it");
    /* A failed ROCm SMI can't be unloaded, so AMD SMI is tried in another process. */
    set->needs_fresh_process = !set->is_second_try && chosen == &rocm_smi_library;
    if (set->needs_fresh_process)
        text_copy(set->remark, sizeof set->remark, failure);
}

/* On a second try, the set starts with the first try's absence, and with the bare failure as its remark. */
static void rocm_discover(struct sensor_set *set)
{
    struct amd_device devices[MAX_AMD_DEVICES] = {0};
    char first_failure[NOTE_SIZE];
    memcpy(first_failure, set->remark, sizeof first_failure);
    set->remark[0] = '\0';
    void *library = load(set->is_second_try ? &rocm_smi_library : NULL);
    if (!library && !set->is_second_try)
        sensor_set_absent(set, "neither librocm_smi64.so nor libamd_smi.so was found. Load the rocm module or set "
                               "ROCM_PATH, if there are AMD GPUs");
    if (!library)
        return;
    sensor_set_absent(set, "%s finds no GPU", chosen->name);
    const struct amd_start start = chosen->start(library, set, devices);
    if (start.has_failed)
        note_failure(set, start, first_failure);
    if (start.device_count == 0)
        return;
    set->absence_is_problem = false;
    add_cards(set, devices, start.device_count);
    if (set->is_second_try)
        text_join(set->remark, sizeof set->remark, "; ", "%s, so %s is used", first_failure, chosen->name);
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
