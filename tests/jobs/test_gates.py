"""`compare --baseline` and `history --fail-above`: what fails, what passes, and what is said of the rest."""
import itertools
import json
import math
import time

import pytest
from harness.machine import Machine
from harness.power import Steady
from harness.synthetic import EPOCH, write_run
from pytest import approx

SCATTER = [0.96, 1.04, 1, 0.98, 1.02]


def repeats(cluster, name, joules, seconds=10, scatter=SCATTER, **attributes):
    (cluster.folder / name).mkdir(exist_ok=True)
    return [write_run(cluster.folder / name / f"{attributes.get('tags', '')}{number}.h5", joules * factor,
                      seconds * factor, **attributes) for number, factor in enumerate(scatter)]


def gate(cluster, *arguments, status):
    return cluster.command("compare", "--baseline", "old", "--fail-above", "5%", *arguments, status=status).stdout


@pytest.mark.sanitized
def test_a_rise_beyond_the_limit_and_the_noise_fails(cluster):
    repeats(cluster, "old", 1000, tags="commit=a")
    for joules, status, words in [(900, 0, "Passed"), (1070, 0, "noise may explain"),
                                  (1150, 1, "Worse: energy is +15.0%")]:
        assert words in gate(cluster, *repeats(cluster, str(joules), joules, tags="commit=b"), status=status)
    [answer] = json.loads(gate(cluster, "1150", "--json", status=1))["configurations"]
    assert 0.05 < answer["change_low"] < answer["change"] == approx(0.15) and answer["baseline"]["runs"] == 5
    assert cluster.json("compare", "--baseline", "old", "1150")["verdict"] == "worse"
    assert "noise is unknown" in cluster.command("compare", "--baseline", "old/commit=a2.h5", "--fail-above", "5",
                                                 "1150/commit=b2.h5", status=1).stdout
    assert "--baseline" in cluster.command("compare", "--fail-above", "5%", "old", status=2).stderr


@pytest.mark.sanitized
def test_what_cannot_be_judged_fails_and_says_why(cluster):
    repeats(cluster, "old", 1000)
    good = repeats(cluster, "good", 1000)
    cases = {"incomplete": {"complete": 0}, "status 2": {"exit_status": 2}, "an estimate": {"estimated": 1},
             "not repeats": {"ranks": 2}}
    for number, (words, attributes) in enumerate(cases.items()):
        bad = write_run(cluster.folder / f"{number}.h5", 1000, 10, **attributes)
        assert words in gate(cluster, *good, bad, status=1)
    assert "could not be read" in gate(cluster, *good, "missing.h5", status=1)
    assert "differ so much" in gate(cluster, *repeats(cluster, "wild", 1000, scatter=[0.5, 3]), status=1)
    assert "no complete run" in gate(cluster, "old", status=1)
    assert "no complete run" in cluster.command("compare", "--baseline", "missing", *good, status=1).stdout


def test_without_a_meter_time_is_judged(cluster):
    repeats(cluster, "old", 1000)
    for seconds, status in [(10, 0), (30, 1)]:
        files = repeats(cluster, str(seconds), math.nan, seconds, scope="none", coverage=0.0)
        assert "Time is judged in place of energy" in gate(cluster, *files, status=status)


def test_cases_are_judged_each_by_itself_and_for_their_work(cluster):
    for case, joules in [("small", 100), ("large", 5000)]:
        repeats(cluster, "old", joules, tags=f"case={case}", work=1.0, work_unit="ns")
        repeats(cluster, "new", 2 * joules, tags=f"case={case}", work=2.0 if case == "large" else 1.0, work_unit="ns")
    answer = json.loads(gate(cluster, "new", "--by", "case", "--json", status=1))
    assert {case["label"]: case["verdict"] for case in answer["configurations"]} == \
        {"case=small": "worse", "case=large": "passed"}


