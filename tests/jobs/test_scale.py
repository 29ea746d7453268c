"""More nodes than the merge's tree has branches."""
import h5py
import numpy as np
from harness import install
from harness.crowd import SLOW_RANK, add_crowd, counting_messages, senders_to, with_skewed_clock
from pytest import approx


def test_64_mixed_nodes_with_a_slow_one_and_a_wrong_clock(cluster):
    layout, watts = add_crowd(cluster, 64)
    job = cluster.drive(layout, f"open begin,all {SLOW_RANK}:sleep,700 marks,200,20 await,go end,all close",
                        before=with_skewed_clock(), **counting_messages(cluster.folder))
    job.wait_for("marks")
    with h5py.File(cluster.folder / "pm_mpi.h5") as running:
        assert [host.decode() for host in running["nodes"]["host"]] == list(layout)
        assert np.all(running["nodes"]["energy_j"] > 0) and running["regions"][0]["threads"] == 64
        assert list(np.unique(running["timeline"]["node"])) == list(range(64))
    cluster.release()
    job.finish()
    result = cluster.result()
    assert len(result.records) == 202 and list(result.records["nodes_reporting"][1:]) == [64] * 201
    assert result.energy == approx(watts * result.records["time_s"][-1], rel=0.03)
    assert np.abs(result.nodes["start_s"]).max() < 0.5
    assert list(result.region_visits["rank"]) == list(range(64)) and result.regions[0]["calls"] == 64
    assert (result.sensors["node"][result.timeline["sensor"]] == result.timeline["node"]).all()
    # Its 32 children in the merge, and those whose clocks it sets.
    assert not install.is_open_mpi() or len(senders_to(cluster.folder, 64, 0)) <= 32 + 6
