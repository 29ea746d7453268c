"""Jobs under a real Slurm, and the manual's batch scripts as they are printed."""
import contextlib
import json
import os
import re
import shutil
import statistics
import time

import pytest
from harness import install
from harness.kills import driver
from harness.launched import unmodified
from harness.machine import Machine
from harness.power import Steady
from harness.slurm import CPUS_PER_NODE, Slurm, wait_until, why_unavailable
from pytest import approx

WATTS = {"a001": 480, "b001": 730}
BOTH_WATTS = sum(WATTS.values())
MANUAL = (install.SOURCE / "docs/getting-started.md").read_text()
BATCH_SCRIPTS = [block for block in re.findall(r"^```sh\n(.*?)^```", MANUAL, re.M | re.S) if "#SBATCH" in block]
SMALL = ["--nodes=2", "--ntasks-per-node=2"]
# What starting and ending a run may add to its program's time.
SLACK_S = 0.4

# Sleeps for as long as the argument that has its task's number says, and tells where and when it did.
NAP = """\
shift "$SLURM_PROCID"
start=$(date +%s.%N)
sleep "$1"
echo "nap $SLURMD_NODENAME $start $(date +%s.%N)"
"""

needs_pmix = pytest.mark.skipif(not install.is_systems_mpi(), reason="Slurm's PMIx is that of the system's Open MPI")


class Site:
    """A user's folder on the login node, with pm-mpi on the PATH."""

    def __init__(self, slurm, cluster):
        self.slurm, self.cluster, self.folder = slurm, cluster, cluster.folder
        self.own_files = set()
        self.write("nap", NAP)

    def write(self, name, text):
        (self.folder / name).write_text(text if text.startswith("#!") else "#!/bin/bash\nset -eu\n" + text)
        (self.folder / name).chmod(0o755)
        self.own_files.add(name)
        return name

    def start(self, *command, **settings):
        # Open MPI 4.1's shared memory can crash in MPI_Init here, and a killed job would leave its segments behind.
        return self.cluster.spawn([*self.slurm.login, *command], PATH=f"{install.PREFIX}/bin:{os.environ['PATH']}",
                                  OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,tcp", OMPI_MCA_mpi_yield_when_idle=1,
                                  OMPI_MCA_if_base_do_not_resolve=1, **settings)

    def srun(self, *arguments, **settings):
        job = self.start("srun", *arguments, **settings).finish()
        self.slurm.wait_until_idle()
        return job

    def submit(self, *arguments, **settings):
        self.own_files.add("output")
        return self.start("sbatch", "--parsable", "--output=output", "--open-mode=append", *arguments,
                          **settings).finish().stdout.strip()

    def sbatch(self, *arguments, **settings):
        """Returns the job's id, once it has succeeded."""
        job_id = self.submit(*arguments, **settings)
        self.slurm.wait_until_idle(120)
        assert set(self.slurm.outcomes(job_id)) == {"COMPLETED"}, self.output
        return job_id

    @property
    def output(self):
        path = self.folder / "output"
        return path.read_text(errors="replace") if path.exists() else ""

    def time_of(self, text, patience_s=30):
        """Waits for a batch job to print the text."""
        wait_until(lambda: text in self.output, patience_s, lambda: self.output)
        return time.monotonic()

    def files(self):
        """All that the jobs left, hidden or not."""
        return sorted(set(os.listdir(self.folder)) - self.own_files)

    def check_nodes(self, name, seconds=None):
        """The file is finished, and has the true energy of these nodes, each for about its time."""
        result = self.cluster.result(name)
        nodes = {row["host"].decode(): row for row in result.nodes}
        assert sorted(nodes) == sorted(seconds or WATTS) and result.attrs["nodes"] == len(result.nodes) == len(nodes)
        for host, node in nodes.items():
            # The first update dates the meter, and a busy machine can show it 15 ms late. That matters in a short run.
            assert node["energy_j"] == approx(WATTS[host] * node["time_s"], rel=0.02, abs=0.015 * WATTS[host])
            assert seconds is None or node["time_s"] == approx(seconds[host], abs=SLACK_S)
        assert not result.flags
        return result


@pytest.fixture(scope="module")
def slurm():
    if why_unavailable():
        pytest.skip(why_unavailable())
    with contextlib.closing(Slurm(WATTS)) as slurm:
        yield slurm


