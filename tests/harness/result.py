"""A result file, read as a user's script would read it."""
import math

import h5py
import numpy as np

ENERGIES = ["energy_j", "cpu_energy_j", "memory_energy_j", "gpu_energy_j"]


class Result:
    def __init__(self, path):
        with h5py.File(path, "r") as file:
            self.attrs = dict(file.attrs)
            self.tables = {name: table[:] for name, table in file.items()}
            self.kinds = {value: name for name, value in h5py.check_enum_dtype(file["records"].dtype["kind"]).items()}
        self.bits = {name: int(bit) for name, bit in (item.split("=") for item in self.attrs["flag_names"].split(","))}

    def __getattr__(self, table):
        return self.tables[table]

    @property
    def energy(self):
        return self.records["energy_j"][-1]

    @property
    def labels(self):
        return [(row["step"], row["substep"], self.kinds[row["kind"]]) for row in self.records]

    def flag_names(self, flags):
        return {name for name, bit in self.bits.items() if np.bitwise_or.reduce(flags, axis=None) & bit}

    @property
    def flags(self):
        return self.flag_names(self.records["flags"])

    def sensor(self, name, source=None):
        [row] = [row for row in self.sensors
                 if row["name"].decode() == name and source in (None, row["source"].decode())]
        return row

    def check_shape(self):
        """What holds for every finished run."""
        assert self.attrs["complete"] == 1
        assert [self.kinds[kind] for kind in self.records["kind"][[0, -1]]] == ["open", "close"]
        assert np.all(np.diff(self.records["time_s"]) >= 0)
        for column in ENERGIES:
            assert not np.any(np.diff(self.records[column]) < 0)
            total, of_nodes = self.records[column][-1], self.nodes[column]
            assert np.isnan(of_nodes).all() if math.isnan(total) else \
                math.isclose(np.nansum(of_nodes), total, rel_tol=1e-6)
        if not math.isnan(self.energy):
            counted = self.sensors["counted"][self.timeline["sensor"]] == 1
            assert math.isclose(np.nansum(self.timeline["energy_j"][counted]), self.energy, rel_tol=1e-6)
        if "regions" in self.tables and not math.isnan(self.energy):
            outside = self.region_paths[0]["exclusive_energy_j"]
            assert math.isclose(self.regions["exclusive_energy_j"].sum() + outside, self.energy, rel_tol=1e-6)
        return self
