"""Energy for each unit of work, and the clocks and caps that a run records."""
import pytest
from harness.launched import RUN
from harness.machine import Machine
from harness.power import Steady
from harness.synthetic import write_run
from pytest import approx

NOT_INITIALISED, BAD_ARGUMENT = 1, 5


def work_of(report):
    return [report[key] for key in ("work", "work_unit")]


# Builds with sanitizers have no preload, through which a program that opens no run gives its work. Their launcher also
# goes on with a file of its own when the program opens a run, so the two files need different names.
@pytest.mark.parametrize("before, opening", [pytest.param((), "open,own.h5", marks=pytest.mark.sanitized), (RUN, ""),
                                             pytest.param(RUN, "open,own.h5", marks=pytest.mark.sanitized)])
def test_rank_0s_work_gives_the_true_energy_for_each_unit(cluster, before, opening):
    for host in ("a001", "b001"):
        cluster.add(Machine("cray node=400", Steady()), host)
    cluster.drive({"a001": 2, "b001": 1}, f"{opening} work,1.5,ns 1:work,7,ns 2:work,9,ns sleep,1500 work,1000,ps",
                  before=before).finish()
    name = "own.h5" if opening else "pm_mpi.h5"
    report = cluster.json("report", name)
    assert work_of(report) == [approx(2.5), "ns"] and report["time_per_work_s"] == approx(report["time_s"] / 2.5)
    assert report["energy_per_work_j"] == approx(sum(400 * node["time_s"] for node in report["per_node"]) / 2.5, 0.02)
    assert "J/ns\n" in cluster.command("report", name).stdout


def test_bad_work_is_refused_with_one_message_and_each_run_counts_afresh(cluster):
    job = cluster.drive(1, f"work,1,steps trap open,a.h5 work,2,steps work,-1,steps work,nan,steps work,1,ns work,1 "
                           f"work,1,{'x' * 32} work,0,steps work,1,Step close open,b.h5 close", PM_MPI_QUIET=1,
                        PM_MPI_SOURCES="model").finish()
    assert job.statuses("work") == [NOT_INITIALISED, 0] + [BAD_ARGUMENT] * 5 + [0, 0] and len(job.messages) == 2
    assert [work_of(cluster.json("report", name)) for name in ("a.h5", "b.h5")] == [[3, "steps"], [None, None]]


def test_an_unmodified_program_gets_its_work_from_the_user(cluster):
    cluster.command("run", "sleep", 0.2, PM_MPI_WORK=" 2.5ns\r", PM_MPI_SOURCES="model")
    assert work_of(cluster.json("report")) == [2.5, "ns"]
    assert work_of(cluster.json("report", "--work", "1e3 steps")) == [1000, "steps"]
    assert "/ns, an estimate" in cluster.command("report").stdout
    assert "decimal point" in cluster.command("report", "--work", "2,5 ns", status=2).stderr


def test_job_steps_add_up_their_work_and_an_incomplete_run_has_none(cluster):
    for name, hour, work in (("a.h5", 1, (1, "ns")), ("b.h5", 2, (500, "ps")), ("c.h5", 3, (4, "steps"))):
        write_run(cluster.folder / name, 300, 1, work=float(work[0]), work_unit=work[1],
                  start_time=f"2026-01-01T0{hour}:00:00Z")
    assert cluster.json("report", "a.h5", "b.h5")["energy_per_work_j"] == approx(400)
    assert cluster.json("report", "a.h5", "c.h5")["work"] is None
    assert cluster.json("report", "--work", "6 frames", "a.h5", "c.h5")["energy_per_work_j"] == approx(100)
    write_run(cluster.folder / "killed.h5", 300, 1, work=1.0, work_unit="ns", complete=0)
    assert cluster.json("report", "killed.h5")["energy_per_work_j"] is None


def test_compare_and_history_judge_runs_by_their_work(cluster):
    files = [write_run(cluster.folder / f"{tag}{i}.h5", joules * (1 + 0.01 * i), 10, tags=f"v={tag}", work=work,
                       work_unit=unit, start_time=f"2026-01-0{day}T0{i}:00:00Z").name
             for day, (tag, joules, work, unit) in enumerate([("short", 1000, 1.0, "ns"), ("long", 1600, 2e3, "ps")], 1)
             for i in range(3)]
    comparison = cluster.json("compare", *files)
    assert (comparison["best"]["energy"], comparison["best"]["energy_per_work"]) == ("v=short", "v=long")
    short, long = comparison["groups"]
    assert [short["energy_per_work_j"], long["energy_per_work_j"]] == approx([1010, 808])
    assert short["energy_per_work_change"]["low"] < 0.25 < short["energy_per_work_change"]["high"]
    assert "Least energy for its work: v=long, with 808.0 J/ns" in cluster.command("compare", *files).stdout
    runs = cluster.json("history", "--by", "nodes", ".")["runs"]
    assert runs[3]["energy_change"] == approx(800 / 1010 - 1) and runs[3]["energy_per_work_j"] == approx(0.8)
    write_run(cluster.folder / "none.h5", 900, 10, tags="v=none")
    assert "Only whole runs are compared" in cluster.command("compare", "none.h5", *files).stdout


@pytest.mark.sanitized
@pytest.mark.parametrize("before, description, expected", [
    ((), "cpufreq userspace cur_freq=1996000 setspeed=2000000 max_freq=2250000\ngpus nvml 100,clock:1410,limit:250",
     {"cpu_clock_hz": 1.996e9, "cpu_clock_limit_hz": 2e9, "gpu_clock_hz": 1.41e9, "gpu_power_cap_w": 250}),
    (RUN, "cpufreq schedutil cur_freq=3100000 setspeed=<unsupported> max_freq=3500000\nrapl 0/package-0=45\n"
     "file class/powercap/intel-rapl:0/constraint_0_power_limit_uw=180000000 class/hwmon/hwmon3/name=amdgpu "
     "class/hwmon/hwmon3/freq1_input=1700000000",
     {"cpu_clock_hz": 3.1e9, "cpu_clock_limit_hz": 3.5e9, "gpu_clock_hz": 1.7e9, "cpu_power_cap_w": 180})],
    ids=["linked", "launched"])
def test_a_run_records_the_clocks_and_caps_in_force(cluster, before, description, expected):
    cluster.add(Machine(description))
    cluster.drive(1, "sleep,500" if before else "open sleep,500", before=before).finish()
    report = cluster.json("report")
    assert {name: value for name, value in report["conditions"].items() if value} == approx(expected)
    assert report["complete"]
    assert "In force, on average: CPU clock " in cluster.command("report").stdout
