/* The terms that meters, tables and reports have in common: what a sensor covers, and which energies it adds to. */
#ifndef COMMON_BASE_DOMAINS_H
#define COMMON_BASE_DOMAINS_H

enum { SENSOR_NAME_SIZE = 48, NOTE_SIZE = 320, REMARKS_SIZE = 512, TEMPERATURE_COUNT = 4, MAX_FLAGGED_PERIODS = 8 };
enum { REGION_NAME_SIZE = 128, VARIANT_SIZE = 32, MAX_REGION_DEPTH = 64, MODULE_PATH_SIZE = 512 };

/* The hardware that a sensor covers. agent/meter/sensor_choice.c knows which domain contains which. */
enum domain {
    DOMAIN_NODE,
    DOMAIN_MODULE, /* a CPU, its memory and a GPU on one board */
    DOMAIN_CPU,
    DOMAIN_MEMORY,
    DOMAIN_GPU,
    DOMAIN_DETAIL, /* never counted: a subset or second view of another domain, or of unknown extent */
    DOMAIN_COUNT
};

/* Everything but energy is a gauge: a value that holds until the next reading. */
enum quantity { QUANTITY_ENERGY, QUANTITY_TEMPERATURE, QUANTITY_POWER_CAP, QUANTITY_BUSY, QUANTITY_CLOCK /* in MHz */ };

/* The energies that a row has: the node's total, and its CPU, memory and GPU components. */
enum component { COMPONENT_TOTAL, COMPONENT_CPU, COMPONENT_MEMORY, COMPONENT_GPU, COMPONENT_COUNT };

/* A "sum" is a component or SUM_CORES, which is RAPL's energy of all cores. Only the counter PP0_ENERGY uses that. */
enum { SUM_CORES = COMPONENT_COUNT, SUM_COUNT };
enum { COMPONENTS_BUT_TOTAL = 1 << COMPONENT_CPU | 1 << COMPONENT_MEMORY | 1 << COMPONENT_GPU }; /* a bit mask */

/* What a node's total covers: nothing, the whole node, or only the components that have meters. */
enum scope { SCOPE_NONE, SCOPE_NODE, SCOPE_PARTS };

/* NaN where the node has no such gauge. */
struct gauges {
    double cpu_temp_c[TEMPERATURE_COUNT];
    double power_cap_w, gpu_power_cap_w, gpu_busy_percent, gpu_reported_power_w;
};

/* The names that the file uses. Like all names below, they are static strings. */
const char *scope_name(enum scope scope);
const char *domain_name(enum domain domain);

/* For a person to read: "total", "CPU", "memory" or "GPU". */
const char *component_name(enum component component);

/* The `method` of a gauge in /sensors. NULL for QUANTITY_ENERGY. */
const char *gauge_name(enum quantity gauge);

/* Returns the component that the domain of this name adds to, or COMPONENT_TOTAL if it adds to none. */
enum component component_of_domain(const char *name);

#endif
