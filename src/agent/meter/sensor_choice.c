/* A node contains modules, and a module contains CPU, memory and GPU. An APU's GPU sensor contains CPU and memory. */
#include "agent/meter/sensor_choice.h"

enum { NO_ROUTE = -1 };

struct route_choice {
    int route;
    bool whole; /* every sensor of the route works */
};

static bool measures(const struct sensor_entry *entry, enum domain domain)
{
    return entry->sensor->quantity == QUANTITY_ENERGY && entry->sensor->domain == domain;
}

static bool is_usable(const struct sensor_entry *entry)
{
    return !entry->sensor->unreadable && !entry->refuted;
}

/* While no meter has moved yet, every readable sensor is assumed to work. */
static bool works(const struct sensor_entry *entry, bool any_alive)
{
    return is_usable(entry) && (entry->alive || !any_alive);
}

/* The best route whose sensors all work, or else the best on which some do. */
static struct route_choice choose_route(const struct sensor_entry *entries, size_t count, enum domain domain,
                                        bool any_alive)
{
    struct route_choice choice = {NO_ROUTE, false};
    for (int route = 0; route < ROUTE_COUNT && !choice.whole; route++) {
        size_t members = 0, working = 0;
        for (size_t i = 0; i < count; i++) {
            bool member = measures(&entries[i], domain) && (int)entries[i].sensor->route == route;
            members += member;
            working += member && works(&entries[i], any_alive);
        }
        if (working > 0 && (working == members || choice.route == NO_ROUTE))
            choice = (struct route_choice){.route = route, .whole = working == members};
    }
    return choice;
}

/* The components that a domain adds to. `top` is the domain that gives the total, or DOMAIN_COUNT for none. */
static unsigned components_of(enum domain domain, enum domain top)
{
    static const unsigned component_bit[DOMAIN_COUNT] = {[DOMAIN_CPU] = 1U << COMPONENT_CPU,
                                                         [DOMAIN_MEMORY] = 1U << COMPONENT_MEMORY,
                                                         [DOMAIN_GPU] = 1U << COMPONENT_GPU};
    bool in_total = domain == top || (top == DOMAIN_COUNT && component_bit[domain]);
    return component_bit[domain] | (in_total ? 1U << COMPONENT_TOTAL : 0);
}

enum scope choose_counted_sensors(struct sensor_entry *entries, size_t count)
{
    bool any_alive = false, apu = false;
    for (size_t i = 0; i < count; i++) {
        const struct sensor *sensor = entries[i].sensor;
        any_alive |= entries[i].alive && sensor->quantity == QUANTITY_ENERGY && sensor->domain != DOMAIN_DETAIL;
        apu |= sensor->includes_cpu && is_usable(&entries[i]);
    }
    struct route_choice choices[DOMAIN_COUNT];
    for (int domain = 0; domain < DOMAIN_COUNT; domain++)
        choices[domain] = choose_route(entries, count, (enum domain)domain, any_alive);
    choices[DOMAIN_DETAIL] = (struct route_choice){NO_ROUTE, true};
    if (apu && choices[DOMAIN_GPU].route != NO_ROUTE)
        choices[DOMAIN_CPU] = choices[DOMAIN_MEMORY] = (struct route_choice){NO_ROUTE, true};

    enum domain top = DOMAIN_COUNT; /* none: the components add up to the total */
    if (choices[DOMAIN_NODE].route != NO_ROUTE)
        top = DOMAIN_NODE;
    else if (choices[DOMAIN_MODULE].route != NO_ROUTE)
        top = DOMAIN_MODULE;

    enum scope scope = SCOPE_NONE;
    int cores_route = NO_ROUTE;
    for (size_t i = 0; i < count; i++) {
        const struct sensor *sensor = entries[i].sensor;
        const struct route_choice *choice = &choices[sensor->domain];
        unsigned components = sensor->quantity == QUANTITY_ENERGY ? components_of(sensor->domain, top) : 0;
        entries[i].components = (int)sensor->route == choice->route && is_usable(&entries[i]) ? components : 0;
        if (sensor->all_cores && works(&entries[i], any_alive) &&
            (cores_route == NO_ROUTE || cores_route == (int)sensor->route)) {
            cores_route = (int)sensor->route;
            entries[i].components = 1U << SUM_CORES;
        }
        entries[i].missed = !is_usable(&entries[i]) && !choice->whole && components & 1U << COMPONENT_TOTAL;
        if (entries[i].components & 1U << COMPONENT_TOTAL)
            scope = top == DOMAIN_NODE ? SCOPE_NODE : SCOPE_PARTS;
    }
    return scope;
}
