/* A group of PAPI events, counted for one thread. PAPI is loaded only when it is first needed. */
#ifndef PAPI_EVENTS_H
#define PAPI_EVENTS_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_PAPI_EVENTS = 64 };

struct papi_events;

/* PAPI takes the thread that starts it for the main one, so a thread of our own must not be the first. */
void papi_events_load(void);

/* NULL, with the cause in `problem`, if there is no PAPI to be had. */
struct papi_events *papi_events_open(char *problem, size_t size);
void papi_events_close(struct papi_events *events);

/* For a thread of our own that is about to end. */
void papi_events_leave_thread(void);

/* Calls back with the full name of each event of a component. */
void papi_events_list(const char *component, void (*found)(const char *name, void *context), void *context);

/* Whether an event counts for the whole node, rather than for the calling process. */
bool papi_event_is_node_wide(const char *name);

/* Returns the event's place among the values, or -1 with PAPI's reason in *reason. */
int papi_events_add(struct papi_events *events, const char *name, const char **reason);

/* Whether the event at a place gives a present value, such as a temperature, rather than a running count. */
bool papi_events_is_level(const struct papi_events *events, int place);

void papi_events_start(struct papi_events *events);

/* NaN for an event that could not be started or read. */
void papi_events_read(struct papi_events *events, double *values);

#endif
