"""The manual on output files and on comparing: its commands, run as a reader would run them."""
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from test_docs import ROOT, console_examples
from test_view_server import held, recorded


@pytest.fixture
def run_page(logctl, ecosim, tmp_path):
    """Gives each command of a page with the output shown there, and the output that it gave."""
    directories = [str(Path(path).parent) for path in (logctl.path, ecosim.path, sys.executable)]
    environment = {**os.environ, "PATH": os.pathsep.join([*directories, os.environ["PATH"]])}

    def run(page, section=None):
        for command, shown in console_examples(ROOT / "docs" / page, section):
            done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, text=True,
                                  stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
            compares = command.startswith(("logctl bisect", "logctl diff")) and "|" not in command
            assert done.returncode == int(compares), f"{command}: {done.stderr}"
            yield command, shown, done.stdout
    return run


def test_the_examples_of_bisect_and_diff_print_what_the_page_shows(run_page):
    examples = list(run_page("compare.md"))
    assert examples
    for _, shown, printed in examples:
        assert printed == shown


def words(text):
    """Chaos makes the numbers, and the keys that they lead to, depend on the build of LAMMPS."""
    return {word.rstrip("s") for word in re.findall(r"\b[A-Za-z]{3,}\b", text)}


@pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")
def test_the_page_on_files_finds_the_nudge_and_its_growth(run_page, logctl, tmp_path):
    for name in "melt.in", "first_over.py":
        shutil.copy(ROOT / "docs" / name, tmp_path)
    outputs = {}
    for command, shown, printed in run_page("physics.md", "Output files"):
        assert words(printed) == words(shown), command
        outputs[command] = printed

    def compare(command, *args):
        return logctl(command, "a.log", "b.log", *args, check=False).stdout

    exact = json.loads(compare("bisect", "--json"))
    (cell,) = exact["differences"]
    assert (exact["tick"], cell["key"], cell["rid"]) == (200, "atom.vx", "17")
    assert 0 < cell["ulp"] < 128

    step, count = re.findall(r"\d+", outputs["python3 first_over.py a.dump b.dump 1e-6"])
    tolerant = json.loads(compare("bisect", "--json", "--abs", "1e-6"))
    assert (tolerant["tick"], tolerant["count"]) == (int(step), int(count)) and int(step) > 500

    ticks, rows, _, errors = np.loadtxt(
        io.StringIO(compare("diff", "--csv")), delimiter=",", skiprows=1, unpack=True)
    assert (rows[0], rows[-1]) == (1, 256) and errors[0] < 1e-14 and errors[-1] > 1
    growing = (errors > 1e-13) & (errors < 1e-1)
    assert np.corrcoef(ticks[growing], np.log(errors[growing]))[0, 1] > 0.99

    periods = held(recorded((tmp_path / "report.html").read_text()), "timeline")["periods"]
    assert [period["error"] for period in periods] == list(errors)
