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

const char *gauge_name(enum quantity gauge)
{
    static const char *const names[] = {
        [QUANTITY_TEMPERATURE] = "temperature", [QUANTITY_POWER_CAP] = "power_cap", [QUANTITY_BUSY] = "busy"};
    return names[gauge];
}

enum figure figure_of_domain(const char *name)
{
    static const enum domain domains[] = {
        [FIGURE_CPU] = DOMAIN_CPU, [FIGURE_MEMORY] = DOMAIN_MEMORY, [FIGURE_GPU] = DOMAIN_GPU};
    for (enum figure figure = FIGURE_CPU; figure < FIGURE_COUNT; figure++)
        if (strcmp(name, domain_name(domains[figure])) == 0)
            return figure;
    return FIGURE_TOTAL;
}
