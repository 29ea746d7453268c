"""`pm-mpi usage` on archives whose true sums are known."""
import csv
import math
import os
import shutil

import pytest
from harness.summaries import write_summary
from harness.synthetic import Stretch, write_step
from pytest import approx

pytestmark = pytest.mark.sanitized


def by_label(usage, key="energy_kwh"):
    return {group["label"]: group[key] for group in usage["groups"]}


@pytest.fixture
def month(cluster):
    folder = cluster.folder / "archive"
    folder.mkdir()
    write_summary(folder, 24, 10, 500, "n[1-4]", 4, job_id=7)
    write_summary(folder, 25, 2, 500, "n[1-2]", 2, job_id=7, program="analyse")
    write_summary(folder, 48, 5, 400, account="biology", user="user2", own_busy_cpus=96)
    write_summary(folder, 48, 5, 400, user="user3", own_busy_cpus=32)
    write_summary(folder, 719, 3, 1000, account="biology", user="user2")
    write_summary(folder, 100, 6, math.nan, account="maths", scope="none", coverage=0)
    return folder


def test_overlapping_steps_and_jobs_count_once(cluster, month):
    usage = cluster.json("usage", month, "--price", "0.30 EUR", "--intensity", 200)
    assert by_label(usage) == {"physics": approx(20.5), "biology": approx(4.5), "maths": None}
    assert by_label(usage, "jobs") == {"physics": 2, "biology": 2, "maths": 1}
    assert [usage[key] for key in ("jobs", "runs", "node_hours", "unmeasured_node_hours", "cost", "co2_g")] == \
        approx([5, 6, 54, 6, 7.5, 5000])
    assert by_label(cluster.json("usage", month, "--by", "Programs")) == approx({"app": 24, "analyse": 1})
    assert by_label(cluster.json("usage", month, "--by", "account, user"))["physics/user3"] == approx(0.5)
    assert "6.000 node-hours (11.1%) went unmeasured" in cluster.command("usage", month).stdout


def test_months_add_up_in_local_time(cluster, month):
    def kwh(since, until, zone="UTC"):
        return cluster.json("usage", month, "--since", since, "--until", until, TZ=zone)["energy_kwh"]
    assert [kwh("2026-11", "2026-11"), kwh("2026-11-01", "2026-11-30"), kwh("2026-12", "2027")] == approx([23, 23, 2])
    assert kwh("2026-11", "2026-11", "CET-1") == approx(22) and kwh("2025", "2025") is None
    for options in (["--since", "30/11/2026"], ["--since", "2026-12", "--until", "2026-11"], ["--by", "colour"]):
        assert options[0] in cluster.command("usage", month, *options, status=2).stderr


def test_the_most_wasteful_jobs_come_first_with_their_reasons(cluster):
    cases = [("killed", 10, {"complete": 0, "killed": 1}), ("failed", 9, {"exit_status": 139}),
             ("idle_cpus", 7.5, {"busy_cpus": 32}), ("waiting", 4, {"wait_share": 0.4}),
             ("idle_gpus", 3, {"gpu_energy_j": 2e7, "idle_gpu_energy_j": 3 * 3.6e6, "busy_cpus": 4}),
             (None, 0, {"busy_cpus": 64})]
    for number, (_, kwh, lines) in enumerate(reversed(cases)):
        write_summary(cluster.folder, -1000, 9 if kwh == 9 else 10, 1000, f"n{number}", **lines)
    write_summary(cluster.folder, 1e6, 10, 1000, complete=0)  # still running
    write_summary(cluster.folder, -2000, 1, 1000, complete=0)  # killed unseen
    jobs = cluster.json("usage", ".")["wasteful_jobs"]
    assert [(job["cause"], job["wasted_energy_j"] / 3.6e6) for job in jobs] == \
        [(cause, approx(kwh)) for cause, kwh, _ in cases[:-1] + [("killed", 1, None)]]
    assert "left 75.0% of its nodes' CPUs idle" in cluster.command("usage", ".").stdout


def test_bad_files_are_named_and_skipped(cluster, month):
    good = next(month.iterdir()).read_text()
    for name, text in {"empty.run": "", "cut.run": good[:200], "other.run": "hello\n", "broken.h5": good,
                       "huge.run": good.replace("\nnodes=", "\nnodes=9999999"), "notes.txt": "", ".part-1": ""}.items():
        (month / name).write_text(text)
    os.mkfifo(month / "pipe.run")
    (month / "again").symlink_to(".")
    job = cluster.command("usage", month)
    assert sorted(line.split()[1].split("/")[-1] for line in job.stderr.splitlines()) == \
        ["broken.h5", "cut.run", "empty.run", "huge.run", "other.run"]
    assert "5 files could not be read" in job.stdout and cluster.json("usage", month)["energy_kwh"] == approx(25)
    assert "nowhere" in cluster.command("usage", "nowhere", status=1).stderr


def test_a_folder_of_runs_of_the_first_format(cluster):
    def joules(_, seconds):
        return 300 * seconds
    write_step(cluster.folder / "a.h5", [Stretch("a", 0, 20), Stretch("b", 0, 20)], joules)
    shutil.copy(write_step(cluster.folder / "b.h5", [Stretch("b", 15, 30)], joules), cluster.folder / "copy.h5")
    usage = cluster.json("usage", ".", "--by", "program")
    assert usage["energy_j"] == approx(300 * 50) and by_label(usage, "jobs") == {"app": 1}


def test_names_stay_text_in_a_spreadsheet_and_a_page(cluster, month):
    name = '=1+1,"<script>`touch run`%s'
    write_summary(month, 0, 1, 1e5, account=name, exit_status=1)
    printed = cluster.command("usage", "--csv", month).stdout
    cluster.command("usage", "--csv", "usage.csv", "--html", "usage.html", month)
    rows, page = list(csv.DictReader(printed.splitlines())), (cluster.folder / "usage.html").read_text()
    assert printed == (cluster.folder / "usage.csv").read_text()
    assert [(row["account"], row["energy_kwh"]) for row in rows[::3]] == [("'" + name, "100"), ("maths", "NaN")]
    assert "<script" not in page and "&lt;script" in page and not (cluster.folder / "run").exists()
    assert "<svg" in page or not shutil.which("gnuplot")
