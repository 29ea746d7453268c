#include "node_monitor/job_file.h"

#include "common/base/message.h"
#include "common/base/text.h"
#include "common/output/summary.h"
#include "common/settings/budgets.h"
#include "node_monitor/disk_worker.h"
#include "node_monitor/part_survey.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void job_file_open(struct job_file *file)
{
    static struct writer_start start;
    const struct rendezvous *rendezvous = &file->delivery->rendezvous;
    const struct settings *settings = &rendezvous->settings;
    char problem[NOTE_SIZE];
    if (file->is_open)
        return;
    file->is_open = true;
    delivery_list_folders(file->delivery, &file->request.folders);
    start = (struct writer_start){
        .attributes = file->attributes, .counters = settings->counters, .has_functions = settings->functions};
    /* Several nodes may write the file in turn, and they must give the run one id. */
    start.attributes.run_id = run_id_of(rendezvous->number);
    text_copy(start.archive, sizeof start.archive, settings->archive);
    part_folders_to_text(&file->request.folders, start.attributes.parts, sizeof start.attributes.parts);
    text_copy(start.path, sizeof start.path, rendezvous->file_path[0] ? rendezvous->file_path : settings->output);
    if (delivery_is_second_of_node(file->delivery))
        text_join(start.path, sizeof start.path, ".", "rank%d.h5", file->delivery->job.rank);
    if (!writer_link_open(&file->writer, &start, problem, sizeof problem))
        message("%s. No file is written.", problem);
    file->writer.note_progress = disk_worker_note_progress;
    writer_link_await_path(&file->writer);
}

void job_file_update(struct job_file *file)
{
    job_file_open(file);
    writer_link_progress(&file->writer, clock_now());
    file->request.job = JOB_MAY_GO_ON;
    /* The run's summary in an archive goes on when its file can't. */
    const bool is_wanted = writer_link_is_sound(&file->writer) ||
                           (file->delivery->rendezvous.settings.archive[0] && !file->writer.is_lost);
    if (!file->writer.awaited_join && is_wanted &&
        budget_checkpoint_is_due(&file->last_join, clock_now() - file->begin, file->delivery->job.nodes,
                                 file->joined.work))
        writer_link_join(&file->writer, &file->request, &file->joined);
}

void job_file_discard(struct job_file *file)
{
    if (file->is_open)
        writer_link_close(&file->writer, true);
    file->is_open = false;
}

/* Where nodes share no folder, each writes a file of its own, and the first node has told the user why. */
static bool leaves_messages_to_first_node(const struct job_file *file)
{
    const struct delivery *delivery = file->delivery;
    return !delivery->rendezvous.is_from_first_node && file->joined.summary.nodes == 1 &&
           delivery->job.node_index > 1 && part_folder_is_local(file->request.folders.paths[0]);
}

static void tell_user(struct job_file *file)
{
    const struct joined_run *joined = &file->joined;
    const struct run_attributes *attributes = &joined->attributes;
    const char *host = file->delivery->part.head.facts.node.host;
    if (joined->summary.nodes == 0 || leaves_messages_to_first_node(file))
        return;
    if (!file->has_warned_of_meters)
        summary_warn_of_meters(&joined->summary);
    summary_warn_of_agents(&joined->summary);
    if (joined->fewest_marks != joined->most_marks)
        message("nodes made different numbers of marks, from %" PRId64 " to %" PRId64
                ". The total is right, but rows may add up different steps: make the same marks on every rank.",
                joined->fewest_marks, joined->most_marks);
    else
        summary_warn_of_mismatches(joined->mismatched_marks);
    if (delivery_is_second_of_node(file->delivery))
        message("the job has another run on %s, so this one has a file of its own. pm-mpi report adds the two up.",
                host);
    else if (attributes->unmeasured_ranks > 0)
        message("the file lacks the nodes of %d of the job's %d ranks. Either no process there had pm_mpi, or they "
                "share no folder with %s. Start every rank with pm-mpi run, or pass LD_PRELOAD to all of them. Then "
                "write to a folder that all nodes share, or set PM_MPI_ALL_RANKS=1 on every rank to send the parts "
                "over MPI.",
                attributes->unmeasured_ranks, attributes->ranks, host);
    if (!file->delivery->rendezvous.settings.quiet)
        summary_print(&joined->summary, attributes, &joined->last, &file->writer);
}

static void join_and_close(struct job_file *file)
{
    job_file_open(file);
    writer_link_await_join(&file->writer);
    writer_link_join(&file->writer, &file->request, &file->joined);
    writer_link_await_join(&file->writer);
    if (file->writer.awaited_join)
        file->joined.summary.nodes = 0;
    writer_link_close(&file->writer, file->joined.summary.nodes == 0 && !file->writer.is_lost);
    file->is_open = false;
    const bool has_file = file->joined.summary.nodes > 0 && !file->writer.is_lost;
    text_copy(file->outcome.path, sizeof file->outcome.path, has_file ? file->writer.status.path : "");
    file->outcome.is_final = file->request.job != JOB_MAY_GO_ON;
}