@pytest.fixture
def site(slurm, cluster):
    for host, watts in WATTS.items():
        cluster.add(Machine(f"cray node={watts}", Steady()), host)
    yield Site(slurm, cluster)
    slurm.cancel_all()


def napped(output):
    """For each node, how long at least one of its tasks slept."""
    seconds, until = {}, {}
    naps = re.findall(r"^nap (\w+) (\S+) (\S+)$", output, re.M)
    for start, end, host in sorted((float(start), float(end), host) for host, start, end in naps):
        start = max(start, until.get(host, 0))
        until[host] = max(start, end)
        seconds[host] = seconds.get(host, 0) + until[host] - start
    return seconds


def test_each_node_lists_its_own_meters(site):
    for host, watts in WATTS.items():
        listing = site.srun("--nodes=1", f"--nodelist={host}", "pm-mpi", "sensors").stdout
        assert float(re.search(r"([\d.]+) W", listing)[1]) == approx(watts, rel=0.05)


def test_what_a_step_leaves_running_is_killed(site):
    """The other tests are only as hard as a real site if this holds."""
    if not site.slurm.cgroup:
        pytest.skip("needs the freezer of cgroup v1")
    site.srun("--nodes=2", "sh", "-c", "setsid --fork sh -c 'sleep 1; touch survived' >/dev/null 2>&1; sleep 0.1")
    time.sleep(1.2)
    assert site.files() == []


@needs_pmix
def test_a_launched_mpi_program(site):
    job = site.srun("--nodes=2", "--ntasks=5", "--exclusive", "--distribution=cyclic",
                    "pm-mpi", "run", "-o", "energy-%j.%s.h5", "--", unmodified(), "steps,10,200")
    [name] = site.files()
    result = site.check_nodes(name, dict.fromkeys(WATTS, 2.1))
    assert job.said("sum") == [["10"]] and name == f"energy-{result.attrs['job_id']}.0.h5"
    assert result.attrs["ranks"] == 5 and list(result.nodes["ranks"]) == [3, 2]
    assert [(row["name"], row["calls"], row["nodes"]) for row in result.regions] == [(b"MPI_Allreduce", 50, 2)]
    assert sum("mean power" in line for line in job.messages) == 1


@needs_pmix
@pytest.mark.parametrize("before", [[], ["pm-mpi", "run", "--"]], ids=["alone", "launched"])
def test_a_linked_program(site, before):
    job = site.srun(*SMALL, *before, driver(), "open,own.h5", "marks,5,200", "close")
    assert site.files() == ["own.h5"] and job.statuses("close") == [0]
    result = site.check_nodes("own.h5", dict.fromkeys(WATTS, job.times("close")[0] - job.times("open")[1]))
    assert list(result.nodes["ranks"]) == [2, 2] and len(result.records) == 7
    assert result.records["energy_j"] == approx(BOTH_WATTS * result.records["time_s"], abs=0.1 * BOTH_WATTS)


def test_a_program_without_mpi_is_measured_on_every_node(site):
    job = site.srun("--nodes=2", "pm-mpi", "run", "--", "./nap", 2, 2)
    assert site.files() == ["pm_mpi.h5"]
    assert site.check_nodes("pm_mpi.h5", napped(job.stdout)).attrs["command_line"] == "./nap 2 2"


@pytest.mark.parametrize("naps", [(0.2, 1, 1.5, 2.5), (1.5, 2.5, 1, 0.2)], ids=["first_node", "second_node"])
def test_a_node_whose_tasks_end_early_is_measured_until_its_last(site, naps):
    job = site.srun(*SMALL, "--mpi=none", "pm-mpi", "run", "--", "./nap", *naps)
    assert site.files() == ["pm_mpi.h5"] and len(job.said("nap")) == 4
    site.check_nodes("pm_mpi.h5", napped(job.stdout))


def test_each_job_of_an_array_has_its_own_file(site):
    script = 'i=$SLURM_ARRAY_TASK_ID; srun pm-mpi run -o energy-%A_%a.h5 -- ./nap $i $i | sed "s/^/$i /"\n'
    array_id = site.sbatch("--nodes=2", "--array=1-3", site.write("job", script))
    assert site.files() == [f"energy-{array_id}_{index}.h5" for index in (1, 2, 3)]
    for index, name in enumerate(site.files(), 1):
        site.check_nodes(name, napped("\n".join(re.findall(f"(?m)^{index} (.*)", site.output))))


