#include "analysis/run/allocation.h"

#include <stdlib.h>
#include <string.h>

/* System services, the launcher and the rounding of CPU times come to less than this. */
#define QUIET_CPUS 0.25
#define QUIET_SHARE_OF_CPUS 0.01
#define QUIET_CPU_S 0.05

/* One busy CPU adds at most this many times the power that another adds. */
#define MOST_POWER_RATIO 3.0

/* A node with every CPU busy draws at least this share more than when it idles. */
#define LEAST_RISE_WHEN_BUSY 0.2

struct bounded {
    double value, low, high;
};

/* The hosts of one machine. Its energy is that of all of them, and so is the job's CPU time. */
struct machine {
    const struct node_row *first;
    double total_j, gpu_j, own_gpu_j, own_cpu_share;
    int own_gpus; /* -1 if unknown */
};

static bool others_were_busy(const struct machine *machine)
{
    const struct node_row *node = machine->first;
    return node->busy_cpus * (1 - machine->own_cpu_share) >
           fmax(QUIET_CPUS, QUIET_SHARE_OF_CPUS * node->cpus) + QUIET_CPU_S / node->time_s;
}

static bool has_spare_gpus(const struct machine *machine)
{
    return machine->own_gpus >= 0 && machine->own_gpus < machine->first->gpus;
}

/* The job's share of the energy that is not the GPUs'. The idle energy may be anyone's. */
static struct bounded share_of_rest(const struct machine *machine)
{
    const struct node_row *node = machine->first;
    const double own = machine->own_cpu_share, others = 1 - own, load = fmin(1, node->busy_cpus / fmax(1, node->cpus));
    if (!others_were_busy(machine))
        return (struct bounded){.value = 1, .low = fmax(0, 1 - MOST_POWER_RATIO * others * load), .high = 1};
    const double measured_idle = node->idle_power_w * node->time_s / machine->total_j;
    /* The idle power includes that of the GPUs, and so says little of the rest. */
    const double dynamic = isnan(measured_idle) || machine->gpu_j > 0 ? 1 - 1 / (1 + LEAST_RISE_WHEN_BUSY * load)
                                                                      : fmax(0, 1 - measured_idle);
    return (struct bounded){.value = own,
                            .low = dynamic * own / (own + MOST_POWER_RATIO * others),
                            .high = 1 - dynamic * others / (others + MOST_POWER_RATIO * own)};
}

static struct bounded energy_of_gpus(const struct machine *machine, double share)
{
    const double gpu_j = machine->gpu_j;
    if (machine->own_gpus < 0 || machine->first->gpus == 0 || isnan(machine->own_gpu_j))
        return (struct bounded){
            .value = share * gpu_j, .low = share < 1 || has_spare_gpus(machine) ? 0 : gpu_j, .high = gpu_j};
    const double own_j = has_spare_gpus(machine) ? fmin(gpu_j, machine->own_gpu_j) : gpu_j;
    return (struct bounded){.value = own_j, .low = own_j, .high = gpu_j};
}

static void add_machine(struct allocation *sum, struct machine *machine)
{
    const struct node_row *node = machine->first;
    machine->own_cpu_share = machine->own_cpu_share > 1 ? 1 : machine->own_cpu_share;
    machine->gpu_j = fmin(machine->gpu_j, machine->total_j);
    sum->busy_cpu_s += node->busy_cpus * node->time_s;
    sum->own_cpu_s += node->busy_cpus * node->time_s * machine->own_cpu_share;
    sum->busy_nodes += others_were_busy(machine);
    sum->nodes_with_spare_gpus += has_spare_gpus(machine);
    if (isnan(machine->total_j))
        return;
    const double rest_j = isnan(machine->own_cpu_share) ? NAN : machine->total_j - machine->gpu_j;
    struct bounded rest = share_of_rest(machine);
    const struct bounded gpus = energy_of_gpus(machine, rest.value);
    /* A meter of the whole node also covers others' GPUs, which no other meter may have seen. */
    if (has_spare_gpus(machine) && strcmp(node->scope, scope_name(SCOPE_NODE)) == 0)
        rest.low = 0;
    sum->energy_j += rest.value * rest_j + gpus.value;
    sum->low_j += rest.low * rest_j + gpus.low;
    sum->high_j += rest.high * rest_j + gpus.high;
}

static void add_host(struct machine *machine, const struct node_row *node)
{
    machine->total_j = add_measured(machine->total_j, node->energy_j[COMPONENT_TOTAL]);
    machine->gpu_j = add_measured(machine->gpu_j, node->energy_j[COMPONENT_GPU]);
    machine->own_cpu_share += node->own_cpu_share;
    /* A second host whose GPUs have no energy has the same GPUs as the first. */
    if (node->own_gpus >= 0 && (node == machine->first || !isnan(node->energy_j[COMPONENT_GPU]))) {
        machine->own_gpus = (machine->own_gpus < 0 ? 0 : machine->own_gpus) + node->own_gpus;
        machine->own_gpu_j += node->own_gpu_energy_j;
    }
}

static int by_machine_and_place(const void *a, const void *b)
{
    const struct node_row *first = *(const struct node_row *const *)a, *second = *(const struct node_row *const *)b;
    if (first->machine_id != second->machine_id)
        return first->machine_id > second->machine_id ? 1 : -1;
    return (first > second) - (first < second);
}

static bool is_second_host(const struct node_row *node, const struct node_row *first)
{
    return first->machine_id != 0 && node->machine_id == first->machine_id && strcmp(node->host, first->host) != 0;
}

struct allocation allocation_of_run(const struct node_row *nodes, size_t count, double total_j)
{
    const void **order = count > 0 ? calloc(count, sizeof *order) : NULL;
    if (!order)
        return (struct allocation){.busy_cpu_s = NAN, .own_cpu_s = NAN, .energy_j = NAN, .low_j = NAN, .high_j = NAN};
    struct allocation sum = {0};
    double nodes_j = 0;
    for (size_t i = 0; i < count; i++) {
        order[i] = &nodes[i];
        nodes_j = add_measured(nodes_j, nodes[i].energy_j[COMPONENT_TOTAL]);
    }
    qsort(order, count, sizeof *order, by_machine_and_place);
    for (size_t i = 0; i < count;) {
        struct machine machine = {.first = order[i], .total_j = NAN, .own_gpus = -1};
        do
            add_host(&machine, order[i++]);
        while (i < count && is_second_host(order[i], machine.first));
        add_machine(&sum, &machine);
    }
    free(order);
    const double scale = nodes_j > 0 ? total_j / nodes_j : NAN;
    sum.energy_j *= scale;
    sum.low_j *= scale;
    sum.high_j *= scale;
    allocation_limit(&sum, total_j);
    return sum;
}

void allocation_add(struct allocation *sum, const struct allocation *step, double kept_share)
{
    sum->busy_cpu_s += step->busy_cpu_s * kept_share;
    sum->own_cpu_s += step->own_cpu_s;
    sum->energy_j += step->energy_j;
    sum->low_j += step->low_j * kept_share;
    sum->high_j += step->high_j;
    sum->busy_nodes += step->busy_nodes;
    sum->nodes_with_spare_gpus += step->nodes_with_spare_gpus;
}

void allocation_limit(struct allocation *allocation, double total_j)
{
    double *const energies[] = {&allocation->energy_j, &allocation->low_j, &allocation->high_j};
    for (size_t i = 0; i < COUNT_OF(energies); i++)
        if (*energies[i] > total_j || isnan(total_j))
            *energies[i] = total_j;
}
