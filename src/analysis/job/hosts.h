/* The hosts that a job ran on, and how far apart their wall clocks are. A job step that ran on two hosts links their
 * clocks. Hosts that are linked, directly or not, form a group, whose clock is that of one of them (union-find). */
#ifndef ANALYSIS_JOB_HOSTS_H
#define ANALYSIS_JOB_HOSTS_H

#include "common/base/buffer.h"
#include "common/tables/schema.h"

struct host {
    char name[HOST_SIZE];
    struct buffer intervals; /* of struct host_interval */
    struct host *next;
    struct host *reference; /* another host of the group, or NULL if the group has this host's clock */
    double ahead_s;         /* how far this host's clock is ahead of the reference's */
    size_t group_size;      /* valid only in the host that has no reference */
};

/* All zeros is an empty set. */
struct hosts {
    void *tree; /* by name, for tsearch */
    struct host *first;
    size_t count, group_count;
};

/* Finds a host by name, and adds it if it is new. The set owns the host. NULL if memory runs out. */
struct host *hosts_find(struct hosts *hosts, const char *name);

/* Notes that the clock of `a` is `ahead_s` ahead of the clock of `b`, unless the two are linked already. */
void hosts_link(struct hosts *hosts, struct host *a, struct host *b, double ahead_s);

/* How far a host's clock is ahead of its group's. */
double host_ahead_s(const struct host *host);

void hosts_free(struct hosts *hosts);

#endif
