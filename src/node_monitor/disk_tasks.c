#include "node_monitor/disk_tasks.h"

#include "common/base/message.h"
#include "common/base/units.h"
#include "node_monitor/disk_worker.h"

#include <string.h>

#define POLL_PERIOD (50 * MILLISECOND)

struct disk_state disk = {.file.delivery = &disk.delivery};

void disk_task_create_rendezvous(void)
{
    if (disk.is_first && !delivery_is_first(&disk.delivery))
        delivery_create_rendezvous(&disk.delivery);
}

void disk_task_open_file(void)
{
    job_file_open(&disk.file);
}

void disk_task_find_rendezvous(void)
{
    size_t place;
    if (!delivery_find_rendezvous(&disk.delivery, &disk.found, &place) || !disk.found.is_from_first_node)
        disk.found.number = 0;
}

static void write_rows(void)
{
    struct unwritten *unwritten = &disk.unwritten;
    part_file_append(&disk.delivery.part, &unwritten->seconds, unwritten->last_second_is_provisional,
                     &unwritten->marks);
    buffer_free(&unwritten->seconds);
    buffer_free(&unwritten->marks);
}

void disk_task_write(void)
{
    struct buffer *tables = &disk.unwritten.tables;
    disk_task_create_rendezvous();
    if (tables->size > 0)
        delivery_place_part(&disk.delivery);
    write_rows();
    if (tables->size > 0)
        part_file_checkpoint(&disk.delivery.part, tables);
    buffer_free(tables);
    if (disk.is_first)
        job_file_update(&disk.file);
}

/* After a short run, the first node may have yet to make its rendezvous file. If that node has called MPI_Init and this
 * node has not, the rendezvous file has another key. */
static void await_first_rendezvous(struct delivery *delivery)
{
    const uint64_t own_key = delivery->run_key, mpi_key = run_key_of_mpi(delivery->job.key);
    for (const int64_t deadline = disk.file.begin + job_file_arrival_timeout(delivery);; clock_nap(POLL_PERIOD)) {
        disk_task_find_rendezvous();
        if (!disk.found.number && own_key != mpi_key) {
            delivery->run_key = mpi_key;
            disk_task_find_rendezvous();
            delivery->run_key = own_key;
            if (disk.found.number) {
                delivery_move_to_key(delivery, mpi_key);
                return;
            }
        }
        if (disk.found.number || clock_now() >= deadline)
            return;
    }
}

static void tell_of_failure(const struct part_file *part)
{
    const struct part_row *closing = &part->head.facts.closing;
    message("cannot write this node's part in %s: %s. The node used %s in %s.",
            part->folder[0] ? part->folder : "any folder", strerror(part->error),
            show_joules(closing->contribution.measures.energy_j[COMPONENT_TOTAL]).text,
            show_seconds(closing->time_s).text);
}

void disk_task_finish(void)
{
    struct delivery *delivery = &disk.delivery;
    disk_task_create_rendezvous();
    if (!disk.is_first && !disk.part_is_carried && !delivery->rendezvous.is_from_first_node)
        await_first_rendezvous(delivery);
    delivery_place_part(delivery);
    write_rows();
    part_file_finish(&delivery->part, &disk.unwritten.tables, disk.details_size);
    disk_worker_note_progress();
    if (disk.part_is_carried && !part_file_pack(&delivery->part, &disk.carried_part))
        disk.carried_part.size = 0;
    if (disk.is_first && delivery->part.error)
        tell_of_failure(&delivery->part);
    /* Two node monitors on one node of an MPI job cover the same time, and the node must count only once. */
    if (disk.part_is_carried || (delivery->kind == RUN_OF_MPI && delivery_is_second_of_node(delivery)))
        delivery_withdraw(delivery);
    else
        job_file_finish(&disk.file, disk.has_finalized);
}

void disk_task_store(void)
{
    char folder[PATH_MAX];
    const struct delivery *delivery = &disk.delivery;
    disk_task_create_rendezvous();
    rendezvous_folder(folder, delivery->places.paths[delivery->place], &delivery->rendezvous);
    part_file_unpack(folder, disk.carried_part.bytes, disk.carried_part.size);
    buffer_free(&disk.carried_part);
}

void disk_task_cancel(void)
{
    job_file_discard(&disk.file);
    delivery_withdraw(&disk.delivery);
}
