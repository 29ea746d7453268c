/* How far a job's nodes have got with their parts. Only the disk worker makes these calls, which may block. */
#ifndef NODE_MONITOR_PART_SURVEY_H
#define NODE_MONITOR_PART_SURVEY_H

#include "node_monitor/delivery.h"

enum { WATCHED_PARTS = 16 };

struct part_survey {
    size_t done, unfinished;
    int64_t covered_ranks;                     /* by all the parts together */
    bool has_unfinished_ranks;                 /* an unfinished part has ranks, and not only spawned workers */
    const char *unfinished_folder;             /* of one unfinished part; it points into the surveyed folders */
    size_t folders_of_others;                  /* how many folders have another node's part */
    struct listed_part watched[WATCHED_PARTS]; /* the first few that are unfinished */

    const char *own_name, *last_folder; /* used only while the survey is taken */
};

/* Surveys the parts by their file names alone. This node's own part always counts as done. */
void part_survey_take(struct part_survey *survey, const struct part_folders *folders, const struct delivery *delivery);

enum parts_state {
    PARTS_DONE,
    PARTS_GROWING, /* some are unfinished, and still being written */
    PARTS_STALLED  /* some are unfinished, and the watched parts have stopped growing */
};

/* Surveys again and again while it waits a short time for the other nodes to finish, or longer if they `are_ending`.
 * Nodes that have no part yet are waited for until the time `last_arrival`. */
enum parts_state part_survey_await(struct part_survey *survey, const struct part_folders *folders,
                                   const struct delivery *delivery, bool are_ending, int64_t last_arrival);

#endif
