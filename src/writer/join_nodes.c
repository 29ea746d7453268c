#include "writer/join_nodes.h"

#include "writer/write_queue.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* A running node's last row is at most this old, plus one period of writing. */
#define LONGEST_LAG_S 3.0

/* By its wall clock, a node may begin this long before the first node's start or after its end. If it is further
 * off, the clock is taken to be wrong. */
#define LONGEST_STAGGER_S 60.0

enum { SPARE_DESCRIPTORS = 32 };

static void take_listed(const struct listed_part *part, void *listed)
{
    buffer_append(listed, part, sizeof *part);
}

static int by_name_finished_first(const void *a, const void *b)
{
    const struct listed_part *first = a, *second = b;
    const int by_name = strcmp(first->name, second->name);
    return by_name ? by_name : second->is_done - first->is_done;
}

static int by_rank(const void *a, const void *b)
{
    const struct part *first = &((const struct join_node *)a)->part, *second = &((const struct join_node *)b)->part;
    if ((first->facts.covered_ranks == 0) != (second->facts.covered_ranks == 0))
        return first->facts.covered_ranks == 0 ? 1 : -1;
    if (first->facts.node.rank != second->facts.node.rank)
        return first->facts.node.rank < second->facts.node.rank ? -1 : 1;
    return strcmp(first->file.name, second->file.name);
}

/* Opening a file is what costs on a shared file system, so parts stay open as far as the limit allows. */
static size_t count_descriptors(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    return limit.rlim_cur > SPARE_DESCRIPTORS ? limit.rlim_cur - SPARE_DESCRIPTORS : 0;
}

static void open_parts(struct join_nodes *nodes, const struct part_folders *folders)
{
    struct buffer listing = {0};
    part_folders_list(folders, take_listed, &listing);
    struct listed_part *files = (struct listed_part *)listing.bytes;
    const size_t count = listing.size / sizeof *files, descriptors = count_descriptors();
    nodes->list = count > 0 ? calloc(count, sizeof *nodes->list) : NULL;
    if (nodes->list) {
        qsort(files, count, sizeof *files, by_name_finished_first);
        for (size_t i = 0; i < count; i++, nodes->note_progress())
            if (nodes->count == 0 || strcmp(files[i].name, nodes->list[nodes->count - 1].part.file.name) != 0)
                nodes->count += part_open(&nodes->list[nodes->count].part, &files[i], nodes->count < descriptors);
        qsort(nodes->list, nodes->count, sizeof *nodes->list, by_rank);
    }
    buffer_free(&listing);
}

/* How long after `first` a part began. The nodes of one MPI_Init leave it together, whatever their wall clocks say. */
static double start_after(const struct part *part, const struct part *first)
{
    const double by_init_s = part->facts.since_init_s - first->facts.since_init_s,
                 by_wall_s = part->facts.start_unix_s - first->facts.start_unix_s;
    if (!isnan(by_init_s))
        return by_init_s;
    const bool is_plausible =
        by_wall_s > -part->last.time_s - LONGEST_STAGGER_S && by_wall_s < first->last.time_s + LONGEST_STAGGER_S;
    return is_plausible ? by_wall_s : 0;
}

static void place_in_time(struct join_nodes *nodes, bool job_is_over)
{
    struct join_node *const first = nodes->list, *const end = first + nodes->count;
    double earliest_s = 0, latest_s = 0, written_s = INFINITY;
    for (struct join_node *node = first; node < end; node++) {
        node->start_s = start_after(&node->part, &first->part);
        earliest_s = fmin(earliest_s, node->start_s);
    }
    for (struct join_node *node = first; node < end; node++) {
        node->start_s -= earliest_s;
        latest_s = fmax(latest_s, node->start_s + node->part.last.time_s);
    }
    const double lag_s = LONGEST_LAG_S + to_seconds(part_write_period((int)nodes->count));
    for (struct join_node *node = first; node < end; node++) {
        const double known_s = node->start_s + node->part.last.time_s;
        node->is_lost = !part_is_finished(&node->part) && (job_is_over || known_s < latest_s - lag_s);
        if (!part_is_finished(&node->part) && !node->is_lost)
            written_s = fmin(written_s, known_s);
    }
    nodes->have_ended = isinf(written_s);
    nodes->end_s = fmin(latest_s, written_s);
}

static int by_machine_and_place(const void *a, const void *b)
{
    const struct join_node *first = *(struct join_node *const *)a, *second = *(struct join_node *const *)b;
    const int64_t first_id = first->part.facts.node.machine_id, second_id = second->part.facts.node.machine_id;
    return first_id != second_id ? (first_id > second_id) - (first_id < second_id)
                                 : (first > second) - (first < second);
}

/* One host can have a second part, for workers that were spawned after its first had ended. */
static bool is_other_host_meanwhile(const struct join_node *a, const struct join_node *b)
{
    return strcmp(a->part.facts.node.host, b->part.facts.node.host) != 0 &&
           a->start_s <= b->start_s + b->part.last.time_s && b->start_s <= a->start_s + a->part.last.time_s;
}

static void find_second_hosts(struct join_nodes *nodes)
{
    void **order = calloc(nodes->count, sizeof *order);
    if (!order)
        return;
    for (size_t i = 0; i < nodes->count; i++)
        order[i] = &nodes->list[i];
    qsort(order, nodes->count, sizeof *order, by_machine_and_place);
    for (size_t i = 1, first = 0; i < nodes->count; i++) {
        struct join_node *node = order[i];
        const int64_t id = node->part.facts.node.machine_id;
        if (id == 0 || id != ((struct join_node *)order[first])->part.facts.node.machine_id)
            first = i;
        for (size_t j = first; j < i; j++) {
            const struct join_node *earlier = order[j];
            if (is_other_host_meanwhile(earlier, node))
                second_host_add_earlier(&node->second_host, earlier->part.facts.node.host,
                                        earlier->part.facts.node.gpu_devices);
        }
    }
    free(order);
}

void join_nodes_open(struct join_nodes *nodes, const struct join_request *request, void (*note_progress)(void))
{
    *nodes = (struct join_nodes){.note_progress = note_progress};
    open_parts(nodes, &request->folders);
    if (nodes->count == 0)
        return;
    place_in_time(nodes, request->job != JOB_MAY_GO_ON);
    find_second_hosts(nodes);
}

void join_nodes_close(struct join_nodes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++)
        part_close(&nodes->list[i].part);
    free(nodes->list);
}

void join_nodes_await_queue(const struct join_nodes *nodes)
{
    while (!write_queue_await_room(true))
        nodes->note_progress();
}
