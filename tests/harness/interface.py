"""Lists what users' programs and scripts can depend on in the installed copy. Run as a module, it prints the list."""
import contextlib
import json
import re
import shutil
import subprocess
import tempfile

from . import install
from .cluster import Cluster
from .machine import Machine
from .synthetic import write_run

SAMPLE = install.SOURCE / "tests/samples/format-1.h5"
HEADERS = "".join(f"#include <{name}_mpi_lib.h>\n" for name in ("pm", "pat", "papi"))


def compile_c(text, *options):
    return subprocess.check_output([*install.CC, f"-I{install.PREFIX}/include", "-x", "c", "-", *options],
                                   input=HEADERS + text, text=True)


def declarations():
    """The headers' functions, as C, and their constants, as assertions in C."""
    own = "".join(text for name, text in re.findall(r'(?m)^# \d+ "(.*)".*\n((?:(?!# \d).*\n)*)', compile_c("", "-E"))
                  if name.endswith("_mpi_lib.h"))
    functions = [" ".join(text.split()) for text in re.findall(r"(?m)^\w[\w *]*_mpi_\w+\([^()]*\);", own)]
    names = sorted(set(re.findall(r"\b(?:PM|PAT|PAPI)_MPI_[A-Z_]+\b", own)))
    with tempfile.TemporaryDirectory() as folder:
        prints = "".join(f'__builtin_printf("%d ", {name});' for name in names)
        compile_c(f"int main(void) {{ {prints} }}", "-o", f"{folder}/values")
        values = subprocess.check_output(f"{folder}/values", text=True).split()
    return functions + [f'_Static_assert({name} == {value}, "");' for name, value in zip(names, values)]


def symbols():
    library = install.LIBDIR / "libpmmpi.so"
    return [*subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True).split(),
            *re.findall(r"SONAME.*\[(.*)\]", subprocess.check_output(["readelf", "-d", library], text=True))]


def files():
    found = [path.relative_to(install.PREFIX) for path in install.PREFIX.glob("[bi]*/*")]
    found += [path.relative_to(install.LIBDIR) for path in install.LIBDIR.rglob("*") if path.is_file()]
    return [str(path) for path in found if not re.search(r"\.la$|\.so\.\d+\.|^python|^pm_mpi/", str(path))]


def subcommands(cluster):
    return re.findall(r"(?m)^  ([a-z]+)  ", cluster.command("--help").stdout)


def options(cluster):
    return [f"{command} {option}" for command in subcommands(cluster)
            for option in re.findall(r"(?m)(?:^  |, )(--?[a-z][-a-z]*)", cluster.command(command, "--help").stdout)]


def variables():
    return re.findall(r"\bPM_MPI_[A-Z_]*[A-Z]", (install.SOURCE / "docs/settings.md").read_text())


def keys_of(value, path):
    """The path of every key, and also with its kind of value unless that is null."""
    yield path
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from keys_of(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys_of(inner, f"{path}[]")
    elif value is not None:
        yield f"{path} is {'text' if isinstance(value, str) else 'bool' if isinstance(value, bool) else 'number'}"


def json_keys(cluster):
    (cluster.folder / "runs").mkdir()
    for name in "abc":
        shutil.copy(SAMPLE, cluster.folder / f"runs/{name}.h5")
    series = [write_run(cluster.folder / f"{nodes}-{repeat}.h5", [(100 + repeat) * (4 + nodes)] * 9, 1 + 4 / nodes,
                        weights=[1] * nodes) for nodes in (1, 2, 4, 8) for repeat in range(3)]
    outputs = {"report": [cluster.json("report", "--price", "0.3 EUR", "--intensity", 200, SAMPLE)],
               "compare": [cluster.json("compare", "--scaling", *series),
                           cluster.json("compare", *cluster.folder.glob("runs/*"))],
               "history": [cluster.json("history", "runs")],
               **({"usage": [cluster.json("usage", "runs")]} if "usage" in subcommands(cluster) else {}),
               "sensors": [cluster.json("sensors")],
               "export": [cluster.json("export", "--format", "csv", "-o", "run.csv", SAMPLE)],
               "epeec": [json.loads(cluster.command("export", "--format", "epeec", SAMPLE).stdout)]}
    return [key for name, values in outputs.items() for value in values for key in keys_of(value, name)]


def csv_columns(cluster):
    return [f"{table}.{column}" for table in ("records", "nodes", "regions", "phases", "functions") for column in
            cluster.command("export", "--format", "csv", "--table", table, SAMPLE).stdout.splitlines()[0].split(",")]


def describe(cluster):
    cluster.add(Machine.named("archer2"))
    lists = {"declarations": declarations(), "symbols": symbols(), "files": files(), "options": options(cluster),
             "variables": variables(), "json_keys": json_keys(cluster), "csv_columns": csv_columns(cluster)}
    return {kind: sorted(set(items)) for kind, items in lists.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Cluster(scratch)) as own_cluster:
        print(json.dumps(describe(own_cluster), indent=0))
