"""What the tests of launched jobs share."""
import subprocess

from . import install

RUN = [install.COMMAND, "run"]
PRELOAD = install.LIBDIR / "libpmmpi_preload.so"


def unmodified():
    return install.build("tests/programs/unmodified.c", "-pthread", linked=False)


def nap(*flags):
    """A program without MPI, which tells when it ran."""
    return install.build("tests/programs/nap.c", "-D_GNU_SOURCE", *flags, linked=False, compiler=("gcc",))


def check_spans(result, naps, slack_s):
    """Each node's run covers its naps, and at most `slack_s` more at either end. `naps` are the words they printed."""
    assert {host for host, *_ in naps} == {host.decode() for host in result.nodes["host"]}
    for node in result.nodes:
        created, began, ended = zip(*(map(float, times) for host, *times in naps if host == node["host"].decode()))
        assert min(created) - slack_s < node["start_unix_s"] < min(began)
        assert max(ended) < node["start_unix_s"] + node["time_s"] < max(ended) + slack_s
    return result


def calls(result):
    return {row["name"].decode(): row["calls"] for row in result.regions}


def results_in(cluster):
    return sorted(path.name for path in cluster.folder.glob("*.h5"))


def litter(cluster):
    """Parts and rendezvous files, anywhere below the job's folder."""
    return sorted(path.name for pattern in ("*.parts", "*.job") for path in cluster.folder.rglob(pattern))


def write_parts(folder, nodes):
    """Each node is its watts, its start and length in seconds, its number of marks, and whether it finished."""
    sources = "base/buffer base/clock base/sysfs base/text parts/part_file parts/part_folder tables/piece tables/schema"
    program = install.build("tests/programs/synthetic_parts.c", f"-I{install.SOURCE}/src",
                            f"-I{install.SOURCE}/include",
                            *(f"{install.SOURCE}/src/common/{name}.c" for name in sources.split()), "-lm",
                            linked=False)
    folder.mkdir()
    subprocess.run([program, folder], check=True, text=True,
                   input="".join(f"{w} {start} {time} {marks} {int(done)}\n" for w, start, time, marks, done in nodes))
    return folder
