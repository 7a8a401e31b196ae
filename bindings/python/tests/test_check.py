"""logctl.check, and the test that a function is deterministic."""

import os
import subprocess
import sys
import tempfile
from collections import deque
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import logctl
import numpy as np
import pytest
from logctl._call import _lines
from logctl.testing import assert_deterministic

# Two runs of Python are enough where the conditions are not what is tested.
QUICK = {"runs": 2, "skip": ["heap", "cpu", "cores", "addresses"]}
NAMES = [f"name {number}" for number in range(20)]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)


def queue(log, order=list):
    for tick in range(5):
        for place, name in enumerate(order(set(NAMES)) if tick >= 3 else NAMES):
            log.set("person", NAMES.index(name), place=place)
        log.end_tick(tick)


def equal_containers():
    return {name: set(NAMES) for name in set(NAMES)}, np.arange(3)


def middle_of_an_array():
    values = np.zeros(5000)
    values[2500] = 1 + 2e-16 * int(os.environ["NUDGE"])
    return {"values": values}


def hidden(kind):
    nudge = int(os.environ["NUDGE"])
    values = middle_of_an_array()["values"]
    if kind == "labels that repeat":
        import pandas
        return pandas.DataFrame({"x": [nudge, 5]}, index=[0, 0])
    if kind == "labels alone":
        import pandas
        return pandas.Series([5], index=[nudge])
    return {"namespace": SimpleNamespace(x=values), "deque": deque([values]),
            "mask": np.ma.array([1, 2], mask=[0, nudge])}[kind]


def unshown():
    return (number for number in range(3))


def nothing():
    pass


def broken():
    raise ValueError("no such model")


def test_a_command_gives_its_cause_with_a_typed_verdict():
    command = ["sh", "-c", "echo tick,id,x; echo 0,7,1; echo 1,7,{x}"]
    found = logctl.check(command, vary={"x": (1.5, 2.5)}, skip="cpu")
    cause, = found.causes
    assert found and (cause.name, cause.verdict.tick) == ("x", 1)
    assert (cause.verdict.largest.rid, cause.verdict.largest.b) == (7, 2.5)
    assert "entity.x" in str(cause.verdict) and str(found).startswith("The run depends on x")
    assert found.not_varied["cpu"] == "it was skipped" and Path(found.folder).is_dir()
    assert not logctl.check(command, vary={"x": (1.5, 2.5)}, abs_tol={"x": 1})


def test_a_second_command_and_a_golden_run(tmp_path):
    assert not logctl.check(["echo", "it's $HOME"], against=["printf", "%s\n", "it's $HOME"])
    (tmp_path / "good.txt").write_text("a\n")
    assert logctl.check(["echo", "b"], golden=tmp_path / "good.txt").causes[0].name == "golden"


def test_a_function_that_loops_over_a_set_fails_with_its_cause():
    with pytest.raises(AssertionError, match=r"hash seed \(hash-seed\).\nIt first differs at tick 3"
                       ) as failure:
        assert_deterministic(queue, **QUICK)
    saved, = (word for word in set(str(failure.value).split()) if word.endswith("call.pickle"))
    assert Path(saved).exists()


def test_a_sound_function_passes_and_leaves_nothing(tmp_path):
    assert_deterministic(partial(queue, order=sorted))
    assert_deterministic(equal_containers, **QUICK)
    assert list(tmp_path.iterdir()) == []


def test_every_bit_of_a_result_counts():
    found = logctl.check(middle_of_an_array, vary={"NUDGE": (0, 1)}, runs=2,
                         skip=[*QUICK["skip"], "hash-seed"])
    assert "B: result['values'][2500] = 1.0000000000000002\n" in str(found)


@pytest.mark.parametrize("kind",
                         ["labels that repeat", "labels alone", "namespace", "deque", "mask"])
def test_no_part_of_a_result_is_hidden(monkeypatch, kind):
    if kind.startswith("labels"):
        pytest.importorskip("pandas")
    shown = set()
    for nudge in "01":
        monkeypatch.setenv("NUDGE", nudge)
        shown.add("".join(_lines("result", hidden(kind))))
    assert len(shown) == 2


@pytest.mark.parametrize("function, message", [
    (unshown, "is a generator"),
    (nothing, "returns None"), (broken, "ValueError: no such model"), (lambda: 1, "top level")])
def test_a_function_that_cannot_be_checked_is_an_error(function, message):
    with pytest.raises(logctl.Error, match=message):
        assert_deterministic(function, skip=[*QUICK["skip"], "hash-seed"])


@pytest.mark.parametrize("runner", [[], ["-m", "pytest", "-q", "--import-mode=importlib"]])
def test_a_function_whose_module_cannot_be_imported_by_name(tmp_path, runner):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/test_it.py").write_text(
        "import logctl\n"
        "def answer(): return 42\n"
        f"def test_it(): logctl.testing.assert_deterministic(answer, **{QUICK})\n"
        "if __name__ == '__main__': test_it()\n")
    subprocess.run([sys.executable, *runner, "deep/test_it.py"], cwd=tmp_path, check=True)
