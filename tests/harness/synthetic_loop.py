"""Result files with windows for the fit, from phases and meter readings that the caller gives."""
import numpy as np

from .synthetic import MARK, blank, write_run

WINDOW_S = 2 ** 31 / 1e9
SUBSTEPS, REGIONS = 0, 1


def stretches_of(node, subject, edges, labels):
    rows = blank("fit_stretches", len(labels))
    rows["start_s"], rows["length_s"], rows["share"] = edges[:-1], np.diff(edges), 1
    rows["node"], rows["label"], rows["subject"] = node, labels, subject
    rows["kind"] = MARK if subject == SUBSTEPS else 0
    return rows


def updates_of(node, subject, times, readings, weight):
    """`readings` has each of the node's sensors' joules at the times."""
    rows = blank("fit_updates", len(times) * len(readings)).reshape(len(times), -1)
    rows["time_s"] = rows["meter_time_s"] = times[:, None]
    rows["window"], rows["sensor"] = times[:, None] // WINDOW_S, node * len(readings) + np.arange(len(readings))
    rows["node"], rows["subject"], rows["weight"], rows["energy_j"] = node, subject, weight, np.transpose(readings)
    return rows.ravel()


def regions_of(joules, seconds, substeps, nodes):
    """Each substep is also a region."""
    paths = blank("region_paths", substeps + 1)
    paths["name"] = ["", *(f"phase{number + 1}" for number in range(substeps))]
    paths["parent"], paths["region"] = [-1] + [0] * substeps, np.arange(-1, substeps)
    paths["outermost"], paths["threads"], paths["nodes"] = 1, nodes, nodes
    paths["calls"] = nodes * len(joules) // substeps
    paths["exclusive_energy_j"] = paths["energy_j"] = [0, *(joules[i::substeps].sum() for i in range(substeps))]
    paths["time_s"] = [0, *(seconds[i::substeps].sum() for i in range(substeps))]
    paths["total_time_s"] = paths["total_exclusive_time_s"] = nodes * paths["time_s"]
    paths["energy_j"][0] = joules.sum()
    regions = blank("regions", substeps)
    for name in set(regions.dtype.names) & set(paths.dtype.names):
        regions[name] = paths[name][1:]
    return {"regions": regions, "region_paths": paths}


def write_loop(path, edges, substeps, times, readings, nodes=1, kept=None, has_regions=False):
    """The substeps come in turn between `edges`. `readings` are those of a node's three sensors at `times`, the same on
    every node. `kept` lists the windows that the file has, if not all."""
    joules, seconds = nodes * np.diff(np.interp(edges, times, readings[0])), np.diff(edges)
    labels, windows = np.arange(len(seconds)) % substeps + 1, np.arange(edges[-1] // WINDOW_S + 1)
    kept = windows if kept is None else kept
    is_kept = np.isin(times // WINDOW_S, kept) & (times > 0) & (times < edges[-1])
    subjects = [(node, subject) for node in range(nodes) for subject in (SUBSTEPS, REGIONS)[:1 + has_regions]]
    is_stretch_kept = np.isin(edges[:-1] // WINDOW_S, kept) | np.isin(edges[1:] // WINDOW_S, kept)
    tables = {
        "fit_updates": np.concatenate([updates_of(*each, times[is_kept], np.array(readings)[:, is_kept],
                                                  len(windows) / len(kept)) for each in subjects]),
        "fit_stretches": np.concatenate([stretches_of(*each, edges, labels)[is_stretch_kept] for each in subjects]),
        **(regions_of(joules, seconds, substeps, nodes) if has_regions else {})}
    return write_run(path, joules, seconds, substeps, weights=[1] * nodes, tables=tables)
