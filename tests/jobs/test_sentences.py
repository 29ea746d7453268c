"""`report --brief` and `report --methods`."""
import math

from harness import install
from harness.machine import Machine
from harness.power import Steady
from harness.synthetic import Stretch, write_run, write_step


def brief(cluster, *arguments):
    [line] = cluster.command("report", "--brief", *arguments).stdout.splitlines()
    return line


def test_the_brief_line_has_the_totals_and_every_caveat(cluster):
    assert brief(cluster, write_run(cluster.folder / "a.h5", 7.2e6, 1800, weights=(1, 1)), "--price", "0.5 EUR") == \
        "7.200 MJ (2.000 kWh) in 1800 s on 2 nodes, mean 4.000 kW, cost 1.000 EUR"
    line = brief(cluster, write_run(cluster.folder / "b.h5", 7.2e6, 1800, estimated=1, complete=0, coverage=0.5,
                                    allocated_nodes=4))
    assert line.startswith("estimated 7.200 MJ") and "1 of 4 allocated nodes, incomplete, 50.0% covered" in line
    assert brief(cluster, write_run(cluster.folder / "c.h5", math.nan, 5)) == "energy not measured in 5.000 s on 1 node"
    steps = [write_step(cluster.folder / f"{start}.h5", [Stretch("a", start, start + 10)], lambda _, t: 100 * t)
             for start in (0, 5)]
    assert brief(cluster, *steps).startswith("1.500 kJ")


def test_the_methods_paragraph_names_the_machine_the_meters_and_the_limits(cluster):
    cluster.add(Machine("cpufreq schedutil cur_freq=3100000\nrapl 0/package-0=45\ngpus nvml 100", Steady()))
    cluster.drive(2, "open sleep,500 close").finish()
    [text] = cluster.command("report", "--methods").stdout.splitlines()
    result = cluster.result()
    [card] = [row["note"].decode().split(",")[0] for row in result.sensors
              if row["source"] == b"nvml" and row["counted"]]
    for words in ("RAPL for the CPUs", "NVML for the GPUs", "governor was schedutil", "2 processes", "only those parts",
                  "Open MPI" if install.is_open_mpi() else "MPICH", f"GPUs were {card}", "95% interval",
                  "not calibrated", result.hardware["cpu_model"][0].decode()):
        assert words in text


def test_the_methods_paragraph_never_passes_an_estimate_for_a_measurement(cluster):
    cluster.command("run", "sleep", "0.3", PM_MPI_SOURCES="model")
    text = cluster.command("report", "--methods").stdout
    assert "an estimate, and not a measurement" in text and "interval" not in text
    cluster.command("run", "sleep", "0.1")
    assert "its energy was not measured" in cluster.command("report", "--methods").stdout
