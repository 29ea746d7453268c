/* Which of a node's GPUs a process can reach, as told by their device files. */
#ifndef COMMON_SETTINGS_GPU_DEVICES_H
#define COMMON_SETTINGS_GPU_DEVICES_H

#include <stdint.h>

struct gpu_view {
    int key;          /* not negative, and equal in processes that can reach the same GPUs */
    uint64_t devices; /* the gpu_device_bit of each device file that the process may open */
};

/* Opens no device, because that could wake a card. */
struct gpu_view gpu_view_of_process(void);

/* Returns the bit that stands for a path that ends in nvidiaN or renderDN. */
uint64_t gpu_device_bit(const char *path);

#endif