def run_two_steps(site, script):
    """Returns the job's energy, and the sum of its steps'."""
    job_id = site.sbatch("--nodes=2", site.write("job", script))
    assert site.files() == [f"energy-{job_id}.{step}.h5" for step in (0, 1)]
    total = site.cluster.json("report", *site.files())["energy_j"]
    truth = sum(WATTS[host] * seconds for host, seconds in napped(site.output).items())
    assert total == approx(truth, abs=SLACK_S * BOTH_WATTS)
    return total, sum(site.cluster.result(name).energy for name in site.files())


def test_steps_in_turn_add_up(site):
    total, of_steps = run_two_steps(site, """\
        srun pm-mpi run -o energy-%J.h5 -- ./nap 1 1
        sleep 1
        srun --nodes=1 --ntasks=1 --nodelist=b001 pm-mpi run -o energy-%J.h5 -- ./nap 1.5
        """)
    assert total == approx(of_steps)


def test_steps_that_overlap_count_no_second_twice(site):
    total, of_steps = run_two_steps(site, """\
        srun --overlap pm-mpi run -o energy-%J.h5 -- ./nap 3 3 &
        sleep 1
        srun --overlap pm-mpi run -o energy-%J.h5 -- ./nap 3 3
        wait $!
        """)
    naps = re.findall("(?m)^nap .*", site.output)
    for name, own in zip(site.files(), (naps[:2], naps[2:])):
        site.check_nodes(name, napped("\n".join(own)))
    assert of_steps - total > BOTH_WATTS


def start_silent_job(site, srun):
    """Its program makes no MPI call after its first. Returns the job's id, and when that call ended."""
    script = site.write("job", f"{srun} {unmodified()} steps,1,0 sleep,200000\n")
    job_id = site.submit(*SMALL, "--time=5", script, PMMPI_PRELOAD=install.LIBDIR / "libpmmpi_preload.so")
    return job_id, site.time_of("sum 6")


def check_killed(site, age_s):
    site.slurm.wait_until_idle()
    [path] = site.folder.glob("*.h5")
    report = site.cluster.json("report", path.name)
    assert report["complete"] is False and report["nodes"] == 2
    assert age_s - 2 <= report["time_s"] <= age_s + 1
    assert BOTH_WATTS * (age_s - 2) <= report["energy_j"] <= BOTH_WATTS * (age_s + 1)
    assert report["power_w"] == approx(BOTH_WATTS, rel=0.05)


@needs_pmix
@pytest.mark.parametrize("step", ["", ".0"], ids=["job_by_sigterm", "step_by_sigkill"])
def test_a_cancelled_job_under_the_sites_preload_keeps_its_energy(site, step):
    [export] = re.findall(r"^export LD_PRELOAD=\$PMMPI_PRELOAD.*\n", MANUAL, re.M)
    job_id, began = start_silent_job(site, export + "srun")
    time.sleep(4.5)
    age_s = time.monotonic() - began
    site.slurm.ask("scancel", job_id + step)
    check_killed(site, age_s)


def test_scontrol_suspend_is_flagged_on_every_node(site):
    step = site.start("srun", "--nodes=2", "pm-mpi", "run", "sh", "-c",
                      'echo job "$SLURM_JOB_ID"; until [ -e go ]; do sleep 0.1; done').wait_for("job", 2)
    [job_id] = step.said("job")[0]
    time.sleep(0.5)
    start = time.monotonic()
    site.slurm.ask("scontrol", "suspend", job_id)
    # Slurm may give the processes 2 s to answer a SIGTSTP before it stops them.
    time.sleep(4)
    site.slurm.ask("scontrol", "resume", job_id)
    length_s = time.monotonic() - start
    site.cluster.release()
    step.finish()
    site.slurm.wait_until_idle()
    result = site.cluster.result()
    assert result.flags == {"suspended"} and set(result.events["node"]) == {0, 1}
    for number, node in enumerate(result.nodes):
        events = result.events[result.events["node"] == number]
        assert length_s - 2.3 < events["affected_s"].sum() < length_s + 1
        assert events["value"].sum() / WATTS[node["host"].decode()] == approx(events["affected_s"].sum(), abs=0.3)


