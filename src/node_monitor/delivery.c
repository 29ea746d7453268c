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
        rendezvous_find_places(delivery->settings.output, &delivery->places);
}

static bool rendezvous_place(struct delivery *delivery, const char *place)
{
    char folder[PATH_MAX];
    const bool is_first = delivery->rendezvous.is_from_first_node;
    disk_worker_note_progress();
    if (mkdir(rendezvous_folder(folder, place, &delivery->rendezvous), 0777) != 0)
        return false;
    if (is_first)
        part_folder_lock(folder);
    /* Even if the rendezvous file can't be written, the folder serves this node. */
    rendezvous_write(place, delivery->run_key, &delivery->rendezvous, is_first);
    return true;
}

static void make_rendezvous(struct delivery *delivery, bool is_first)
{
    struct part_folders *places = &delivery->places;
    const bool is_only_node = delivery->job.ranks > 0 && delivery->job.node_ranks >= delivery->job.ranks;
    delivery->rendezvous = (struct rendezvous){.version = PM_MPI_VERSION,
                                               .number = job_identity_unique_key(),
                                               .is_from_first_node = is_first,
                                               .settings = delivery->settings};
    delivery->is_own_rendezvous = true;
    size_t made = 0;
    for (size_t i = 0; i < places->count && !(is_only_node && made > 0); i++)
        if (rendezvous_place(delivery, places->paths[i]) && made++ == 0)
            delivery->place = i;
    if (made > 0)
        return;
    /* No place can be written to. A part in the temporary folder can still give the closing summary. */
    delivery->place = min_size(places->count, MAX_PART_FOLDERS - 1);
    places->count = delivery->place + 1;
    text_copy(places->paths[delivery->place], PATH_MAX, text_is_blank(getenv("TMPDIR")) ? "/tmp" : getenv("TMPDIR"));
    rendezvous_place(delivery, places->paths[delivery->place]);
}

/* Removes a rendezvous file that this node made in the first node's absence. Such a rendezvous file's folders go once
 * they are empty. */
static void leave_rendezvous(const struct delivery *delivery, const struct rendezvous *rendezvous, bool is_own)
{
    char folder[PATH_MAX];
    for (size_t i = 0; rendezvous->number && !rendezvous->is_from_first_node && i < delivery->places.count; i++) {
        if (is_own)
            rendezvous_remove(delivery->places.paths[i], delivery->run_key, rendezvous->number);
        rmdir(rendezvous_folder(folder, delivery->places.paths[i], rendezvous));
    }
}

static int move_part(struct delivery *delivery, const struct rendezvous *rendezvous, size_t place)
{
    char folder[PATH_MAX];
    disk_worker_note_progress();
    return part_file_place(&delivery->part, rendezvous_folder(folder, delivery->places.paths[place], rendezvous));
}

static void move_to_new_rendezvous(struct delivery *delivery, bool is_first, bool has_part)
{
    static struct rendezvous old;
    const bool was_own = delivery->is_own_rendezvous;
    old = delivery->rendezvous;
    make_rendezvous(delivery, is_first);
    if (has_part)
        delivery->part.error = move_part(delivery, &delivery->rendezvous, delivery->place);
    leave_rendezvous(delivery, &old, was_own);
}

void delivery_create_rendezvous(struct delivery *delivery)
{
    find_places(delivery);
    move_to_new_rendezvous(delivery, true, delivery->part.folder[0]);
}

static bool is_better(const struct rendezvous *rendezvous, const struct rendezvous *than)
{
    return rendezvous->is_from_first_node != than->is_from_first_node ? rendezvous->is_from_first_node
                                                                      : rendezvous->number < than->number;
}

bool delivery_find_rendezvous(struct delivery *delivery, struct rendezvous *rendezvous, size_t *place)
{
    static struct rendezvous found;
    find_places(delivery);
    rendezvous->number = 0;
    /* The place of the last rendezvous file comes first, so that a node which follows the first node looks at one file.
     */
    for (size_t i = 0; i < delivery->places.count && !(rendezvous->number && rendezvous->is_from_first_node); i++) {
        const size_t index = (delivery->place + i) % delivery->places.count;
        if (rendezvous_read(delivery->places.paths[index], delivery->run_key, &found) &&
            found.number != delivery->refused_number && (!rendezvous->number || is_better(&found, rendezvous))) {
            *rendezvous = found;
            *place = index;
        }
        disk_worker_note_progress();
    }
    return rendezvous->number != 0;
}

/* Moves the part to the rendezvous file's folder, and returns whether it is there. */
static bool follow(struct delivery *delivery, const struct rendezvous *rendezvous, size_t place)
{
    if (rendezvous->number != delivery->rendezvous.number) {
        const int error = move_part(delivery, rendezvous, place);
        if (error == EEXIST)
            delivery->refused_number = rendezvous->number;
        if (error)
            return false;
        leave_rendezvous(delivery, &delivery->rendezvous, delivery->is_own_rendezvous);
        delivery->is_own_rendezvous = false;
        delivery->place = place;
    }
    delivery->rendezvous = *rendezvous;
    return true;
}

void delivery_place_part(struct delivery *delivery)
{
    static struct rendezvous best;
    struct part_file *part = &delivery->part;
    size_t place;
    if (delivery_is_first(delivery) && !part->folder[0] && !part->error)
        part->error = move_part(delivery, &delivery->rendezvous, delivery->place);
    if (delivery_is_first(delivery) || part->error ||
        (delivery_find_rendezvous(delivery, &best, &place) && follow(delivery, &best, place)))
        return;
    /* The first node may have given up on this node, and removed the folder. */
    if (!part->folder[0] || access(part->folder, F_OK) != 0)
        move_to_new_rendezvous(delivery, false, true);
}

void delivery_move_to_key(struct delivery *delivery, uint64_t run_key)
{
    leave_rendezvous(delivery, &delivery->rendezvous, delivery->is_own_rendezvous);
    delivery->run_key = run_key;
}

void delivery_list_folders(const struct delivery *delivery, struct part_folders *folders)
{
    folders->count = 0;
    for (size_t i = 0; delivery->rendezvous.number && i < delivery->places.count; i++)
        if (access(rendezvous_folder(folders->paths[folders->count], delivery->places.paths[i], &delivery->rendezvous),
                   F_OK) == 0)
            folders->count++;
}

void delivery_remove_run(struct delivery *delivery, const char *kept)
{
    char folder[PATH_MAX];
    if (!kept)
        part_file_close(&delivery->part);
    for (size_t i = 0; delivery->rendezvous.number && i < delivery->places.count; i++) {
        rendezvous_folder(folder, delivery->places.paths[i], &delivery->rendezvous);
        if (!kept || strcmp(folder, kept) != 0) {
            rendezvous_remove(delivery->places.paths[i], delivery->run_key, delivery->rendezvous.number);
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
        leave_rendezvous(delivery, &delivery->rendezvous, delivery->is_own_rendezvous);
}
