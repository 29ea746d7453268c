/* How far a job's nodes have got with their parts, from the names in the folders. For the disk worker. */
#ifndef NODE_MONITOR_PART_SURVEY_H
#define NODE_MONITOR_PART_SURVEY_H

#include "node_monitor/delivery.h"

enum { WATCHED_PARTS = 16 };

struct part_survey {
    size_t done, unfinished;
    int64_t covered_ranks;
    bool has_unfinished_ranks;                 /* and not only spawned workers */
    const char *unfinished_folder;             /* of one of them */
    size_t folders_of_others;                  /* that have another node's part */
    struct listed_part watched[WATCHED_PARTS]; /* the first few that are unfinished */

    const char *own_name, *last_folder; /* while it is taken */
};

void part_survey_take(struct part_survey *survey, const struct part_folders *folders, const struct delivery *delivery);

enum parts_state { PARTS_DONE, PARTS_GROW, PARTS_ARE_SILENT };

/* Waits a short time for the other nodes to finish, and longer if they `are_ending`. Nodes that have no part are waited
 * for until `last_arrival`. */
enum parts_state part_survey_await(struct part_survey *survey, const struct part_folders *folders,
                                   const struct delivery *delivery, bool are_ending, int64_t last_arrival);

#endif
