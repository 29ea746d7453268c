"""Loads a result file into pandas. pm-mpi reads the file and makes the fit, so this needs neither MPI nor h5py."""
from __future__ import annotations

import io
import json
import os
import subprocess
from typing import TYPE_CHECKING, Any

from . import _installation

if TYPE_CHECKING:
    import pandas

# These columns are text even where they look like numbers.
TEXT_COLUMNS = ("affinity", "cabinet", "chassis", "cpu_model", "file", "governor", "host", "location", "name", "note",
                "path", "problem", "remarks", "variant")

# The apostrophe that keeps a spreadsheet from running a cell.
FORMULA_GUARD = r"^'(?= *[=+@-])"


def ask(*arguments: str) -> bytes:
    done = subprocess.run([_installation.command(), *arguments], stdin=subprocess.DEVNULL, capture_output=True,
                          check=False)
    if done.returncode != 0:
        raise OSError(done.stderr.decode(errors="replace").strip())
    return done.stdout


class Run:
    """`report` has the keys of `pm-mpi report --json`. In the data frames, what was not measured is NaN."""

    def __init__(self, path: str, report: dict[str, Any]) -> None:
        self.path, self.report = path, report

    def __repr__(self) -> str:
        return f"<pm_mpi.Run {self.path}: {self.report['energy_j']} J in {self.report['time_s']} s>"

    def _frame(self, key: str) -> pandas.DataFrame:
        import pandas
        frame = pandas.json_normalize(self.report[key], sep="_")
        return frame.astype({name: float for name in frame.columns if name.endswith(("_j", "_s", "_w", "_share"))})

    @property
    def phases(self) -> pandas.DataFrame:
        """Each substep's fitted energy, with its interval and method."""
        return self._frame("phases")

    @property
    def regions(self) -> pandas.DataFrame:
        """Likewise for regions. The columns that start with exclusive_ leave out the regions inside."""
        return self._frame("regions")

    @property
    def functions(self) -> pandas.DataFrame:
        return self._frame("functions")

    @property
    def nodes(self) -> pandas.DataFrame:
        return self._frame("per_node")

    @property
    def findings(self) -> pandas.DataFrame:
        return self._frame("findings")

    @property
    def records(self) -> pandas.DataFrame:
        """A row for each mark, with the energy up to it."""
        return self.table("records")

    def table(self, name: str) -> pandas.DataFrame:
        """Any table of the file, such as "timeline"."""
        import pandas
        text = ask("export", "--format", "csv", "--table", name, "--", self.path)
        frame = pandas.read_csv(io.BytesIO(text), keep_default_na=False, na_values=["NaN"],
                                converters=dict.fromkeys(TEXT_COLUMNS, str))
        for column in frame.columns.intersection(TEXT_COLUMNS) if len(frame) else ():
            frame[column] = frame[column].str.replace(FORMULA_GUARD, "", regex=True)
        return frame


def load(path: str | os.PathLike[str] = "pm_mpi.h5") -> Run:
    """Raises OSError, with pm-mpi's message, if the file can't be read."""
    path = os.path.abspath(path)
    return Run(path, json.loads(ask("report", "--json", "--", path)))
