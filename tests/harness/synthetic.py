"""Result files of any size and content, in the format of a real one."""
import dataclasses
import functools
import math
import time

import h5py
import numpy as np
from numpy.lib.recfunctions import append_fields, drop_fields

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


EPOCH = 1_800_000_000
CRAY = (("energy", "node", 1), ("cpu_energy", "cpu", 0.6), ("memory_energy", "memory", 0.15))


@dataclasses.dataclass
class Stretch:
    """A row of a step's /nodes. Times are true ones, since EPOCH."""
    host: str
    start: float
    end: float
    meters: tuple = CRAY  # name, domain, and share of the host's energy
    counter_j: float = 0  # what its meters read at EPOCH
    clock_ahead: float = 0
    coverage: float = 1

    def counted(self):
        return [meter for meter in self.meters if meter[1] == "node"] or self.meters

    def share(self, part):
        meters = [meter for meter in self.meters if meter[1] + "_" == part] if part else self.counted()
        return sum(meter[2] for meter in meters) if meters else math.nan


def write_step(path, stretches, joules, cell=0.25, dated=True, checkpoint=None, tables=(), **attributes):
    """One step of a job. `joules(host, t)` is a host's true energy up to a time. With no `cell` there is no timeline.
    A step with a `checkpoint` was killed at its end, and has /nodes and /timeline as of that true time."""
    begin, end = stretches[0].start, max(stretch.end for stretch in stretches)
    rows, sensors, timeline = records([math.nan], end - begin, 1), [], []
    nodes = append_fields(blank("nodes", len(stretches)), "start_unix_s", np.full(len(stretches), math.nan),
                          usemask=False)
    for part in (*PARTS, "gpu_"):
        totals = [s.share(part) * (joules(s.host, s.end) - joules(s.host, s.start)) for s in stretches]
        rows[part + "energy_j"] = math.nan if np.isnan(totals).all() else np.nansum(totals) * np.array([0, 1, 1])
    for number, (node, stretch) in enumerate(zip(nodes, stretches)):
        host, start, until = stretch.host, stretch.start, min(stretch.end, checkpoint or math.inf)
        node["host"] = host
        node["scope"] = "none" if not stretch.meters else "node" if stretch.counted()[0][1] == "node" else "parts"
        node["estimated"] = attributes.get("estimated", 0)
        if until > start:
            node["time_s"], node["start_s"] = until - start, start - begin
            node["start_unix_s"] = EPOCH + start + stretch.clock_ahead
            node["coverage"] = stretch.coverage if stretch.meters else 0
            for part in (*PARTS, "gpu_"):
                node[part + "energy_j"] = stretch.share(part) * (joules(host, until) - joules(host, start))
        for name, domain, share in stretch.meters:
            sensor = blank("sensors", 1)
            sensor["node"], sensor["name"], sensor["domain"], sensor["source"] = number, name, domain, "cray"
            sensor["counted"], sensor["in_part"] = (name, domain, share) in stretch.counted(), domain != "node"
            sensor["first_reading_j"] = stretch.counter_j + share * joules(host, start)
            if cell and until > start:
                edges = np.append(np.arange(start, until, cell), until)
                cells = blank("timeline", len(edges) - 1)
                cells["node"], cells["sensor"] = number, len(sensors)
                cells["start_s"], cells["end_s"] = edges[:-1] - begin, edges[1:] - begin
                cells["energy_j"] = share * np.diff(joules(host, edges))
                timeline.append(cells)
            sensors.append(sensor)
    start_time = time.gmtime(EPOCH + begin + stretches[0].clock_ahead - 0.05)
    given = {"nodes": len(nodes), "ranks": len(nodes), "job_id": "12", "command_line": "./app", "tags": "",
             "scope": nodes["scope"][0].decode(), "coverage": nodes["coverage"].mean(),
             "start_time": time.strftime("%Y-%m-%dT%H:%M:%SZ", start_time), "complete": int(checkpoint is None)}
    with h5py.File(path, "w") as file:
        file.attrs.update({**schema()[0], **given, **attributes})
        file["records"] = rows
        file["nodes"] = nodes if dated else drop_fields(nodes, "start_unix_s")
        for name, table in {"sensors": sensors, "timeline": timeline, **dict(tables)}.items():
            file[name] = np.concatenate([blank(name, 0), *table])
    return path
