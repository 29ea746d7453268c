/* Names the GPUs and energy files that a node has and no source reads. */
#include "agent/meter/node_meters_private.h"

#include "common/base/units.h"

static const struct vendor {
    const char *name;
    enum source_id source;
} vendors[VENDOR_COUNT] = {[VENDOR_NVIDIA] = {"NVIDIA", SOURCE_NVML},
                           [VENDOR_AMD] = {"AMD", SOURCE_ROCM},
                           [VENDOR_INTEL] = {"Intel", SOURCE_HWMON}};

static bool is_card(const struct sensor *sensor)
{
    return sensor->quantity == QUANTITY_ENERGY && sensor->domain == DOMAIN_GPU;
}

static int cards_of_source(struct node_meters *meters, enum source_id id)
{
    int cards = 0;
    FOR_EACH_ACTIVE_SOURCE (source, meters)
        for (size_t i = 0; source->data->set.source->id == id && i < source->count; i++)
            cards += is_card(&source->data->set.sensors[i]) && source->data->set.sensors[i].route == ROUTE_GPU_DRIVER;
    return cards;
}

/* A node's controller, and PAPI, read cards of any vendor. */
static bool counts_cards_by_other_route(const struct node_meters *meters)
{
    for (const struct sensor_entry *entry = meters->entries; entry < meters->entries + meters->entry_count; entry++)
        if (entry->components && is_card(entry->sensor) && entry->sensor->route != ROUTE_GPU_DRIVER)
            return true;
    return false;
}

static const char *why_unread(const struct node_meters *meters, enum gpu_vendor vendor, int read_cards)
{
    const char *absence = node_meters_absence(meters, vendors[vendor].source);
    if (vendor == VENDOR_INTEL)
        return absence ? absence : "the driver gives no energy file";
    return read_cards > 0 || !absence ? "the job can't reach them" : absence;
}

void node_meters_remark_on_unread(struct node_meters *meters)
{
    for (enum gpu_vendor vendor = 0; vendor < VENDOR_COUNT && !counts_cards_by_other_route(meters); vendor++) {
        const int present = meters->survey.gpus.of_vendor[vendor],
                  read = cards_of_source(meters, vendors[vendor].source);
        if (read < present)
            node_meters_remark(meters, "no source reads %d of its %d %s GPU%s (%s)", present - read, present,
                               vendors[vendor].name, plural(present), why_unread(meters, vendor, read));
    }
    if (meters->survey.unread_files[0])
        node_meters_remark(meters, "no source reads the energy in %s", meters->survey.unread_files);
}

int node_meters_gpu_count(const struct node_meters *meters)
{
    int surveyed = 0, by_route[ROUTE_COUNT] = {0}, most = 0;
    for (enum gpu_vendor vendor = 0; vendor < VENDOR_COUNT; vendor++)
        surveyed += meters->survey.gpus.of_vendor[vendor];
    for (const struct sensor_entry *entry = meters->entries; entry < meters->entries + meters->entry_count; entry++)
        if (is_card(entry->sensor) && ++by_route[entry->sensor->route] > most)
            most++;
    return surveyed > most ? surveyed : most;
}
