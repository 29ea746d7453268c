/* Reads the variables, such as CUDA_VISIBLE_DEVICES, that tell a program which GPUs to use. */
#ifndef AGENT_SHARE_VISIBLE_DEVICES_H
#define AGENT_SHARE_VISIBLE_DEVICES_H

#include <stddef.h>

enum { MAX_VISIBLE_DEVICES = 128 };

/* The devices that a program sees, in the order in which it numbers them. */
struct visible_devices {
    struct visible_device {
        size_t sensor;
        const char *uuid; /* empty if unknown */
    } list[MAX_VISIBLE_DEVICES];
    size_t count;
};

/* Keeps the devices that a variable's value names, by number or by the start of a UUID, in the value's order. As in
 * CUDA, the value ends at a number that names no device. All devices stay if `value` is NULL, or names something that
 * can't be matched, such as a MIG instance. */
void visible_devices_select(struct visible_devices *devices, const char *value);

#endif
