"""The manual: its commands run as printed, its links resolve, and the messages that it quotes exist."""
import os
import re
import shlex
import shutil

import pytest
from harness import install
from harness.cluster import launcher
from harness.machine import Machine
from harness.power import Steady

README = install.SOURCE / "README.md"
DOCS = install.SOURCE / "docs"
FENCED_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)

pytestmark = pytest.mark.light
needs_plain_build = pytest.mark.skipif(bool(install.SANITIZERS), reason="the manual's commands link no sanitizer")


def blocks(page, language):
    return [text for kind, text in FENCED_BLOCK.findall(page.read_text()) if kind == language]


def prose(page):
    return FENCED_BLOCK.sub("", page.read_text())


class Shell:
    """A reader's shell, in which mpirun, the compilers and pkg-config are those of the copy under test."""

    def __init__(self, cluster):
        self.cluster = cluster
        # The launcher's last two words are "-n 1".
        tools = {"mpirun": launcher(1)[:-2], "mpicc": install.CC, "mpif90": install.FC,
                 "pkg-config": ["pkg-config", f"--define-variable=prefix={install.PREFIX}"]}
        self.preamble = [f'{name}() {{ command {shlex.join(words)} "$@"; }}' for name, words in tools.items()]

    def run(self, block):
        """Returns all that the block printed. Its exports also hold for later blocks."""
        job = self.cluster.spawn(["bash", "-e", "-c", "\n".join([*self.preamble, block])],
                                 PATH=f"{install.PREFIX}/bin:{os.environ['PATH']}",
                                 PKG_CONFIG_PATH=install.LIBDIR / "pkgconfig").finish()
        self.preamble += re.findall(r"^export .*", block, re.M)
        return job.stdout + job.stderr


def apply_diff(path, diff):
    lines = diff.splitlines(keepends=True)
    before = "".join(line[1:] for line in lines if not line.startswith("+"))
    after = "".join(line[1:] for line in lines if not line.startswith("-"))
    text = path.read_text()
    assert text.count(before) == 1, before
    path.write_text(text.replace(before, after))


def wording(line):
    """A line without its numbers, units and alignment, which differ from run to run."""
    return " ".join(re.sub(r"[-+]*\d[\d.]*(%| [mukM]?(Js|J|W|s)\b)?", "#", line).split())


def check_shown_output(shown, printed, ignored):
    """Each line that a page shows was printed, apart from those that match the pattern `ignored`."""
    printed_lines = {wording(line) for line in printed.splitlines()}
    missing = [line for line in shown.splitlines()
               if line.strip() and not re.search(ignored, line) and wording(line) not in printed_lines]
    assert missing == [], printed


@needs_plain_build
def test_the_ci_recipe_passes_the_same_program_and_fails_a_dearer_one(cluster):
    cluster.add(Machine("rapl 0/package-0=100", Steady()))
    shell, (script, pin, gate, methods) = Shell(cluster), blocks(DOCS / "ci.md", "sh")

    def build(seconds):
        shell.run(f"printf '#!/bin/sh\\nsleep {seconds}\\n' >benchmark; chmod +x benchmark")
    build(0.5)
    shell.run(script + pin)
    assert "Passed: energy" in shell.run(gate) and "RAPL" in shell.run(methods)
    build(1)
    assert re.search(r"Worse: energy is \+.*status 1", shell.run(f"{gate.strip()} || echo status $?"), re.S)


