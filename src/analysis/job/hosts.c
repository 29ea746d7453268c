#include "analysis/job/hosts.h"

#include "common/base/text.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The name is the first member of a host, so a bare name serves as a key. */
static int by_name(const void *a, const void *b)
{
    return strcmp(a, b);
}

struct host *hosts_find(struct hosts *hosts, const char *name)
{
    struct host **found = tfind(name, &hosts->tree, by_name);
    if (found)
        return *found;
    struct host *host = malloc(sizeof *host);
    if (!host)
        return NULL;
    *host = (struct host){.next = hosts->first, .group_size = 1};
    text_copy(host->name, sizeof host->name, name);
    hosts->first = host;
    hosts->count++;
    hosts->group_count++;
    return tsearch(host, &hosts->tree, by_name) ? host : NULL;
}

static struct host *group_of(struct host *host)
{
    while (host->reference)
        host = host->reference;
    return host;
}

double host_ahead_s(const struct host *host)
{
    double seconds = 0;
    for (; host->reference; host = host->reference)
        seconds += host->ahead_s;
    return seconds;
}

static void join(struct host *group, struct host *reference, double ahead_s)
{
    group->reference = reference;
    group->ahead_s = ahead_s;
    reference->group_size += group->group_size;
}

void hosts_link(struct hosts *hosts, struct host *a, struct host *b, double ahead_s)
{
    struct host *first = group_of(a), *second = group_of(b);
    if (first == second)
        return;
    const double group_ahead_s = ahead_s - host_ahead_s(a) + host_ahead_s(b);
    /* The smaller group joins the larger, which keeps chains of references short. */
    if (first->group_size <= second->group_size)
        join(first, second, group_ahead_s);
    else
        join(second, first, -group_ahead_s);
    hosts->group_count--;
}

static void free_nothing(void *host)
{
    (void)host;
}

void hosts_free(struct hosts *hosts)
{
    tdestroy(hosts->tree, free_nothing);
    for (struct host *host = hosts->first, *next; host; host = next) {
        next = host->next;
        buffer_free(&host->intervals);
        free(host);
    }
    *hosts = (struct hosts){0};
}