@needs_pmix
@pytest.mark.parametrize("number", range(max(1, len(BATCH_SCRIPTS))))
def test_the_manuals_batch_script(site, number):
    site.write("app", f"exec {unmodified()} steps,5,200\n")
    job_id = site.sbatch(*SMALL, site.write("job", BATCH_SCRIPTS[number]))
    assert site.files() and all(name.startswith(f"energy-{job_id}.") for name in site.files())
    for name in site.files():
        site.check_nodes(name, dict.fromkeys(WATTS, 1.1))
    assert site.cluster.command("report", *site.files()).stdout in site.output


@needs_pmix
@pytest.mark.skipif(install.FC == ["no"], reason="built without Fortran")
def test_the_example_job(site):
    site.write("md", f"exec {install.build('examples/md.f90')} 40\n")
    job_id = site.sbatch(*SMALL, install.SOURCE / "examples/job.slurm")
    [name] = site.files()
    result = site.check_nodes(name)
    assert name.startswith(f"energy-{job_id}.") and result.attrs["ranks"] == 4 and "case=liquid" in result.attrs["tags"]
    assert site.cluster.command("report", name).stdout in site.output


def test_the_example_sweep(site):
    job_id = site.sbatch("--nodes=2", install.SOURCE / "examples/sweep.slurm", "sleep", 0.2,
                         CORES_PER_NODE=CPUS_PER_NODE)
    folder = f"sweep-{job_id}"
    runs = sorted(f"{folder}/{path.name}" for path in (site.folder / folder).glob("*.h5"))
    assert "failed" not in site.output and site.files() == [folder] and len(runs) == 24
    assert [path.name for path in (site.folder / folder).iterdir() if path.suffix != ".h5"] == ["compare.html"]
    for run in runs:
        site.check_nodes(run)
    comparison = site.cluster.json("compare", *runs)
    assert [len(group["files"]) for group in comparison["groups"]] == [3] * 8 and comparison["set_aside"] == []
    assert all(group["label"] in site.output for group in comparison["groups"])


@needs_pmix
def test_a_job_that_reaches_its_time_limit_keeps_its_energy(site):
    job_id, began = start_silent_job(site, "srun pm-mpi run -o energy-%j.h5 --")
    # A limit is at least a minute, but the end can be moved. Slurm looks at it every 30 s.
    site.slurm.ask("scontrol", "update", f"JobId={job_id}", "EndTime=now+5")
    check_killed(site, site.time_of("DUE TO TIME LIMIT", 60) - began)
    assert site.slurm.outcomes(job_id) == ["TIMEOUT"]


@needs_pmix
@pytest.mark.skipif(not shutil.which("lmp"), reason="needs lammps and lammps-examples")
def test_the_tutorial_tunes_lammps_and_sees_that_slurm_ignores_the_frequency(site):
    [script] = re.findall(r"^```sh\n(#!/bin/bash\n#SBATCH.*?)^```", (install.SOURCE / "docs/tutorial.md").read_text(),
                          re.M | re.S)
    for host in WATTS:
        site.cluster.machines[host].add_cpufreq(["performance"], {"cur_freq": 2250000, "max_freq": 2250000})
    site.sbatch(site.write("job", script))
    assert "khz=2000000 had no effect: it ran with the same clocks" in site.output
    assert re.search(r"The command to use\n  srun --ntasks=[12] --cpu-freq=\d+ lmp -in in.melt", site.output)
    runs = json.loads((site.folder / "tuning/tuning.json").read_text())["runs"]
    assert len(runs) >= 9 and {run["outcome"] for run in runs} == {"good"}
    for run in runs:
        result = site.cluster.result(f"tuning/run-{run['number']:03}.h5")
        assert result.attrs["ranks"] == int(run["setting"]["ranks"]) and run["work"] == 250
        assert run["energy_j"] == approx(result.energy)
    watts = WATTS[result.nodes["host"][0].decode()]
    assert statistics.median(run["energy_j"] / run["time_s"] for run in runs) == approx(watts, rel=0.02)
