"""docs/centres.md, run as it is printed under a real Slurm, with two ordinary users and a collector."""
import contextlib
import grp
import json
import os
import pwd
import re
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from harness import install
from harness.launched import unmodified
from harness.machine import Machine
from harness.power import Steady
from harness.slurm import Slurm, wait_until, why_unavailable
from pytest import approx

PAGE = (install.SOURCE / "docs/centres.md").read_text()
WATTS = {"a001": 480, "b001": 730}
# Accounts that every Linux has, and that have no rights.
FIRST, SECOND, COLLECTOR = "daemon", "bin", "nobody"


class Centre:
    def __init__(self, cluster, slurm, root):
        self.cluster, self.slurm, self.root = cluster, slurm, root
        self.archive, self.command = root / "shared/pm_mpi", root / "opt/pm_mpi/bin/pm-mpi"
        page = re.sub(r"/(opt|shared)/pm_mpi", rf"{root}\g<0>", PAGE)
        *self.setup, self.job_script, self.monthly = re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S)

    def run(self, user, script, status=0, group=None):
        entry, home = pwd.getpwnam(user), self.root / user
        home.mkdir(exist_ok=True)
        os.chown(home, entry.pw_uid, entry.pw_gid)
        become = ["setpriv", f"--reuid={entry.pw_uid}", f"--regid={entry.pw_gid}",
                  f"--groups={grp.getgrnam(group).gr_gid if group else entry.pw_gid}"]
        shell = ["env", "-C", home, "bash", "-ec", f"umask 077\n{script}"]
        return self.cluster.spawn([*self.slurm.login, *become, *shell],
                                  HOME=home, LD_LIBRARY_PATH="", OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,tcp",
                                  OMPI_MCA_mpi_yield_when_idle=1, OMPI_MCA_if_base_do_not_resolve=1).finish(status)

    def start(self, user, options, app, before=""):
        script = f"printf '#!/bin/sh\\nexec {self.root}/{app}\\n' >app; chmod u+x app\n" \
                 f"cat >job <<'END'\n{self.job_script}END\n{before} sbatch --parsable {options} job"
        return self.run(user, script).stdout.strip()

    def submit(self, *arguments, **keywords):
        job = self.start(*arguments, **keywords)
        self.slurm.wait_until_idle(60)
        return job


@pytest.fixture
def centre(cluster):
    if why_unavailable() or not install.is_systems_mpi():
        pytest.skip(why_unavailable() or "Slurm's PMIx is that of the system's Open MPI")
    for host, watts in WATTS.items():
        cluster.add(Machine(f"cray node={watts}", Steady()), host)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, contextlib.closing(Slurm(WATTS)) as slurm:
        for path in (Path(folder), cluster.nodes, slurm.folder):
            path.chmod(0o755)
        for host in WATTS:
            (slurm.folder / host / "tmp").chmod(0o1777)
        shutil.copytree(install.PREFIX, f"{folder}/opt/pm_mpi", symlinks=True)
        for name in ("solver", "osu_bw"):
            shutil.copy(unmodified(), f"{folder}/{name}")
        yield Centre(cluster, slurm, Path(folder))


def test_from_the_installation_to_the_monthly_table(centre):
    centre.cluster.spawn(["bash", "-ec", "\n".join(centre.setup)]).finish()
    with open(centre.slurm.folder / "task-prolog", "a") as prolog:
        prolog.write(f"{centre.root}/opt/pm_mpi/etc/task-prolog\n")
    jobs = [centre.submit(FIRST, "--account=physics", "solver steps,10,150"),
            centre.submit(SECOND, "--account=biology", "solver sleep,1000"),
            centre.submit(SECOND, "--account=biology", "osu_bw sum"),
            centre.submit(FIRST, "--account=physics", "solver sum", before="PM_MPI_EXCLUDE='*'")]
    for job in jobs[:2]:
        assert centre.slurm.outcomes(job) == ["COMPLETED"], next(centre.root.glob(f"*/slurm-{job}.out")).read_text()
    reports = [json.loads(centre.run(user, f"{centre.command} report --json energy-{job}.0.h5").stdout)
               for user, job in zip((FIRST, SECOND), jobs)]
    assert len(list(centre.root.glob("*/*.h5"))) == len(list(centre.archive.iterdir())) == 2
    for report in reports:
        assert [node["time_s"] for node in report["per_node"]] == approx([report["time_s"]] * 2, abs=0.2)
        assert report["energy_j"] == approx(sum(WATTS[node["host"]] * node["time_s"] for node in report["per_node"]),
                                            rel=0.04)
    assert re.search(r"Comment=[\d.]+ kJ .* on 2 nodes", centre.slurm.ask("scontrol", "show", "job", jobs[0]))

    table = centre.run(COLLECTOR, centre.monthly, group="adm")
    assert table.stderr == "" and re.search(r"physics +1 ", table.stdout) and re.search(r"biology +1 ", table.stdout)
    usage = json.loads(centre.run(COLLECTOR, f"{centre.command} usage --json --by user,partition,cluster,program "
                                  f"{centre.archive}", group="adm").stdout)
    assert {group["label"]: group["energy_j"] for group in usage["groups"]} == \
        approx({f"{user}/all/tests/solver": report["energy_j"] for user, report in zip((FIRST, SECOND), reports)})
    [others] = [path for path in centre.archive.iterdir() if path.owner() == FIRST]
    for attempt in (f"ls {centre.archive}", f"cat {others}", f"rm -f {others}"):
        assert re.search("denied|not permitted", centre.run(SECOND, attempt, status=None).stderr)

    cancelled = centre.start(SECOND, "--account=biology", "solver sleep,60000")
    wait_until(lambda: len(list(centre.archive.glob("*.run"))) == 3, 30, centre.slurm.log)
    time.sleep(5)
    centre.slurm.ask("scancel", cancelled)
    centre.slurm.wait_until_idle()
    usage = json.loads(centre.run(COLLECTOR, f"{centre.command} usage --json --by job {centre.archive}",
                                  group="adm").stdout)
    [job] = [group for group in usage["groups"] if group["label"] == cancelled]
    assert job["node_hours"] > 2 * 1.9 / 3600
    assert job["energy_j"] == approx(sum(WATTS.values()) / 2 * job["node_hours"] * 3600, rel=0.05)
