/* The hosts of a job's steps, and how far apart their wall clocks are. A step that ran on two hosts links their clocks.
 * Hosts that are linked, directly or not, form a group, whose clock is that of one of them. */
#ifndef ANALYSIS_JOB_HOSTS_H
#define ANALYSIS_JOB_HOSTS_H

#include "common/base/buffer.h"
#include "common/tables/schema.h"

struct host {
    char name[HOST_SIZE];
    struct buffer stretches;
    struct host *next;
    struct host *reference; /* a host of its group, or NULL if the group has this one's clock */
    double ahead_s;         /* of the reference's clock */
    size_t group_size;
};

/* All zeros is an empty set. */
struct hosts {
    void *tree;
    struct host *first;
    size_t count, group_count;
};

/* Adds the host if it is new. NULL if memory runs out. */
struct host *hosts_find(struct hosts *hosts, const char *name);

/* Notes that the clock of `a` is ahead of that of `b`, unless they are linked already. */
void hosts_link(struct hosts *hosts, struct host *a, struct host *b, double ahead_s);

/* How far its clock is ahead of its group's. */
double host_ahead_s(const struct host *host);

void hosts_free(struct hosts *hosts);

#endif
