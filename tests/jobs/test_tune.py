"""`pm-mpi tune`. tests/unit/test_tuning.c has the rates of its errors."""
import json
import os
import shlex
import signal
import subprocess

import pytest
from harness import install
from harness.cluster import launcher
from harness.kills import driver
from harness.machine import Machine
from harness.power import Steady
from harness.slurm import wait_until
from harness.synthetic import write_run
from pytest import approx

# Stands for a job whose result is known: it copies the file that its first argument names.
REPLAY = """\
#!/bin/sh
printf '%s\\n' "$# $1" >>arguments
case $1 in
    fails) exit 3 ;;
    hangs) sleep 1000 ;;
esac
cp -- "$1" "$(printf "$PM_MPI_OUTPUT")"
"""
AWKWARD = "$(touch ran); 'x' <b>`y`"


@pytest.fixture
def replay(cluster):
    (cluster.folder / "replay").write_text(REPLAY)
    (cluster.folder / "replay").chmod(0o755)

    def tune(*options, status=0, **cases):
        """Each case is its joules, seconds and attributes, or None if it has no file."""
        for name, case in cases.items():
            if case:
                write_run(cluster.folder / name, case[0], case[1], **dict(*case[2:]))
        job = cluster.command("tune", "--try", "case=" + ",".join(cases), *options, "--", "./replay", "{case}",
                              status=status)
        return json.loads(job.stdout) if "--json" in options else job
    return tune


def notes(result):
    return {item["setting"]["case"]: item["note"] for item in result["settings"]}


@pytest.mark.every_mpi
def test_it_measures_every_node_of_a_program_without_mpi_and_proves_the_true_saving(cluster):
    for host in ("a001", "b001"):
        cluster.add(Machine("rapl 0/package-0=100", Steady()), host)
    command = [*launcher({"a001": 1, "b001": 1}), "sleep", "{s}"]
    result = cluster.json("tune", "--try", "s=1.2,0.3", "--runs", 13, "-o", "my 100% tuning", "--", *command)
    assert (result["baseline"], result["best"]) == ({"s": "1.2"}, {"s": "0.3"})
    assert result["saving"] == approx(0.75, abs=0.06) and result["saving_low"] > 0.3
    assert result["slowdown"] == approx(-0.75, abs=0.06)
    assert shlex.split(result["command"]) == [*command[:-1], "0.3"]
    files = sorted((cluster.folder / "my 100% tuning").glob("*.h5"))
    groups = cluster.json("compare", *files)["groups"]
    assert len(files) == result["runs"] and [group["label"] for group in groups] == ["s=0.3", "s=1.2"]
    assert groups[1]["power_w"] == approx(200, rel=0.05)


def test_a_scripts_job_steps_are_added_up_and_an_ignored_clock_is_reported(cluster):
    cluster.add(Machine("rapl 0/package-0=100\ncpufreq performance cur_freq=2250000 max_freq=2250000", Steady()))
    step = shlex.join([*launcher(1), driver(), "sleep,200"])
    (cluster.folder / "job").write_text(f"{step}\n{step}\n")
    result = cluster.json("tune", "--try", "khz=2250000,1500000", "--runs", 9, "--", "FREQUENCY={khz}", "sh", "job")
    for trial in result["trials"]:
        steps = [cluster.json("report", file) for file in cluster.folder.glob(f"tuning/run-{trial['number']:03}*.h5")]
        assert len(steps) == 2 and trial["energy_j"] == approx(sum(step["energy_j"] for step in steps))
    [idle] = result["no_effect"]
    assert idle["value"] == "1500000" and "the same clocks" in idle["text"] and "2.250 GHz" in idle["text"]
    assert result["command"].startswith("env FREQUENCY=")


@pytest.mark.sanitized
def test_a_failed_hung_or_unmeasured_run_never_wins(cluster, replay):
    result = replay("--json", "--timeout", "4s", "--max-slowdown", "5%", base=(1000, 10), fails=None, hangs=None,
                    killed=(1, 1, {"complete": 0}), partial=(1, 1, {"coverage": 0.5}), nan=(float("nan"), 1),
                    model=(1, 1, {"estimated": 1}), status3=(1, 1, {"exit_status": 3}), slow=(200, 20),
                    **{AWKWARD: (600, 9)})
    assert result["best"] == {"case": AWKWARD} and [result["saving"], result["slowdown"]] == approx([0.4, -0.1])
    causes = {"fails": "exited with status 3", "hangs": "stopped after", "killed": "incomplete", "slow": "too slow",
              "partial": "partly covered", "nan": "not measured", "model": "an estimate", "status3": "status 3"}
    assert [name for name, cause in causes.items() if cause not in notes(result)[name]] == []
    assert [item["runs"] for item in result["settings"] if item["setting"]["case"] == "slow"] == [1]

    subprocess.run(["sh", "-c", result["command"]], cwd=cluster.folder, env={"PM_MPI_OUTPUT": "by hand"}, check=True)
    assert (cluster.folder / "arguments").read_text().endswith(f"1 {AWKWARD}\n")
    page = (cluster.folder / "tuning/tuning.html").read_text()
    assert "<svg" in page and "<b>`" not in page and not (cluster.folder / "ran").exists()


@pytest.mark.parametrize("options, best", [([], "frugal"), (["--goal", "Time"], "fast"),
                                           (["--goal", "energy_delay"], "both"), (["--max-slowdown", "10"], "both")])
def test_each_goal_has_its_own_winner(replay, options, best):
    result = replay("--json", *options, base=(1000, 10), frugal=(400, 20), fast=(2000, 4), both=(600, 8))
    assert result["best"] == {"case": best}


