#include "common/base/domains.h"

#include <string.h>

const char *scope_name(enum scope scope)
{
    static const char *const names[] = {[SCOPE_NONE] = "none", [SCOPE_NODE] = "node", [SCOPE_PARTS] = "parts"};
    return names[scope];
}

const char *domain_name(enum domain domain)
{
    static const char *const names[] = {
        [DOMAIN_NODE] = "node",     [DOMAIN_MODULE] = "module", [DOMAIN_CPU] = "cpu",
        [DOMAIN_MEMORY] = "memory", [DOMAIN_GPU] = "gpu",       [DOMAIN_DETAIL] = "detail"};
    return names[domain];
}

const char *component_name(enum component component)
{
    static const char *const names[] = {
        [COMPONENT_TOTAL] = "total", [COMPONENT_CPU] = "CPU", [COMPONENT_MEMORY] = "memory", [COMPONENT_GPU] = "GPU"};
    return names[component];
}

const char *gauge_name(enum quantity gauge)
{
    static const char *const names[] = {[QUANTITY_TEMPERATURE] = "temperature",
                                        [QUANTITY_POWER_CAP] = "power_cap",
                                        [QUANTITY_BUSY] = "busy",
                                        [QUANTITY_CLOCK] = "clock"};
    return names[gauge];
}

enum component component_of_domain(const char *name)
{
    static const enum domain domains[] = {
        [COMPONENT_CPU] = DOMAIN_CPU, [COMPONENT_MEMORY] = DOMAIN_MEMORY, [COMPONENT_GPU] = DOMAIN_GPU};
    for (enum component component = COMPONENT_CPU; component < COMPONENT_COUNT; component++)
        if (strcmp(name, domain_name(domains[component])) == 0)
            return component;
    return COMPONENT_TOTAL;
}
