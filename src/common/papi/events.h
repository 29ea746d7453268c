/* A group of PAPI events, counted for one thread. PAPI is loaded when the first group is opened, and the other calls
 * may be made only after an open has succeeded. In this module, a "component" is one of PAPI's. */
#ifndef COMMON_PAPI_EVENTS_H
#define COMMON_PAPI_EVENTS_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_PAPI_EVENTS = 64 };

struct papi_events;

/* Returns an empty group for the calling thread, or NULL with the cause in `problem` if PAPI can't be used. Unless
 * `components` is NULL, it lists the components that are needed, as in "|perf_event|sde|". If this call is what loads
 * PAPI, no other component starts in this process. */
struct papi_events *papi_events_open(const char *components, char *problem, size_t size);

/* Stops counting and frees the group. Accepts NULL. */
void papi_events_close(struct papi_events *events);

/* Calls `found` with the full name of each native event of a component, and then with each of its masks, such as
 * ":device=1". A name can come twice. */
void papi_events_list(const char *component, void (*found)(const char *name, void *context), void *context);

/* Returns the name of an event's component, or NULL with PAPI's reason in *reason, which lasts until the next call. */
const char *papi_event_component(const char *name, const char **reason);

/* Whether a component counts for the calling process, rather than for the whole node. */
bool papi_component_is_per_process(const char *component);

/* Adds an event. Returns its index among the values of papi_events_read, or -1 with PAPI's reason in *reason. */
int papi_events_add(struct papi_events *events, const char *name, const char **reason);

/* Whether an event of a component gives a present value, such as a temperature, rather than a running count. */
bool papi_event_is_level(const char *component, const char *name);

void papi_events_start(struct papi_events *events);

/* Fills in a value for each event that was added. It is NaN for an event that could not be started or read. */
void papi_events_read(struct papi_events *events, double *values);

#endif
