/* Finds which of a node's GPUs the job was given. */
#ifndef AGENT_SHARE_OWN_GPUS_H
#define AGENT_SHARE_OWN_GPUS_H

#include "agent/meter/node_meters.h"
#include "common/shm/agent_shm.h"

/* Whether a sensor is the meter of a card that its driver tells apart from the others. A node controller's numbers for
 * the cards need not match the driver's. */
static inline bool is_drivers_card(const struct sensor *sensor)
{
    return sensor->quantity == QUANTITY_ENERGY && sensor->domain == DOMAIN_GPU && sensor->route == ROUTE_GPU_DRIVER;
}

/* Sets is_own[i] for each such sensor whose card a process of the job can reach and is not told to leave alone.
 * `gpu_devices` has the device files that the job may open. */
void own_gpus_find(const struct node_meters *meters, const struct job_processes *processes, uint64_t gpu_devices,
                   bool *is_own);

#endif
