/* The words that meters, tables and reports share: what a sensor covers, and the figures that it adds to. */
#ifndef COMMON_BASE_DOMAINS_H
#define COMMON_BASE_DOMAINS_H

enum { SENSOR_NAME_SIZE = 48, NOTE_SIZE = 320, TEMPERATURE_COUNT = 4, MAX_EPISODES = 8 };
enum { REGION_NAME_SIZE = 128, VARIANT_SIZE = 32, MAX_REGION_DEPTH = 64, MODULE_PATH_SIZE = 512 };

/* What a sensor covers. agent/meter/account.c knows which contains which. */
enum domain {
    DOMAIN_NODE,
    DOMAIN_MODULE, /* a CPU, its memory and a GPU on one board */
    DOMAIN_CPU,
    DOMAIN_MEMORY,
    DOMAIN_GPU,
    DOMAIN_DETAIL, /* a piece of one of those, a second view of one, or of unknown extent: never counted */
    DOMAIN_COUNT
};

/* Everything but energy is a gauge: a value that holds until the next reading. */
enum quantity { QUANTITY_ENERGY, QUANTITY_TEMPERATURE, QUANTITY_POWER_CAP, QUANTITY_BUSY };

/* The figures of a row: the node's total and its three parts. */
enum component { COMPONENT_TOTAL, COMPONENT_CPU, COMPONENT_MEMORY, COMPONENT_GPU, COMPONENT_COUNT };

/* One more sum, which is no part: RAPL's view of all cores, for the counter PP0_ENERGY. */
enum { SUM_CORES = COMPONENT_COUNT, SUM_COUNT };
enum { COMPONENTS_BUT_TOTAL = 1 << COMPONENT_CPU | 1 << COMPONENT_MEMORY | 1 << COMPONENT_GPU };

enum scope { SCOPE_NONE, SCOPE_NODE, SCOPE_PARTS };

/* NaN where the node has no such gauge. */
struct gauges {
    double cpu_temp_c[TEMPERATURE_COUNT];
    double power_cap_w, gpu_power_cap_w, gpu_busy_percent, gpu_reported_power_w;
};

const char *scope_name(enum scope scope);
const char *domain_name(enum domain domain);

/* For a person to read: "total", "CPU", "memory" or "GPU". */
const char *component_name(enum component component);

/* The `method` of a gauge in /sensors. */
const char *gauge_name(enum quantity gauge);

/* The part that a domain of this name adds to, or else the total. */
enum component component_of_domain(const char *name);

#endif
