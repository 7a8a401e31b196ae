"""logctl.testing, and the fixture as a user's pytest finds it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import logctl
from logctl.testing import assert_golden, assert_same

MANUAL = Path(__file__).resolve().parents[3] / "docs/python.md"


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, fault in ("a.log", 0), ("b.log", 1):
        with logctl.Writer(name) as log:
            for tick in range(10):
                log.set("t", 1, x=tick + fault * (tick >= 4), y=tick)
                log.end_tick(tick)


@pytest.mark.parametrize("name, shown", [
    ("g.log", "t.x  rid 1  A: 4  B: 5"), ("g.stream", "t.x  rid 1  A: 4  B: 5"),
    ("g.hashes", "hashes only")])
def test_each_form_of_golden_file(name, shown):
    with pytest.raises(AssertionError, match="does not exist"):
        assert_golden("a.log", name)
    assert_golden("a.log", name, update=True)
    assert_same(name, "a.log")
    with pytest.raises(AssertionError) as raised:
        assert_same(name, "b.log")
    for part in f"A: {name}, ticks 0 to 9", "first differ at tick 4", shown:
        assert part in str(raised.value)

    inode = Path(name).stat().st_ino
    assert_golden("a.log", name, update=True)
    assert Path(name).stat().st_ino == inode
    assert_golden(logctl.open("b.log"), name, update=True)
    assert_golden("b.log", name)


def test_golden_hashes_of_chosen_keys():
    assert_golden("a.log", "g.hashes", update=True, ignore="x")
    assert_golden("b.log", "g.hashes", ignore="x")


def test_a_failed_update_keeps_the_golden_file():
    assert_golden("a.log", "g.hashes", update=True)
    with pytest.raises(logctl.Error):
        assert_golden("b.log", "g.hashes", update=True, abs_tol=0.1)
    assert_same("g.hashes", "a.log")


def test_hashes_in_memory():
    ticks, hashes = logctl.open("a.log").hashes()
    for listed in (ticks, hashes), dict(zip(ticks, hashes)):
        assert_same("a.log", listed)
        with pytest.raises(AssertionError, match="first differ at tick 4"):
            assert_same("b.log", listed)
    with pytest.raises(AssertionError, match="differ in span"):
        assert_same("a.log", (ticks[:5], hashes[:5]))
    with pytest.raises(logctl.Error, match="10 ticks but 5 hashes"):
        assert_same("a.log", (ticks, hashes[:5]))
    with pytest.raises(TypeError, match="mapping from ticks to hashes"):
        assert_same("a.log", hashes)


def test_files_that_are_no_runs():
    Path("run.csv").write_text("tick,rid,x\n")
    with pytest.raises(logctl.Error, match="run.csv has no ticks"):
        assert_same("a.log", "run.csv")
    assert_golden("a.log", "cut.stream", update=True)
    Path("cut.stream").write_bytes(Path("cut.stream").read_bytes()[:-5])
    with pytest.raises(logctl.Error, match="cut.stream"):
        assert_same("a.log", "cut.stream")


def test_the_fixture_of_the_manual():
    example = re.search(r"def test_fall.*?(?=```)", MANUAL.read_text(), re.DOTALL)[0]

    def run(source, *flags):
        Path("test_ball.py").write_text(source)
        done = subprocess.run([sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider",
                               "--basetemp=tmp", *flags], capture_output=True, text=True)
        return done.returncode, done.stdout

    assert run(example, "--logctl-update")[0] == 0
    assert Path("golden/test_ball/test_fall.stream").exists()
    assert run(example.replace("4.9", "4.9000000000001"))[0] == 0
    status, output = run(example.replace("4.9", "4.8"))
    assert status == 1 and "first differ at tick 1" in output and "--logctl-update" in output
