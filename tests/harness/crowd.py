"""Many emulated nodes of mixed kinds, of which one is slow and one has its wall clock an hour off."""
import re
import shutil

from .machine import Machine
from .power import Steady

KINDS = [("cray node=500 cpu=300", 500), ("cray late node=900 accel0=400", 900), ("cray unstamped node=300", 300),
         ("power_meter Main=400", 400)]
SLOW_RANK, SKEWED_RANK = 1, 2


def add_crowd(cluster, count):
    """Returns the layout and the true power."""
    layout = {f"nid{node:03}": 1 for node in range(count)}
    for node, host in enumerate(layout):
        if node < len(KINDS):
            cluster.add(Machine(KINDS[node][0], Steady()), host, in_place=True)
        else:
            # Sixty-four mirrors would starve one another.
            (cluster.nodes / host).symlink_to(f"nid{node % len(KINDS):03}")
    return layout, sum(KINDS[node % len(KINDS)][1] for node in range(count))


def with_skewed_clock():
    """Words that go before a program."""
    skew = "faketime --exclude-monotonic -f +1h" if shutil.which("faketime") else ""
    return ["sh", "-c", f'[ "$(hostname)" != nid{SKEWED_RANK:03} ] || exec {skew} "$@"; exec "$@"', "sh"]


def counting_messages(folder):
    """Settings that make Open MPI count every message, those inside its collectives too."""
    return {"OMPI_MCA_pml_monitoring_enable": 2, "OMPI_MCA_pml_monitoring_enable_output": 3,
            "OMPI_MCA_pml_monitoring_filename": f"{folder}/traffic"}


def traffic(folder, count):
    """For each rank, what it sent and received: messages and bytes in collectives, then point to point."""
    ranks = [[0] * 4 for _ in range(count)]
    for rank in range(count):
        text = (folder / f"traffic.{rank}.prof").read_text()
        for kind, *ends, size, messages in re.findall(r"(?m)^([EI])\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs", text):
            for end in ends:
                ranks[int(end)][2 * (kind == "E")] += int(messages)
                ranks[int(end)][2 * (kind == "E") + 1] += int(size)
    return ranks


def senders_to(folder, count, receiver):
    """The ranks that sent it a message outside collectives."""
    return [rank for rank in range(count)
            if re.search(rf"(?m)^E\t{rank}\t{receiver}\t", (folder / f"traffic.{rank}.prof").read_text())]
