"""Ranks that each see only some of their node's GPUs, as under srun --gpus-per-task=1."""
import shutil

import pytest
from harness import install
from harness.cluster import can_emulate_nodes
from harness.launched import RUN, unmodified
from harness.machine import Machine
from pytest import approx

pytestmark = pytest.mark.skipif(not can_emulate_nodes(), reason="needs user namespaces")

# Each rank has a container of its own, in which it may open only the devices that its argument names.
CONFINE = """
rank=$OMPI_COMM_WORLD_RANK$PMI_RANK
own=$(echo "$0" | cut -d / -f $((rank + 1)))
for device in $(find "$EMULATED_NODES/dev" -type f); do
    echo "$own" | grep -q "${device#"${device%?}"}" || mount --bind "$EMULATED_NODES/locked" "$device"
done
[ $rank != 1 ] || export LD_LIBRARY_PATH="${RANK_1_LIBRARIES:+$RANK_1_LIBRARIES:}$LD_LIBRARY_PATH"
exec setpriv --bounding-set=-dac_override,-dac_read_search "$@"
"""


def confine(cluster, library, cards, views):
    """Words that go before a program. `views` has the cards of each rank, such as "0/1/23"."""
    names = [f"nvidia{card}" if library == "nvml" else f"dri/renderD13{card}" for card in range(len(cards))]
    (cluster.nodes / "dev/dri").mkdir(parents=True)
    (cluster.nodes / "locked").touch(0)
    for name in names:
        (cluster.nodes / "dev" / name).touch()
    cluster.add(Machine(f"gpus {library} " + " ".join(f"{card},steady,dev/{name}" for card, name in zip(cards, names))))
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", CONFINE, views]


def measure(cluster, library, cards, views, **settings):
    job, result = cluster.measure(views.count("/") + 1, "open marks,15,100 close", PM_MPI_QUIET=1,
                                  before=confine(cluster, library, cards, views),
                                  OMPI_MCA_btl_vader_single_copy_mechanism="none", **settings)
    return job, result, result.energy / result.records["time_s"][-1]


@pytest.mark.parametrize("library, views, watts, readers", [
    pytest.param("nvml", "0/1/2/3", 1200, 4, marks=[pytest.mark.every_mpi, pytest.mark.sanitized]),
    ("rocm_smi", "0/1/2/3", 1200, 4), ("nvml", "01/12/01/x", 900, 3), ("rocm_smi", "x/23/0123", 1200, 3)])
def test_each_card_that_any_rank_sees_counts_once(cluster, library, views, watts, readers):
    job, result, measured = measure(cluster, library, ["300"] * 4, views)
    counted = result.sensors[result.sensors["counted"] == 1]
    assert measured == approx(watts, rel=0.01) and result.flags == set() and job.stderr == ""
    assert len(set(counted["name"])) == len(set(counted["index"])) == watts // 300
    assert (cluster.folder / "vendor-starts").read_text().count(library) == readers


@pytest.mark.parametrize("has_mpi", [True, False])
def test_under_the_launcher_a_card_counts_even_after_its_own_task_has_ended(cluster, has_mpi):
    program = [unmodified(), "steps,15,100"] if has_mpi else ["sh", "-c", "sleep $OMPI_COMM_WORLD_RANK$PMI_RANK"]
    job = cluster.run(3, *confine(cluster, "nvml", ["300"] * 4, "0/1/23"), *RUN, *program, PM_MPI_QUIET=1,
                      OMPI_MCA_btl_vader_single_copy_mechanism="none")
    result = cluster.result()
    assert result.energy == approx(1200 * result.records["time_s"][-1], rel=0.01) and job.stderr == ""
    assert result.flags == set()


def test_the_two_dies_of_an_mi250x_on_two_ranks(cluster):
    job, _, measured = measure(cluster, "rocm_smi", ["400", "0", "380", "0"], "0/1/2/3")
    assert measured == approx(780, rel=0.01) and job.stderr == ""


def test_cards_with_no_identity_are_never_counted_twice(cluster):
    job, _, measured = measure(cluster, "nvml", ["300,no-uuid"] * 2, "0/01")
    [message] = job.messages
    assert measured == approx(300, rel=0.01) and "can't tell its GPUs apart" in message


def test_cards_whose_rank_cannot_start_a_reader_are_said_to_be_missing(cluster):
    """Rank 1 has a copy of the library whose agent's program is damaged."""
    shutil.copytree(install.LIBDIR, cluster.folder / "lib", symlinks=True)
    next(cluster.folder.glob("lib/pm_mpi/*/pm-mpi-agent")).write_bytes(b"\0")
    job, _, measured = measure(cluster, "nvml", ["300"] * 2, "0/1", RANK_1_LIBRARIES=cluster.folder / "lib")
    [message] = job.messages
    assert measured == approx(300, rel=0.01) and "could not start a reader" in message
