/* The result of `pm-mpi compare`, and its output as a document or as JSON. */
#ifndef CLI_COMPARE_COMPARE_H
#define CLI_COMPARE_COMPARE_H

#include "analysis/comparison/changes.h"
#include "analysis/comparison/scaling.h"
#include "cli/shared/presentation.h"
#include "cli/shared/printable.h"

enum { MAX_PREDICTIONS = 8 };

struct comparison {
    const struct compared_run *runs; /* including those that are set aside */
    size_t run_count;
    struct groups groups;
    struct series *series;         /* NULL without --scaling, or if the groups form no series */
    double sizes[MAX_PREDICTIONS]; /* to predict for, in the series' unit */
    size_t size_count;
};

/* The functions of a struct renderer whose data is a struct comparison. */
void compare_print(struct document *doc, const void *data);
json_t *compare_json(const void *data);

/* The sentence that names the phase of each kind that changed most, and the tables of phases. The first needs two
 * groups. */
void compare_print_most_changed(struct document *doc, const struct groups *groups);
void compare_print_phases(struct document *doc, const struct groups *groups);

/* Such as "+3.0% to +9.1%", or "-" if there is no interval. */
struct printable show_change_interval(struct change change);

/* The sections that --scaling adds. The comparison must have a series. */
void compare_print_scaling(struct document *doc, const struct comparison *comparison);

/* Pointers to all of a group's phases of one kind: regions and functions by falling energy, and substeps by number. The
 * caller frees the array. */
const struct phase_cost **phases_in_order(const struct group *group, enum phase_kind kind);

/* The mean share of a group's energy that is above its runs' idle power, or NaN if that is unknown. */
double measured_dynamic_share(const struct group *base);

/* Sets the keys that make a configuration: from `by`, the value of --by, or by default if that is NULL. Exits if there
 * are too many, or `by` names a key that no run has. */
void choose_keys(const struct command *command, struct keys *keys, const char *by, const struct compared_run *runs,
                 size_t count);

#endif