def test_the_region_that_grew_is_named(cluster):
    cluster.add(Machine("rapl 0/package-0=100", Steady()))
    for name, solve_ms in [("old", 300), ("new", 700)]:
        cluster.drive(1, f"open,{name} begin,all begin,read sleep,800 end,read begin,solve sleep,{solve_ms} end,solve "
                      "end,all close").finish()
    assert "The region that grew most is solve" in gate(cluster, "new", status=1)


@pytest.fixture
def nightly(cluster):
    """Adds a run on the day after the last."""
    days = itertools.count()

    def add(joules, seconds=10, **attributes):
        day = next(days)
        start_time = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(EPOCH + 86400 * day))
        write_run(cluster.folder / f"{day}.h5", joules, seconds, start_time=start_time, **attributes)
    return add


def history(cluster, *arguments, status):
    job = cluster.command("history", ".", "--fail-above", "5%", *arguments, status=status)
    return job.stdout + job.stderr


def test_history_names_the_tag_that_keeps_runs_apart(cluster, nightly):
    nightly(100, tags="case=40,commit=a1")
    assert "Nothing was compared" in history(cluster, status=0)
    for commit, joules in [("a2", 100), ("a3", 100), ("a4", 200)]:
        nightly(joules, tags=f"commit={commit},case=40")
    said = history(cluster, status=1)
    assert "differ in commit," in said and "No configuration" not in said
    advice = said.split("give --by ")[1].split()[0]
    assert "energy +100.0%" in history(cluster, "--by", advice, status=1)


@pytest.mark.parametrize("newest, words", [({"joules": math.nan, "seconds": 30, "scope": "none"}, "time +200.0%"),
                                           ({"joules": 90, "seconds": 30, "estimated": 1}, "by time alone"),
                                           ({"joules": 10, "complete": 0}, "incomplete"),
                                           ({"joules": 10, "exit_status": 1}, "status 1")])
def test_history_fails_a_newest_run_that_is_slow_without_a_meter_or_ended_badly(cluster, nightly, newest, words):
    for _ in range(3):
        nightly(100)
    nightly(**newest)
    assert words in history(cluster, status=1)
    nightly(100)
    history(cluster, status=0)


def test_history_flags_a_drift(cluster, nightly):
    for run in range(40):
        nightly(100 * 1.008 ** run)
    assert "energy has drifted by +36.4% over 40 runs" in history(cluster, status=1)


def test_history_judges_only_current_configurations(cluster, nightly):
    for joules in (100, 100, 200):
        nightly(joules, tags="case=old")
        nightly(50, tags="case=kept")
    history(cluster, status=1)
    for _ in range(5):
        nightly(50, tags="case=kept")
    assert "1 configuration is no longer run" in history(cluster, status=0)


def test_long_tags_and_folders_with_spaces_keep_runs_apart(cluster, nightly):
    for end in "ab":
        nightly(100, tags=f"{'n' * 64}={'v' * 300}{end}")
    for number in range(70):
        nightly(100, tags=f"name{number}=1")
    assert all(run["energy_change"] is None for run in cluster.json("history", ".")["runs"])
    assert len(cluster.json("compare", "0.h5", "1.h5", "2.h5")["groups"]) == 3
    (cluster.folder / "My Codes").mkdir()
    for name in ("fast", "slow"):
        (cluster.folder / "My Codes" / name).symlink_to("/bin/sleep")
        cluster.command("run", "-o", f"My Codes/{name}.h5", f"My Codes/{name}", "0.2", PM_MPI_SOURCES="model")
    assert [run["program"] for run in cluster.json("history", "My Codes")["runs"]] == ["fast", "slow"]


def test_history_enters_each_linked_folder_once(cluster):
    for number in range(16):
        folder = repeats(cluster, f"night{number}", 100, scatter=[1])[0].parent
        for link in ("previous", "baseline") if number else ():
            (folder / link).symlink_to(f"../night{number - 1}")
    assert len(cluster.json("history", ".")["runs"]) == len(cluster.json("history", "night15")["runs"]) == 16
