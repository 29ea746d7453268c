/* Shares a node's energy among sites: the instructions at which its threads were sampled. At each moment the energy
 * is split equally among the threads that were running. While none was, it goes to no site. */
#ifndef AGENT_ATTRIBUTION_SITES_H
#define AGENT_ATTRIBUTION_SITES_H

#include "agent/attribution/call_path_uses.h"
#include "agent/attribution/site_stretches.h"
#include "common/shm/samples.h"
#include "common/tables/table_sums.h"

/* Past MAX_ADDRESSES, new addresses count towards their module as a whole. */
enum { MAX_ADDRESSES = 1 << 16, MAX_SITES = MAX_ADDRESSES + MAX_MODULES };

/* Stands for the time in which no thread ran. */
#define NO_SITE_KEY UINT64_MAX

/* Starts as all zeros. */
struct sites {
    uint64_t next_sample;
    size_t count;
    uint32_t slots[4 * MAX_ADDRESSES]; /* a hash table of row numbers, plus 1 */
    struct site_row rows[MAX_SITES];
    struct call_path_uses call_paths;
};

/* The same samples, labelled in two ways. Starts as all zeros. */
struct sample_stretches {
    struct site_stretches by_site, by_call_path;
};

struct slice_energy {
    int64_t from, until;                            /* on the node's clock */
    double joules[COMPONENT_COUNT][SLICE_BINS + 1]; /* rising, at each bin's edge; NaN for what the node lacks */
};

/* Shares one slice's energy among the samples in it. Slices must come in order. The samples are also added to
 * `stretches`, unless that is NULL. */
void sites_attribute(struct sites *sites, struct samples *samples, const struct slice_energy *slice,
                     struct sample_stretches *stretches);

/* Adds the sites and the call paths to `sums`. They are left out if there is no memory to sort them. */
void sites_list(const struct sites *sites, const struct samples *samples, struct table_sums *sums);

#endif
