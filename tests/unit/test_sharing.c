/* The allocation of a shared node's energy, and the variables that name a job's GPUs. */
#include "unit.h"

#include "agent/share/visible_devices.h"
#include "analysis/run/allocation.h"
#include "common/base/text.h"

static struct node_row blank_node(void)
{
    struct node_row node;
    table_blank_row(&nodes_table, &node);
    text_copy(node.scope, sizeof node.scope, "node");
    node.own_gpus = -1;
    node.cpus = 128;
    node.time_s = 100;
    return node;
}

/* Each job's CPUs have a power of their own. The job's true cost is anything from what it adds to the node's power, to
 * that and all of the idle power. */
TEST(the_bounds_hold_what_the_job_added_and_that_with_all_idle_energy)
{
    for (int trial = 0; trial < 10000; trial++) {
        struct node_row node = blank_node();
        const double own_cpus = random_between(1, 120), other_cpus = random_between(2, 128 - own_cpus);
        const double idle_w = random_between(100, 300), least_w = random_between(0.2, 1.5) * idle_w / 128;
        const double own_w = own_cpus * least_w * random_between(1, 3),
                     other_w = other_cpus * least_w * random_between(1, 3);
        node.energy_j[COMPONENT_TOTAL] = (idle_w + own_w + other_w) * node.time_s;
        node.busy_cpus = own_cpus + other_cpus;
        node.own_cpu_share = own_cpus / node.busy_cpus;
        node.idle_power_w = trial % 2 ? idle_w : NAN;
        const struct allocation allocation = allocation_of_run(&node, 1, node.energy_j[COMPONENT_TOTAL]);
        assert_true(allocation.busy_nodes == 1 && allocation.low_j > 0 && allocation.low_j <= own_w * node.time_s);
        assert_true(allocation.high_j >= (own_w + idle_w) * node.time_s &&
                    allocation.high_j < node.energy_j[COMPONENT_TOTAL]);
        assert_true(allocation.low_j <= allocation.energy_j && allocation.energy_j <= allocation.high_j);
        assert_near(allocation_cpu_share(&allocation), node.own_cpu_share, 1e-12);
    }
}

TEST(two_hosts_of_one_machine_are_not_each_others_neighbours)
{
    struct node_row nodes[] = {blank_node(), blank_node()};
    for (int i = 0; i < 2; i++) {
        text_format(nodes[i].host, sizeof nodes[i].host, "pod%d", i);
        nodes[i].machine_id = 7;
        nodes[i].busy_cpus = 128;
        nodes[i].own_cpu_share = 0.5;
        nodes[i].energy_j[COMPONENT_TOTAL] = i == 0 ? 1000 : 0;
    }
    const struct allocation allocation = allocation_of_run(nodes, 2, 1000);
    assert_true(allocation.busy_nodes == 0 && allocation.energy_j == 1000 && allocation_cpu_share(&allocation) == 1);
    nodes[1].own_cpu_share = NAN;
    assert_true(isnan(allocation_of_run(nodes, 2, 1000).energy_j));
}

static struct visible_devices select_from_four(const char *value)
{
    struct visible_devices devices = {{{0, "GPU-aa"}, {1, "GPU-bb"}, {2, "GPU-cc"}, {3, "GPU-dd"}}, 4};
    visible_devices_select(&devices, value);
    return devices;
}

TEST(visible_devices_are_those_named_in_their_order)
{
    static const char *const separators[] = {",", ", ", " ,", " "}, *const uuids[] = {"GPU-a", "gpu-bb", "GPU-C",
                                                                                      "GPU-dd"};
    for (int trial = 0; trial < 1000; trial++) {
        char value[128] = "";
        size_t named[4];
        const size_t count = (size_t)random_between(0, 5);
        for (size_t i = 0; i < count; i++) {
            named[i] = (size_t)random_between(0, 4);
            if (trial % 2)
                text_join(value, sizeof value, separators[trial / 2 % 4], "%zu", named[i]);
            else
                text_join(value, sizeof value, separators[trial / 2 % 4], "%s", uuids[named[i]]);
        }
        const struct visible_devices devices = select_from_four(value);
        assert_int_equal(devices.count, count);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(devices.list[i].sensor, named[i]);
    }
    assert_true(select_from_four("2,-1,1").count == 1 && select_from_four("NoDevFiles").count == 0);
    assert_true(select_from_four("MIG-0e1f").count == 4 && select_from_four(NULL).count == 4);
}

RUN_TESTS(cmocka_unit_test(the_bounds_hold_what_the_job_added_and_that_with_all_idle_energy),
          cmocka_unit_test(two_hosts_of_one_machine_are_not_each_others_neighbours),
          cmocka_unit_test(visible_devices_are_those_named_in_their_order))
