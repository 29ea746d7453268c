"""Finds the files of pm_mpi's installation, also after it has been moved."""
from __future__ import annotations

import shutil
from pathlib import Path


def library_folders() -> list[Path]:
    """`make install` puts this package in LIBDIR/pythonX.Y/site-packages. A wheel relies on the PATH."""
    folders = list(Path(__file__).resolve().parents)[3:4]
    on_path = shutil.which("pm-mpi")
    if on_path:
        prefix = Path(on_path).resolve().parent.parent
        folders += [prefix / "lib", prefix / "lib64"]
    return folders


def library(name: str) -> str:
    """The bare name leaves the search to the loader."""
    return next((str(folder / name) for folder in library_folders() if (folder / name).exists()), name)


def command() -> str:
    beside = (folder.parent / "bin/pm-mpi" for folder in library_folders())
    return next((str(path) for path in beside if path.exists()), "pm-mpi")
