#include "node_monitor/delivery.h"

#include "common/base/text.h"
#include "node_monitor/disk_worker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void find_places(struct delivery *delivery)
{
    if (delivery->places.count == 0)
        job_claim_find_places(delivery->settings.output, &delivery->places);
}

static bool claim_place(struct delivery *delivery, const char *place)
{
    char folder[PATH_MAX];
    const bool is_first = delivery->claim.is_from_first_node;
    disk_worker_note_progress();
    if (mkdir(job_claim_folder(folder, place, &delivery->claim), 0777) != 0)
        return false;
    if (is_first)
        part_folder_lock(folder);
    /* Even if the claim can't be written, the folder serves this node. */
    job_claim_write(place, delivery->run_key, &delivery->claim, is_first);
    return true;
}

static void make_claim(struct delivery *delivery, bool is_first)
{
    struct part_folders *places = &delivery->places;
    const bool is_only_node = delivery->job.ranks > 0 && delivery->job.node_ranks >= delivery->job.ranks;
    delivery->claim = (struct job_claim){.version = PM_MPI_VERSION,
                                         .number = job_identity_unique_key(),
                                         .is_from_first_node = is_first,
                                         .settings = delivery->settings};
    delivery->is_own_claim = true;
    size_t made = 0;
    for (size_t i = 0; i < places->count && !(is_only_node && made > 0); i++)
        if (claim_place(delivery, places->paths[i]) && made++ == 0)
            delivery->place = i;
    if (made > 0)
        return;
    /* No place can be written to. A part in the temporary folder can still give the closing summary. */
    delivery->place = min_size(places->count, MAX_PART_FOLDERS - 1);
    places->count = delivery->place + 1;
    text_copy(places->paths[delivery->place], PATH_MAX, text_is_blank(getenv("TMPDIR")) ? "/tmp" : getenv("TMPDIR"));
    claim_place(delivery, places->paths[delivery->place]);
}

/* Removes a claim that this node made in the first node's absence. Such a claim's folders go once they are empty. */
static void leave_claim(const struct delivery *delivery, const struct job_claim *claim, bool is_own)
{
    char folder[PATH_MAX];
    for (size_t i = 0; claim->number && !claim->is_from_first_node && i < delivery->places.count; i++) {
        if (is_own)
            job_claim_remove(delivery->places.paths[i], delivery->run_key, claim->number);
        rmdir(job_claim_folder(folder, delivery->places.paths[i], claim));
    }
}

static int move_part(struct delivery *delivery, const struct job_claim *claim, size_t place)
{
    char folder[PATH_MAX];
    disk_worker_note_progress();
    return part_file_place(&delivery->part, job_claim_folder(folder, delivery->places.paths[place], claim));
}

static void move_to_new_claim(struct delivery *delivery, bool is_first, bool has_part)
{
    static struct job_claim old;
    const bool was_own = delivery->is_own_claim;
    old = delivery->claim;
    make_claim(delivery, is_first);
    if (has_part)
        delivery->part.error = move_part(delivery, &delivery->claim, delivery->place);
    leave_claim(delivery, &old, was_own);
}

void delivery_claim_job(struct delivery *delivery)
{
    find_places(delivery);
    move_to_new_claim(delivery, true, delivery->part.folder[0]);
}

static bool is_better(const struct job_claim *claim, const struct job_claim *than)
{
    return claim->is_from_first_node != than->is_from_first_node ? claim->is_from_first_node
                                                                 : claim->number < than->number;
}

bool delivery_find_claim(struct delivery *delivery, struct job_claim *claim, size_t *place)
{
    static struct job_claim found;
    find_places(delivery);
    claim->number = 0;
    /* The place of the last claim comes first, so that a node which follows the first node looks at one file. */
    for (size_t i = 0; i < delivery->places.count && !(claim->number && claim->is_from_first_node); i++) {
        const size_t index = (delivery->place + i) % delivery->places.count;
        if (job_claim_read(delivery->places.paths[index], delivery->run_key, &found) &&
            found.number != delivery->refused_number && (!claim->number || is_better(&found, claim))) {
            *claim = found;
            *place = index;
        }
        disk_worker_note_progress();
    }
    return claim->number != 0;
}

/* Moves the part to the claim's folder, and returns whether it is there. */
static bool follow(struct delivery *delivery, const struct job_claim *claim, size_t place)
{
    if (claim->number != delivery->claim.number) {
        const int error = move_part(delivery, claim, place);
        if (error == EEXIST)
            delivery->refused_number = claim->number;
        if (error)
            return false;
        leave_claim(delivery, &delivery->claim, delivery->is_own_claim);
        delivery->is_own_claim = false;
        delivery->place = place;
    }
    delivery->claim = *claim;
    return true;
}

void delivery_place_part(struct delivery *delivery)
{
    static struct job_claim best;
    struct part_file *part = &delivery->part;
    size_t place;
    if (delivery_is_first(delivery) && !part->folder[0] && !part->error)
        part->error = move_part(delivery, &delivery->claim, delivery->place);
    if (delivery_is_first(delivery) || part->error ||
        (delivery_find_claim(delivery, &best, &place) && follow(delivery, &best, place)))
        return;
    /* The first node may have given up on this node, and removed the folder. */
    if (!part->folder[0] || access(part->folder, F_OK) != 0)
        move_to_new_claim(delivery, false, true);
}

void delivery_move_to_key(struct delivery *delivery, uint64_t run_key)
{
    leave_claim(delivery, &delivery->claim, delivery->is_own_claim);
    delivery->run_key = run_key;
}

void delivery_list_folders(const struct delivery *delivery, struct part_folders *folders)
{
    folders->count = 0;
    for (size_t i = 0; delivery->claim.number && i < delivery->places.count; i++)
        if (access(job_claim_folder(folders->paths[folders->count], delivery->places.paths[i], &delivery->claim),
                   F_OK) == 0)
            folders->count++;
}

void delivery_remove_run(struct delivery *delivery, const char *kept)
{
    char folder[PATH_MAX];
    if (!kept)
        part_file_close(&delivery->part);
    for (size_t i = 0; delivery->claim.number && i < delivery->places.count; i++) {
        job_claim_folder(folder, delivery->places.paths[i], &delivery->claim);
        if (!kept || strcmp(folder, kept) != 0) {
            job_claim_remove(delivery->places.paths[i], delivery->run_key, delivery->claim.number);
            part_folder_remove(folder, disk_worker_note_progress);
        }
    }
}

void delivery_withdraw(struct delivery *delivery)
{
    part_file_remove(&delivery->part);
    if (delivery_is_first(delivery))
        delivery_remove_run(delivery, NULL);
    else
        leave_claim(delivery, &delivery->claim, delivery->is_own_claim);
}
