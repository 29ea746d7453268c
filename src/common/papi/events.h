/* A group of PAPI events, counted for one thread. PAPI is loaded only when it is first needed. */
#ifndef COMMON_PAPI_EVENTS_H
#define COMMON_PAPI_EVENTS_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_PAPI_EVENTS = 64 };

struct papi_events;

/* NULL, with the cause in `problem`, if there is no PAPI to be had. Unless `components` is NULL, it lists those that
 * are needed, as in "|perf_event|sde|". If this call is what loads PAPI, no other component starts in this process. */
struct papi_events *papi_events_open(const char *components, char *problem, size_t size);
void papi_events_close(struct papi_events *events);

/* Calls back with the full name of each event of a component. */
void papi_events_list(const char *component, void (*found)(const char *name, void *context), void *context);

/* The name of an event's component, or NULL with PAPI's reason in *reason. */
const char *papi_event_component(const char *name, const char **reason);

/* Whether a component counts for the calling process, rather than for the whole node. */
bool papi_component_is_per_process(const char *component);

/* Returns the event's place among the values, or -1 with PAPI's reason in *reason. */
int papi_events_add(struct papi_events *events, const char *name, const char **reason);

/* Whether the event at a place gives a present value, such as a temperature, rather than a running count. */
bool papi_events_is_level(const struct papi_events *events, int place);

void papi_events_start(struct papi_events *events);

/* NaN for an event that could not be started or read. */
void papi_events_read(struct papi_events *events, double *values);

#endif