@needs_plain_build
def test_the_tutorial(cluster):
    # Other work on the machine can change the findings, the methods and the verdicts.
    depends_on_load = r"Findings|of the energy|Rule:|  (direct|fit|unresolved)\b|Least |version=|changed most"
    shell, outputs = Shell(cluster), []
    for language, text in FENCED_BLOCK.findall((DOCS / "tutorial.md").read_text()):
        if "#SBATCH" in text:
            break  # test_slurm.py runs that script
        if language == "sh":
            outputs.append(shell.run(text))
        elif language == "diff":
            apply_diff(cluster.folder / "stars.c", text)
        else:
            check_shown_output(text, outputs[-1], depends_on_load)

    # All nine runs give the same answer, so the edits did not change what the program computes.
    answers = re.findall(r"a star has (\S+) neighbours", "".join(outputs))
    assert len(answers) == 9 and len(set(answers)) == 1

    first = cluster.json("report", "first.h5")
    assert first["estimated"] and first["energy_j"] > 0
    assert [region["name"] for region in first["regions"]] == ["MPI_Allreduce"]

    marks = cluster.json("report", "marks.h5")
    assert [(phase["substep"], phase["marks"]) for phase in marks["phases"]] == [(1, 5), (2, 5), (3, 5)]

    # CPU time, unlike time and energy, does not grow while a rank waits for a core.
    functions = cluster.json("report", "functions.h5")["functions"]
    in_libm = sum(function["cpu_time_s"] for function in functions if "libm." in (function["module"] or ""))
    in_count = sum(function["cpu_time_s"] for function in functions if function["name"] == "count_neighbours")
    assert in_libm > in_count

    groups = cluster.json("compare", *cluster.folder.glob("pow-*.h5"), *cluster.folder.glob("sqrt-*.h5"))["groups"]
    assert {group["label"]: len(group["files"]) for group in groups} == {"version=pow": 3, "version=sqrt": 3}
    assert "Least energy: version=" in outputs[-1]


def readme_block(command):
    [block] = [block for block in blocks(README, "sh") if block.startswith(command)]
    return block


def test_no_command_of_the_readme_is_left_out():
    assert [block.split()[0] for block in blocks(README, "sh")] == ["mpirun", "tools/demo", "mpif90"]
    assert all(os.access(install.SOURCE / line.split()[0], os.X_OK) for line in readme_block("tools/").splitlines())


@needs_plain_build
def test_the_readme_measures_an_unmodified_program(cluster):
    cluster.add(Machine.named("archer2"))
    shutil.copy(install.build("examples/stars.c", "-lm", linked=False), cluster.folder / "app")
    printed = Shell(cluster).run(readme_block("mpirun"))
    # The README shows the finding of another program.
    check_shown_output(blocks(README, "text")[0], printed, "Findings|waiting in MPI")
    assert "MPI_Allreduce" in printed and "estimate" not in printed


@needs_plain_build
@pytest.mark.skipif(install.FC == ["no"], reason="built without Fortran")
def test_the_readmes_three_calls(cluster):
    use, loop = blocks(README, "fortran")[0].split("\n", 1)
    (cluster.folder / "md.f90").write_text("\n".join([
        "program md", "use mpi_f08", use, "integer :: step, steps = 2", "call MPI_Init()", loop, "call MPI_Finalize()",
        "contains", "subroutine forces()", "end subroutine", "subroutine integrate()", "end subroutine", "end program",
        ""]))
    Shell(cluster).run(readme_block("mpif90"))
    cluster.run(2, "./md")
    assert cluster.result("energy.h5").labels[1:-1] == [(1, 1, "mark"), (1, 2, "mark"), (2, 1, "mark"), (2, 2, "mark")]


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_relative_link_resolves():
    broken = []
    for page in [README, *DOCS.glob("*.md")]:
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in DOCS.glob("*.md") if f"](docs/{page.name}) |" not in README.read_text()] == []


def quoted_messages(page):
    """The lines of the page's text blocks, and the first column of each table whose first heading is "message"."""
    messages = [line for block in blocks(page, "text") for line in block.splitlines()]
    for table in re.findall(r"^\| message \|.*\n\|-.*\n((?:\|.*\n)+)", page.read_text(), re.M):
        messages += [row.split("|")[1].strip(" `") for row in table.splitlines()]
    return messages


def test_the_messages_in_troubleshooting_exist():
    files = [*install.SOURCE.glob("src/**/*.[ch]"), install.SOURCE / "configure.ac", install.SOURCE / "m4/pm_mpi.m4"]
    # A long message is split over adjacent string literals.
    source = re.sub(r'"[\s\\]+"', "", "".join(file.read_text() for file in files))
    messages = quoted_messages(DOCS / "troubleshooting.md")
    assert len(messages) > 30
    assert [message for message in messages if any(words.strip() not in source for words in message.split("..."))] == []
