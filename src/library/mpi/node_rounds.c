#include "library/mpi/node_rounds.h"

#include "common/base/backoff.h"
#include "common/settings/budgets.h"

#define CHECK_PERIOD (50 * MILLISECOND)

static void begin(void *self, enum table_round round)
{
    struct node_rounds *rounds = self;
    agent_link_request_tables(rounds->agent, &(struct table_request){.round = round, .clock = rounds->clock});
    if (rounds->output)
        output_begin_round(rounds->output, round);
}

static enum fetch fetch(void *self, struct piece *piece)
{
    return agent_link_fetch_piece(((struct node_rounds *)self)->agent, piece);
}

static bool has_room(void *self)
{
    return writer_link_progress(&((struct node_rounds *)self)->output->writer, clock_now());
}

static void deliver(void *self, struct piece piece)
{
    output_put(((struct node_rounds *)self)->output, piece);
}

static void end(void *self)
{
    output_end_round(((struct node_rounds *)self)->output);
}

bool node_rounds_create(struct node_rounds *rounds, MPI_Comm monitors, struct agent_link *agent, struct output *output)
{
    *rounds = (struct node_rounds){.agent = agent, .output = output, .clock.rate = 1};
    const struct merge_client client = {
        .self = rounds, .begin = begin, .fetch = fetch, .has_room = has_room, .deliver = deliver, .end = end};
    return table_merge_create(&rounds->merge, monitors, &client);
}

static void advance(struct node_rounds *rounds, int64_t now)
{
    if (table_merge_advance(&rounds->merge))
        rounds->time_spent += clock_now() - now;
}

void node_rounds_progress(struct node_rounds *rounds, int64_t now, int64_t poll_until)
{
    struct table_merge *merge = &rounds->merge;
    if (now < rounds->next_check_time)
        return;
    if (rounds->output && !merge->is_busy &&
        budget_checkpoint_is_due(&rounds->output->last_checkpoint, now - rounds->agent->begin,
                                 rounds->output->attributes.nodes, rounds->time_spent)) {
        rounds->time_spent = 0;
        table_merge_start(merge, ROUND_CHECKPOINT);
    }
    advance(rounds, now);
    for (const int64_t start = now; merge->is_busy && clock_now() < poll_until;) {
        back_off(start);
        advance(rounds, clock_now());
    }
    rounds->next_check_time = merge->is_busy ? 0 : now + CHECK_PERIOD;
}
