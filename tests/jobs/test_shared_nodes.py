"""Nodes that the job shares with others."""
import os
import time

import pytest
from harness import install
from harness.launched import RUN, unmodified
from harness.machine import File, Machine
from harness.power import Steady
from pytest import approx

SPIN = "import time\nwhile time.process_time() < {}: pass"


def with_busy_cpus(cluster, cpus):
    """The node's /proc/stat then shows this many busy CPUs, whatever else runs on the real machine."""
    machine = Machine()
    ticks = os.sysconf("SC_CLK_TCK") * cpus
    machine.files["stat"] = File(lambda t: f"cpu  {int(t * ticks * 0.7)} 0 {int(t * ticks * 0.3)} 999 7 8 9 0\n", 0.01)
    cluster.add(machine, "proc")
    del cluster.machines["proc"]


def own_cpu_s(report):
    return report["own_cpu_share"] * report["per_node"][0]["busy_cpus"] * report["time_s"]


@pytest.mark.every_mpi
def test_the_share_of_linked_ranks_gives_an_allocation(cluster):
    cluster.add(Machine("rapl 0/package-0=200", Steady()))
    with_busy_cpus(cluster, 4)
    cluster.measure(2, "open burn,600 sleep,1000 close")
    report, text = cluster.json("report"), cluster.command("report").stdout
    # The rank that ends first spins in MPI for a moment.
    assert own_cpu_s(report) == approx(1.25, abs=0.2) and report["per_node"][0]["busy_cpus"] == approx(4, rel=0.03)
    assert report["own_energy_j"] == approx(report["own_cpu_share"] * report["energy_j"])
    assert 0 < report["own_energy_low_j"] < report["own_energy_j"] < report["own_energy_high_j"] < report["energy_j"]
    assert "Allocation" in text and "Other processes were busy on the node" in text


def test_a_launched_program_has_the_time_of_its_children_ended_or_not(cluster):
    cluster.add(Machine("rapl 0/package-0=200", Steady()))
    with_busy_cpus(cluster, 4)
    script = f'/usr/bin/python3 -c "{SPIN.format(0.5)}"; /usr/bin/python3 -c "{SPIN.format(0.4)}" | cat'
    cluster.command("run", "sh", "-c", script)
    assert own_cpu_s(cluster.json("report")) == approx(0.95, abs=0.1)


def test_a_task_that_ends_early_keeps_its_time(cluster):
    cluster.add(Machine("rapl 0/package-0=200", Steady()))
    with_busy_cpus(cluster, 4)
    script = f'/usr/bin/python3 -c "{SPIN.format(0.5)}"; sleep $OMPI_COMM_WORLD_RANK$PMI_RANK'
    cluster.run(2, *RUN, "sh", "-c", script)
    assert own_cpu_s(cluster.json("report")) == approx(1.05, abs=0.1)


def test_a_real_neighbour_is_seen(cluster):
    cluster.add(Machine("cray node=200", Steady()))
    neighbour = cluster.spawn(["/usr/bin/python3", "-c", SPIN.format(60)])
    job = cluster.drive(1, "open await,go close").wait_for("open")

    def neighbours_cpu_s():
        return int(open(f"/proc/{neighbour.process.pid}/schedstat").read().split()[0]) * 1e-9
    before = neighbours_cpu_s()
    time.sleep(2)
    used = neighbours_cpu_s() - before
    cluster.release()
    job.finish()
    report = cluster.json("report")
    assert own_cpu_s(report) / report["own_cpu_share"] - own_cpu_s(report) > 0.9 * used
    assert report["own_energy_j"] < 0.3 * report["energy_j"]


def test_a_job_alone_has_all_the_energy(cluster):
    cluster.add(Machine("rapl 0/package-0=200", Steady()))
    with_busy_cpus(cluster, 0.05)
    cluster.measure(1, "open sleep,1000 close")
    report, text = cluster.json("report"), cluster.command("report").stdout
    assert report["own_energy_j"] == report["own_energy_high_j"] == approx(report["energy_j"])
    assert report["own_energy_low_j"] > 0.9 * report["energy_j"]
    assert "Allocation" not in text and "no other job kept their CPUs busy" in text


