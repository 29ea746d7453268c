#include "common/output/output.h"

#include "common/base/message.h"
#include "common/base/text.h"
#include "common/output/provenance.h"
#include "common/settings/batch.h"

void output_choose_path(const struct settings *settings, const char *given, char *path)
{
    char pattern[PATH_MAX];
    const char *wanted = text_is_blank(given) ? DEFAULT_OUTPUT : given;
    if (settings->output[0] && (text_is_blank(given) || !settings->has_sites_output))
        wanted = settings->output;
    else
        batch_warn_of_placeholders(wanted);
    if (!text_copy(pattern, sizeof pattern, wanted) || !batch_expand(text_trim(pattern), path, PATH_MAX)) {
        message("the file's path is longer than %d bytes. Writing " DEFAULT_OUTPUT " instead.", PATH_MAX - 1);
        text_copy(path, PATH_MAX, DEFAULT_OUTPUT);
    }
}

bool output_open(struct output *output, const struct settings *settings, const struct output_options *options)
{
    static struct writer_start start;
    *output = (struct output){.writer = {.helper = NO_HELPER, .is_lost = true},
                              .warns_of_meters = !options->follows_discarded};
    counter_table_init(&output->counters, &settings->counters);
    provenance_describe(&output->attributes, settings, options);
    start = (struct writer_start){
        .attributes = output->attributes, .counters = settings->counters, .has_functions = settings->functions};
    output_choose_path(settings, options->path, start.path);
    text_copy(start.archive, sizeof start.archive, settings->archive);

    char problem[NOTE_SIZE] = "there is no memory to spare";
    if (record_writer_create(&output->records, &output->writer, &output->counters, options->nodes,
                             options->node_batch) &&
        writer_link_open(&output->writer, &start, problem, sizeof problem))
        return true;
    message("%s. The job runs unmeasured.", problem);
    return false;
}

void output_destroy(struct output *output)
{
    /* After a failed open, the writer may have made a file already. */
    if (output->writer.helper.owner_fd >= 0)
        writer_link_close(&output->writer, true);
    record_writer_destroy(&output->records);
}

void output_begin_round(struct output *output, enum table_round round)
{
    output->round = round;
    if (round != ROUND_DETAILS)
        output->summary = (struct summary){0};
    if (round == ROUND_FINAL)
        output->writer.closing_since = clock_now();
    writer_link_send(&output->writer, WRITER_ROUND_BEGIN, &round, sizeof round);
}

void output_put(struct output *output, struct piece piece)
{
    /* The CPUs of the first node's ranks are not known together until that node's row arrives. */
    if (output->round == ROUND_OPENING && piece.head.table == TABLE_NODES && piece.head.node == 0)
        provenance_describe_affinity(&output->attributes, &((const struct node_row *)piece.rows)->place);
    summary_add(&output->summary, &piece);
    writer_link_put(&output->writer, piece);
}

void output_end_round(struct output *output)
{
    static struct round_end end;
    struct run_attributes *attributes = &output->attributes;
    summary_set_attributes(&output->summary, attributes);
    if (output->round == ROUND_CHECKPOINT || output->round == ROUND_FINAL)
        attributes->checkpoint_s = output->summary.first_node_time_s;
    if (output->round == ROUND_DETAILS) {
        attributes->checkpoint_s = NAN;
        attributes->counter_resets = (int32_t)min_i64(output->counter_resets, INT32_MAX);
        attributes->complete = true;
    }
    end = (struct round_end){.attributes = *attributes, .has_regions = output->has_regions};
    writer_link_send(&output->writer, WRITER_ROUND_END, &end, sizeof end);

    if (output->round == ROUND_OPENING && output->warns_of_meters)
        summary_warn_of_meters(&output->summary);
    if (!output->has_warned_of_agents)
        summary_warn_of_agents(&output->summary);
    output->has_warned_of_agents |= output->summary.without_agent.count > 0;
    if (output->round == ROUND_OPENING)
        writer_link_await_file(&output->writer);
}

int output_close(struct output *output, bool prints_summary)
{
    writer_link_close(&output->writer, false);
    if (prints_summary)
        summary_print(&output->summary, &output->attributes, &output->records.last, &output->writer);
    return writer_link_is_sound(&output->writer) ? PM_MPI_OK : PM_MPI_FILE_ERROR;
}
