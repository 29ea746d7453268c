/* What is kept of a run in order to set it beside others. */
#ifndef ANALYSIS_COMPARISON_DIGEST_H
#define ANALYSIS_COMPARISON_DIGEST_H

#include "analysis/run/result.h"

enum piece_kind { PIECE_PHASE, PIECE_REGION, PIECE_FUNCTION, PIECE_KINDS };
enum { FIELD_SIZE = 256 };

struct piece {
    char name[FIELD_SIZE];
    double time_s, energy_j;
};

struct digest {
    char *path;
    struct run_attributes attributes;
    double time_s, energy_j, idle_power_w;
    char program[FIELD_SIZE], hosts[FIELD_SIZE], cabinets[FIELD_SIZE], chassis[FIELD_SIZE];
    char basis[64]; /* what its energy is of. Runs can be compared only on one basis */
    bool was_suspended;
    struct counts counts;
    struct piece *pieces[PIECE_KINDS];
    size_t piece_counts[PIECE_KINDS];
};

/* False, with the cause, if the file can't be read. The brief one reads little, and has no pieces or placement. */
bool digest_load(struct digest *digest, const char *path, char *problem, size_t size);
bool digest_load_brief(struct digest *digest, const char *path, char *problem, size_t size);
void digest_free(struct digest *digest);

/* Why its figures are not those of a whole run, or NULL. */
const char *digest_flaw(const struct digest *digest);

/* The value of a tag, or of one of DIGEST_FIELDS. Empty if it has none. */
#define DIGEST_FIELDS "program, nodes, ranks, threads, affinity, hosts, cabinets, chassis, file"
void digest_field(const struct digest *digest, const char *name, char value[FIELD_SIZE]);

#endif