def test_ranks_without_the_preload_leave_the_share_unknown(cluster):
    cluster.add(Machine("rapl 0/package-0=200", Steady()))
    cluster.run(1, *RUN, unmodified(), "steps,5,100", ":", "-n", 1, unmodified(), "steps,5,100")
    report = cluster.json("report")
    assert report["own_cpu_share"] is None and report["own_energy_j"] is None and report["energy_j"] > 0


def test_a_file_without_the_shares_gives_null(cluster):
    report = cluster.json("report", install.SOURCE / "tests/samples/format-1.h5")
    assert [report[key] for key in report if key.startswith("own_")] == [None] * 4
    assert report["per_node"][0]["own_gpus"] is None and report["per_node"][0]["gpus"] is None


NVIDIA = "gpus nvml 100,steady 200,steady 300,steady 390,steady"


@pytest.mark.parametrize("description, ranks_values, own_cards, own_w", [
    (NVIDIA, ["CUDA_VISIBLE_DEVICES=1", "CUDA_VISIBLE_DEVICES= 2 ,1"], ["gpu1", "gpu2"], 500),
    (NVIDIA, ["CUDA_VISIBLE_DEVICES=GPU-5ba1f3c0-77de-4c11-9a3e-000000000003"], ["gpu3"], 390),
    (NVIDIA, ["CUDA_VISIBLE_DEVICES="], [], 0),
    (NVIDIA, ["CUDA_VISIBLE_DEVICES=0", "OTHER=1"], ["gpu0", "gpu1", "gpu2", "gpu3"], 990),
    ("gpus rocm_smi 100,steady 0 200,steady 0", ["ROCR_VISIBLE_DEVICES=3"], ["gpu2"], 200),
    ("i915 100 render=128\ni915 200 render=129", ["OTHER=1"], ["gpu1"], 200)])
def test_the_job_is_allotted_its_own_gpus(cluster, description, ranks_values, own_cards, own_w):
    (cluster.nodes / "dev/dri").mkdir(parents=True)
    (cluster.nodes / "dev/dri/renderD128").touch(0)
    (cluster.nodes / "dev/dri/renderD129").touch()
    cluster.add(Machine("rapl 0/package-0=50\n" + description, Steady()))
    with_busy_cpus(cluster, 0)
    choose = 'shift $OMPI_COMM_WORLD_RANK$PMI_RANK; value=$1; while [ "$1" != -- ]; do shift; done; shift; ' \
             'exec env "$value" "$@"'
    _, result = cluster.measure(len(ranks_values), "open sleep,1500 close",
                                before=["sh", "-c", choose, "sh", *ranks_values, "--"])
    report = cluster.json("report")
    assert [row["name"].decode() for row in result.sensors if row["own"]] == own_cards
    assert report["per_node"][0]["own_gpus"] == len(own_cards)
    assert report["own_energy_j"] / report["time_s"] == approx(50 + own_w, rel=0.02)
    assert report["own_energy_high_j"] == approx(report["energy_j"])
    assert ("were not this job's" in cluster.command("report").stdout) == (own_w != 990)


def test_the_steps_of_a_job_add_up(cluster):
    cluster.add(Machine("rapl 0/package-0=200", Steady()))
    with_busy_cpus(cluster, 4)
    cluster.drive(1, "open,a.h5 burn,300 close open,b.h5 burn,100 sleep,500 close").finish()
    steps, job = [cluster.json("report", name) for name in ("a.h5", "b.h5")], cluster.json("report", "a.h5", "b.h5")
    for key in ("own_energy_j", "own_energy_low_j", "own_energy_high_j"):
        assert job[key] == approx(sum(step[key] for step in steps))
    assert steps[1]["own_cpu_share"] < job["own_cpu_share"] < steps[0]["own_cpu_share"]