/* The nodes that are still running may see only one of the folders, so this node's part moves there. */
static void move_part_to_running_nodes(struct job_file *file, const struct part_survey *survey)
{
    struct delivery *delivery = file->delivery;
    if (strcmp(survey->unfinished_folder, delivery->part.folder) != 0)
        part_file_place(&delivery->part, survey->unfinished_folder);
    if (survey->folders_of_others == 1)
        delivery_remove_run(delivery, survey->unfinished_folder);
    delivery_list_folders(delivery, &file->request.folders);
}

/* Notes the unfinished file in the rendezvous file, so that the last node can replace it, and releases the locks. */
static void leave_file_to_others(struct job_file *file)
{
    struct delivery *delivery = file->delivery;
    struct rendezvous *rendezvous = &delivery->rendezvous;
    struct stat status;
    char folder[PATH_MAX];
    if (stat(file->outcome.path, &status) == 0) {
        text_copy(rendezvous->file_path, sizeof rendezvous->file_path, file->outcome.path);
        rendezvous->file_inode = status.st_ino;
        rendezvous->file_size = status.st_size;
    }
    for (size_t i = 0; i < delivery->places.count; i++)
        if (access(rendezvous_folder(folder, delivery->places.paths[i], rendezvous), F_OK) == 0)
            rendezvous_write(delivery->places.paths[i], delivery->run_key, rendezvous, true);
    for (size_t i = 0; i < file->request.folders.count; i++)
        part_folder_unlock(file->request.folders.paths[i]);
}

/* The node must hold the lock. Returns whether the file is left for another node to finish. */
static bool write_file(struct job_file *file, bool has_finalized)
{
    static struct part_survey survey;
    struct delivery *delivery = file->delivery;
    delivery_list_folders(delivery, &file->request.folders);
    const enum parts_state state = part_survey_await(&survey, &file->request.folders, delivery, has_finalized,
                                                     file->begin + job_file_arrival_timeout(delivery));
    if (state == PARTS_GROWING)
        file->request.job = JOB_MAY_GO_ON;
    else if (state == PARTS_DONE || has_finalized)
        file->request.job = JOB_HAS_FINISHED;
    else
        file->request.job = JOB_HAS_STOPPED;
    if (state == PARTS_GROWING)
        move_part_to_running_nodes(file, &survey);
    join_and_close(file);
    if (state != PARTS_GROWING)
        tell_user(file);
    const bool is_in_file = writer_link_is_sound(&file->writer) || file->joined.summary.nodes == 0;
    if (file->request.job == JOB_HAS_FINISHED && is_in_file && !file->writer.is_lost) {
        delivery_remove_run(delivery, NULL);
        return false;
    }
    if (state != PARTS_GROWING)
        message("the nodes' parts are kept in %s, where pm-mpi report can read them.", delivery->part.folder);
    leave_file_to_others(file);
    return file->request.job != JOB_HAS_FINISHED;
}

/* False if the unfinished file is out of this node's reach. Another file of the same name is not removed. */
static bool remove_unfinished_file(const struct rendezvous *rendezvous)
{
    struct stat status;
    return rendezvous->file_inode == 0 ||
           (stat(rendezvous->file_path, &status) == 0 && status.st_ino == rendezvous->file_inode &&
            status.st_size == rendezvous->file_size && unlink(rendezvous->file_path) == 0);
}

static bool are_all_done(struct job_file *file)
{
    static struct part_survey survey;
    delivery_list_folders(file->delivery, &file->request.folders);
    part_survey_take(&survey, &file->request.folders, file->delivery);
    return survey.unfinished == 0;
}

/* Takes the lock if every part is finished. A node that finishes while another holds the lock just leaves, so a node
 * that releases the lock checks the parts once more. */
static bool lock_as_last(struct job_file *file)
{
    const char *folder = file->delivery->part.folder;
    while (part_folder_lock(folder)) {
        if (are_all_done(file))
            return true;
        part_folder_unlock(folder);
        if (!are_all_done(file))
            break;
    }
    return false;
}

void job_file_finish(struct job_file *file, bool has_finalized)
{
    static struct rendezvous latest;
    struct delivery *delivery = file->delivery;
    size_t place;
    for (bool has_lock = delivery_is_first(delivery); has_lock || lock_as_last(file); has_lock = false) {
        if (!has_lock && delivery_find_rendezvous(delivery, &latest, &place) &&
            latest.number == delivery->rendezvous.number)
            delivery->rendezvous = latest;
        if (!remove_unfinished_file(&delivery->rendezvous)) {
            message("the job's last node can't reach %s, so the nodes' parts are kept in %s. pm-mpi report reads them "
                    "with that file, or by themselves.",
                    delivery->rendezvous.file_path, delivery->part.folder);
            part_folder_unlock(delivery->part.folder);
            return;
        }
        if (!write_file(file, has_finalized))
            return;
    }
}