def test_runs_are_compared_for_their_work(replay):
    job = replay(base=(1000, 10, {"work": 1.0, "work_unit": "ns"}), none=(10, 1),
                 longer=(1200, 12, {"work": 2e3, "work_unit": "ps"}))
    assert "case=longer saved 40.0% of the baseline's energy for the same work" in job.stdout
    assert "gave no work in ns" in job.stdout and job.stdout.endswith("  ./replay longer\n")


def test_equal_settings_leave_the_baseline_and_say_that_they_had_no_effect(replay):
    result = replay("--json", "--runs", 12, base=(1000, 10), same=(1000, 10))
    assert result["best"] == result["baseline"] and result["command"] == "./replay base" and result["finished"]
    assert [result[key] for key in ("saving", "saving_low", "saving_high", "slowdown")] == [0] * 4
    assert [item["value"] for item in result["no_effect"]] == ["same"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_it_goes_on_after_a_kill_and_keeps_every_file(cluster, replay, stop):
    write_run(cluster.folder / "base", 1000, 10)
    os.mkfifo(cluster.folder / "better")
    job = cluster.spawn([install.COMMAND, "tune", "--try", "case=base,better", "--", "./replay", "{case}"])
    arguments = cluster.folder / "arguments"
    wait_until(lambda: arguments.exists() and "better" in arguments.read_text(), 30, lambda: job.stderr)
    assert "another tuner" in replay(base=None, better=None, status=1).stderr
    job.process.send_signal(stop)
    job.finish(status=None)
    before = json.loads((cluster.folder / "tuning/tuning.json").read_text())["runs"]
    pipe = (cluster.folder / "better").rename(cluster.folder / "pipe")
    assert "another command" in replay(base=None, other=None, status=1).stderr
    result = replay("--json", base=None, better=(500, 10))
    numbers = [trial["number"] for trial in result["trials"]]
    assert result["best"] == {"case": "better"} and numbers[:len(before)] == [run["number"] for run in before]
    assert len(list(cluster.folder.glob("tuning/*.log"))) == len(set(numbers)) + 1
    assert replay("--json", base=None, better=None) == result
    # The killed trial's cp still waits at the pipe.
    os.close(os.open(pipe, os.O_RDWR))


def test_a_tuning_that_runs_out_says_so_and_goes_on_with_more(cluster, replay):
    cases = {"base": (1000, 10), **{f"c{i}": (500 - 50 * i, 10) for i in range(5)}}
    job = replay("--runs", 8, **cases)
    assert "could not be tried" in job.stdout
    assert cluster.command("tune", "-o", "short", "--budget", "1s", "--try", "s=30,20", "sleep", "{s}").stdout.count(
        "give the command again with a larger --budget") == 1


def test_a_baseline_that_fails_stops_at_once_and_can_be_mended(cluster, replay):
    assert "exited with status 1" in replay(base=None, better=(500, 10), status=1).stderr
    assert "cp: " in (cluster.folder / "tuning/run-001.log").read_text()
    assert replay("--json", base=(1000, 10), better=None)["best"] == {"case": "better"}
    job = cluster.command("tune", "-o", "meterless", "--try", "s=0.1,0.2", "sleep", "{s}", status=1)
    assert "PM_MPI_SOURCES=auto,model" in job.stderr


@pytest.mark.parametrize("words, measured", [
    ("srun -p test -n4 --exclusive true x", "srun -p test -n4 --exclusive RUN true x"),
    ("env A=1 mpirun --mca agent true -n 2 true : -n 1 ./app x", "env A=1 mpirun --mca agent true -n 2 RUN true : -n 1 "
     "RUN ./app x"),
    ("srun --task-prolog ./app -- ./app true x", "srun --task-prolog ./app -- RUN ./app true x"),
    ("srun pm-mpi run --functions ./app x", "srun pm-mpi run --functions ./app x")])
def test_the_launcher_goes_before_each_program(cluster, words, measured):
    for name in ("srun", "mpirun", "app"):
        (cluster.folder / name).symlink_to("/bin/false")
    cluster.command("tune", "--try", "v=x,y", "--", *words.replace(" x", " {v}").split(), status=1,
                    PATH=f"{cluster.folder}:{os.environ['PATH']}")
    first_line = (cluster.folder / "tuning/run-001.log").read_text().splitlines()[0]
    assert first_line == measured.replace("RUN", os.path.realpath(install.COMMAND) + " run --")


def test_wrong_usage_names_its_cause(cluster):
    many = ",".join(map(str, range(20)))
    cases = [(["--try", "a=1 2 4", "x{a}"], "commas"), (["--try", "a=1,2"], "needs a command"),
             (["--try", "a=1,2", "x{b}"], "no {a}"), (["--try", "1,2", "x"], "takes a name"),
             (["--try", "a=1, 1", "{a}"], "twice"), (["--try", "a=1,2", "--try", "A=3,4", "{a}"], "given before"),
             (["--try", f"a={many}", "--try", f"b={many}", "{a}{b}"], "256 settings"),
             (["--try", "a=1,2;id", "bash", "-ec", "echo {a}"], "as code"),
             (["--try", "a=1,2", "--budget", "30", "{a}"], "with its unit"),
             (["--try", "a=1,2", "--max-slowdown", "0.05", "{a}"], "percentage"),
             (["--try", "a=1,2", "--goal", "power", "{a}"], "energy-delay")]
    assert [cause for words, cause in cases if cause not in cluster.command("tune", *words, status=2).stderr] == []
    assert not (cluster.folder / "tuning").exists()
