"""Builds the module as a wheel, with Python's standard library alone (PEP 517 and PEP 427)."""
from __future__ import annotations

import base64
import hashlib
import re
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

METADATA = """\
Metadata-Version: 2.1
Name: pm_mpi
Version: {version}
Summary: The energy of each step of an MPI job
Requires-Python: >=3.8
Provides-Extra: pandas
Requires-Dist: pandas; extra == "pandas"
"""
WHEEL = "Wheel-Version: 1.0\nGenerator: pm_mpi\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    [version] = re.findall(r'#define PM_MPI_VERSION "(.*)"', (HERE.parent / "include/pm_mpi_lib.h").read_text())
    info, name = f"pm_mpi-{version}.dist-info", f"pm_mpi-{version}-py3-none-any.whl"
    files = {f"pm_mpi/{path.name}": path.read_bytes() for path in sorted((HERE / "pm_mpi").iterdir()) if path.is_file()}
    files[f"{info}/METADATA"] = METADATA.format(version=version).encode()
    files[f"{info}/WHEEL"] = WHEEL.encode()
    files[f"{info}/RECORD"] = ("".join(record_line(*item) for item in files.items()) + f"{info}/RECORD,,\n").encode()
    with zipfile.ZipFile(Path(wheel_directory) / name, "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
    return name
