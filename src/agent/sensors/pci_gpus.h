/* The GPUs that a node has, according to sysfs, whether or not the job can reach them. */
#ifndef AGENT_SENSORS_PCI_GPUS_H
#define AGENT_SENSORS_PCI_GPUS_H

#include <stdbool.h>
#include <stdint.h>

enum gpu_vendor { VENDOR_NVIDIA, VENDOR_AMD, VENDOR_INTEL, VENDOR_COUNT };

/* Counts of cards. Graphics that are built into a processor are left out, because the processor's meter covers them. */
struct pci_gpus {
    int of_vendor[VENDOR_COUNT];
};

struct pci_gpus pci_gpus_count(const char *sysfs_root);

/* Whether the PCI device in `folder` shows pictures or accelerates, going by its class. */
bool pci_device_is_gpu(const char *folder);

/* Whether a PCI product number of AMD's is that of a Ryzen's graphics. AMD numbers those below 0x2000, or from 0x9800,
 * and its cards in between. */
static inline bool amd_product_is_in_processor(unsigned product)
{
    return product != 0 && (product < 0x2000 || product >> 8 == 0x98);
}

#endif
