/* What is kept of a run in order to compare it with others. */
#ifndef ANALYSIS_COMPARISON_DIGEST_H
#define ANALYSIS_COMPARISON_DIGEST_H

#include "analysis/run/result.h"

enum piece_kind { PIECE_PHASE, PIECE_REGION, PIECE_FUNCTION, PIECE_KINDS };
enum { FIELD_SIZE = 256 };

/* The time and energy of one substep, region or function. */
struct piece {
    char name[FIELD_SIZE];
    double time_s, energy_j;
};

struct digest {
    char *path;
    struct run_attributes attributes;
    double time_s, energy_j, idle_power_w;
    char program[FIELD_SIZE], hosts[FIELD_SIZE], cabinets[FIELD_SIZE], chassis[FIELD_SIZE];
    char basis[64]; /* what the energy covers, such as "whole nodes". Only runs with the same basis are compared */
    bool was_suspended;
    struct counts counts;
    struct piece *pieces[PIECE_KINDS];
    size_t piece_counts[PIECE_KINDS];
};

/* False, with the cause in `problem`, if the file can't be read; there is then nothing to free. The brief form is for
 * many files: it reads little, and leaves out the phases, the idle power, and the hosts, cabinets and chassis. */
bool digest_load(struct digest *run, const char *path, char *problem, size_t size);
bool digest_load_brief(struct digest *run, const char *path, char *problem, size_t size);
void digest_free(struct digest *run);

/* Why the run's energy is not that of a whole run, or NULL. A run without a flaw is called sound. */
const char *digest_flaw(const struct digest *run);

/* Gives the value of a tag, or else of one of COMPARED_RUN_FIELDS. The value is empty if the run has no such thing. */
#define DIGEST_FIELDS "program, nodes, ranks, threads, affinity, hosts, cabinets, chassis, file"
void digest_field(const struct digest *run, const char *name, char value[FIELD_SIZE]);

#endif
