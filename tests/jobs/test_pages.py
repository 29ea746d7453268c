"""The pages, as a real browser lays them out."""
import html
import json
import re
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from harness.synthetic import SAMPLE, blank, write_run
from pytest import approx

pytestmark = pytest.mark.skipif(not shutil.which("gnuplot"), reason="needs gnuplot")
SVG = "{http://www.w3.org/2000/svg}"

# Chromium's windows are at least 500 px wide, so the page is measured in a frame.
MEASURING_PAGE = """<iframe style="border:0;width:%dpx;height:%dpx" srcdoc="%s" onload="
const page = this.contentDocument, view = this.contentWindow, all = what => [...page.querySelectorAll(what)];
const channels = colour => colour.match(/\\d+/g).slice(0, 3).map(Number), body = view.getComputedStyle(page.body);
document.body.textContent = JSON.stringify({
    width: page.documentElement.scrollWidth,
    first_screen: all('.fact, .finding').filter(item => item.getBoundingClientRect().bottom < view.innerHeight)
        .map(item => item.textContent).join('|'),
    smallest_text: Math.min(...all('svg text').map(text => parseFloat(view.getComputedStyle(text).fontSize) *
        Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b))),
    first_headings: all('table').map(table => table.rows[0].cells[0].textContent),
    ink: channels(body.color), paper: channels(body.backgroundColor)});
"></iframe>"""


def lay_out(cluster, page, width, height, *options):
    frame = cluster.folder / "frame.html"
    frame.write_text(MEASURING_PAGE % (width, height, html.escape((cluster.folder / page).read_text())))
    # It has no network at all, so that its own services reach nothing.
    dom = subprocess.run(["unshare", "--map-root-user", "--net", "chromium", "--headless", "--no-sandbox",
                          "--disable-gpu", f"--user-data-dir={cluster.folder}/browser", *options, "--dump-dom",
                          frame.as_uri()],
                         capture_output=True, text=True, check=True, timeout=80).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*?)</body>", dom, re.S)[1]))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_report_answers_in_its_first_screen_on_a_phone_in_dark_mode(cluster):
    cluster.command("report", "--html", "page.html", SAMPLE)
    page = lay_out(cluster, "page.html", 390, 844, "--blink-settings=preferredColorScheme=0")
    assert all(words in page["first_screen"] for words in ("Energy", "95% interval", "Most in", "of the energy"))
    assert page["width"] <= 390 and page["smallest_text"] >= 9 and "function" in page["first_headings"]
    assert min(page["ink"]) > 200 and max(page["paper"]) < 50


@pytest.mark.parametrize("name", ["f''(x)", "f<a[b[0]]>", "''", "100% 12 é", "a\\n{b}_c^\"$d\""])
def test_a_figure_is_valid_and_has_names_as_typed_and_a_title(cluster, name):
    functions = blank("functions", 1)
    functions["name"], functions["energy_j"], functions["time_s"] = name.encode(), 1, 1
    write_run(cluster.folder / "a.h5", [2, 3], 1, tables={"functions": functions})
    assert cluster.command("report", "--figures", ".", "a.h5").stderr == ""
    figure = ElementTree.parse(cluster.folder / "functions.svg").getroot()
    assert name in ["".join(text.itertext()).strip() for text in figure.iter(SVG + "text")]
    assert [title.text for title in figure.iter(SVG + "title")] == ["Energy of each function, with its 95% interval."]


def test_a_strip_is_filled_in_proportion_to_its_regions_time(cluster):
    cluster.measure(1, "open " + "begin,short sleep,2 end,short sleep,18 " * 30 + "close", PM_MPI_SOURCES="model")
    report = cluster.json("report", "--figures", ".")
    strip = [group for group in ElementTree.parse(cluster.folder / "power.svg").iter(SVG + "g")
             if group.get("id", "").startswith("gnuplot_plot")][-1]
    boxes = [np.array([point.split(",") for point in box.get("points").split()], float)
             for box in strip.iter(SVG + "polygon")]
    # The strip is 80% of 20 px high, and runs from 16% to 96% of 900 px.
    filled = sum(np.prod(np.ptp(box, axis=0)) for box in boxes) / (16 * 720)
    assert filled == approx(report["regions"][0]["time_s"] / report["time_s"], rel=0.15)
