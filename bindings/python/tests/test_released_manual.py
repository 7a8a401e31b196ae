"""The first promise of docs/install.md: the Python of release 2's manual works today."""

import doctest
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

MANUAL = runpy.run_path(Path(__file__).resolve().parents[3] / "tests/compat/released_manual.py")


def python_of(*pages):
    return [block for page in pages for block in MANUAL["blocks"](page, "python")]


@pytest.mark.parametrize("pages", [["model.md"], ["mujoco.md"], ["python.md", "python-reading.md"],
                                   ["python.md", "python-comparing.md"]], ids=" ".join)
def test_a_page_prints_what_it_showed(tmp_path, monkeypatch, pages):
    """A second page goes on with the first one's names and files."""
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest("".join(python_of(*pages)), {}, pages[-1], None, 0)
    for example in test.examples:
        example.want = "..." if MANUAL["may_differ"](example.source) else example.want
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert result.failed == 0 and result.attempted > 5


def test_the_ensemble(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(python_of("ensembles.md")), names)
    assert (names["paths"].shape, names["grass"].shape) == ((50, 10, 2), (50, 30, 20))
    assert len(names["energy"]) == 3 * 50
    assert [bool(verdict) for verdict in names["verdicts"].values()] == [False, True, True]


def test_the_golden_run(tmp_path):
    [source] = [block for block in python_of("python-comparing.md") if ">>>" not in block]
    (tmp_path / "test_fall.py").write_text(source)
    statuses = [subprocess.run([sys.executable, "-m", "pytest", *flags], cwd=tmp_path,
                               capture_output=True).returncode
                for flags in ([], ["--logctl-update"], [])]
    assert statuses == [1, 0, 0]
