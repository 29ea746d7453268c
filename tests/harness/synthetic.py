"""Result files of any size and content, in the format of a real one."""
import functools
import math

import h5py
import numpy as np

from . import install

SAMPLE = install.SOURCE / "tests/samples/format-1.h5"
OPEN, MARK, CLOSE = 0, 1, 5
PARTS = {"": 1, "cpu_": 0.6, "memory_": 0.15}


@functools.cache
def schema():
    with h5py.File(SAMPLE) as sample:
        return dict(sample.attrs), {name: table.dtype for name, table in sample.items()}


def blank(table, count):
    rows = np.zeros(count, schema()[1][table])
    for name in rows.dtype.names:
        if rows.dtype[name].kind == "f":
            rows[name] = math.nan
    return rows


def records(joules, seconds, substeps):
    rows = blank("records", len(joules) + 2)
    marks = np.arange(len(joules))
    rows["step"] = [-1] + [0] * (len(rows) - 1)
    rows["step"][1:-1], rows["substep"][1:-1] = marks // substeps + 1, marks % substeps + 1
    rows["step"][-1], rows["substep"][[0, -1]] = rows["step"][-2] + 1, 1
    rows["kind"], rows["kind"][[0, -1]] = MARK, [OPEN, CLOSE]
    rows["time_s"] = np.cumsum(np.concatenate([[0], np.broadcast_to(seconds, len(joules)), [0]]))
    for part, share in PARTS.items():
        rows[part + "energy_j"] = share * np.cumsum(np.concatenate([[0], joules, [0]]))
    return rows


def meters(weights, last, samples):
    """Nodes, sensors and a timeline, which has a spike of twice the power in one sample of every node."""
    count, shares = len(weights), np.array(list(PARTS.values()))
    nodes, sensors = blank("nodes", count), blank("sensors", count * len(shares))
    nodes["host"] = [f"nid{node:05}" for node in range(count)]
    nodes["scope"], nodes["coverage"], nodes["time_s"], nodes["ranks"] = "node", 1, last["time_s"], 1
    for part in PARTS:
        nodes[part + "energy_j"] = last[part + "energy_j"] * weights / weights.sum()
    sensors["node"], sensors["source"], sensors["method"] = np.arange(len(sensors)) // len(shares), "cray", "counter"
    sensors["domain"] = sensors["name"] = ["node", "cpu", "memory"] * count
    sensors["counted"], sensors["in_part"], sensors["tick_s"] = [1, 0, 0] * count, [0, 1, 1] * count, 0.1
    sensors["energy_j"] = np.outer(nodes["energy_j"], shares).ravel()
    timeline = blank("timeline", len(sensors) * samples).reshape(len(sensors), samples)
    edges, wave = np.linspace(0, last["time_s"], samples + 1), 1 + 0.15 * np.sin(np.arange(samples) * 50 / samples)
    timeline["sensor"], timeline["node"] = np.arange(len(sensors))[:, None], sensors["node"][:, None]
    timeline["start_s"], timeline["end_s"] = edges[:-1], edges[1:]
    timeline["energy_j"] = np.outer(sensors["energy_j"], wave / wave.sum())
    timeline["power_w"] = timeline["peak_power_w"] = timeline["energy_j"] / edges[1]
    timeline["peak_power_w"][:, samples // 3] *= 2
    return {"nodes": nodes, "sensors": sensors, "timeline": timeline.ravel()}


def write_run(path, joules, seconds, substeps=1, weights=(1,), samples=8, tables=(), **attributes):
    """`joules` and `seconds` are those of each mark, and `weights` the nodes' shares of the energy."""
    rows = records(np.atleast_1d(joules), seconds, substeps)
    given = {"tags": "", "nodes": len(weights), "ranks": len(weights), "threads_per_rank": 1, "command_line": "./app",
             "scope": "node", "coverage": 1.0, **attributes}
    with h5py.File(path, "w") as file:
        file.attrs.update({**schema()[0], **given})
        for name, table in {"records": rows, **meters(np.array(weights), rows[-1], samples), **dict(tables)}.items():
            file.create_dataset(name, data=table, chunks=(min(2048, len(table)),))
    return path
