#include "node_monitor/part_survey.h"

#include "common/parts/part_reader.h"
#include "node_monitor/disk_worker.h"

#include <string.h>

/* These count from when a part last appeared or finished. A running node writes a row within USUAL_TIMEOUT. */
#define USUAL_TIMEOUT (2 * SECOND)
#define TIMEOUT_WHILE_ENDING (10 * SECOND)

static void count_part(const struct listed_part *part, void *context)
{
    struct part_survey *survey = context;
    const bool is_own = strcmp(part->name, survey->own_name) == 0;
    if (!is_own && part->folder != survey->last_folder) {
        survey->folders_of_others++;
        survey->last_folder = part->folder;
    }
    survey->covered_ranks += part->covered_ranks;
    /* This node's part is unfinished only if it could not be written. */
    if (part->is_done || is_own) {
        survey->done++;
        return;
    }
    if (survey->unfinished < WATCHED_PARTS)
        survey->watched[survey->unfinished] = *part;
    survey->unfinished++;
    survey->has_unfinished_ranks |= part->covered_ranks > 0;
    survey->unfinished_folder = part->folder;
}

void part_survey_take(struct part_survey *survey, const struct part_folders *folders, const struct delivery *delivery)
{
    *survey = (struct part_survey){.own_name = delivery->part.name};
    part_folders_list(folders, count_part, survey);
    disk_worker_note_progress();
}

static double seconds_written(const struct part_survey *survey)
{
    double sum_s = 0;
    for (size_t i = 0; i < min_size(survey->unfinished, WATCHED_PARTS); i++) {
        struct part part;
        if (part_open(&part, &survey->watched[i], false))
            sum_s += part.last.time_s;
    }
    return sum_s;
}

enum parts_state part_survey_await(struct part_survey *survey, const struct part_folders *folders,
                                   const struct delivery *delivery, bool are_ending, int64_t last_arrival)
{
    const int nodes = delivery->job.nodes;
    const int64_t start = clock_now();
    int64_t last_change = start;
    double written_s = NAN;
    for (size_t done = SIZE_MAX, unfinished = 0;; done = survey->done, unfinished = survey->unfinished) {
        part_survey_take(survey, folders, delivery);
        const int64_t now = clock_now();
        /* Spawned workers can go on long after their parent's MPI_Finalize. */
        const int64_t timeout = (are_ending && survey->has_unfinished_ranks ? TIMEOUT_WHILE_ENDING : USUAL_TIMEOUT) +
                                part_write_period(nodes) - part_write_period(1);
        const bool has_all = delivery->job.ranks > 0 && survey->covered_ranks >= delivery->job.ranks;
        if (survey->unfinished == 0 && (has_all || now >= last_arrival))
            return PARTS_DONE;
        /* Nodes that finish one after another must not hold this node up for long, unless all are ending. */
        if ((survey->done != done || survey->unfinished != unfinished) && (are_ending || now - start < timeout)) {
            last_change = now;
            written_s = NAN;
        }
        if (survey->unfinished > 0 && isnan(written_s) && now - last_change > 100 * MILLISECOND)
            written_s = seconds_written(survey);
        if (survey->unfinished > 0 && now - last_change >= timeout && (has_all || now >= last_arrival))
            return seconds_written(survey) != written_s ? PARTS_GROWING : PARTS_STALLED;
        clock_nap(clamp_i64((now - start) / 4, 5 * MILLISECOND + 50 * MICROSECOND * nodes, SECOND / 4));
    }
}
