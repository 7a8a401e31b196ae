"""The zoo's table is true of its programs, as their values show; and `bisect` finds each bug."""
import csv
import io
import json

import numpy as np
import pytest
from zoo import SOURCES, ZOO


def values(logctl, bug, run):
    """Each tick's cells, by key and rid."""
    if not bug.is_log:
        logctl("append", run.with_suffix(".log"), run)
        run = run.with_suffix(".log")
    ticks = {}
    text = logctl("materialize", run, "--format", "triples", "--to", bug.tick).stdout
    rows = (row for row in list(csv.reader(io.StringIO(text)))[1:] if len(row) == 4)
    for tick, rid, key, value in rows:
        ticks.setdefault(int(tick), {})[key, rid] = float(value or "inf")
    return ticks


def first_fault(logctl, bug, runs):
    """The first tick whose changes differ by more than round-off may, and the keys that do."""
    a, b = (values(logctl, bug, run) for run in runs)
    for tick in sorted(a.keys() | b.keys()):
        one, other = a.get(tick, {}), b.get(tick, {})
        keys = {cell[0] for cell in one.keys() | other.keys() if one.get(cell) != other.get(cell)
                and not abs(one.get(cell, np.inf) - other.get(cell, 0)) < 1e-6 * bug.round_off}
        if keys:
            return tick, keys
    return None


@pytest.mark.parametrize("bug", ZOO, ids=lambda bug: bug.name)
def test_a_bug_shows_at_its_tick_and_not_once_fixed(logctl, tmp_path, bug):
    if bug.missing():
        pytest.skip(bug.missing())
    tick, keys = first_fault(logctl, bug, bug.record(tmp_path))
    assert tick == bug.tick
    assert bug.key is None or bug.key in keys
    assert first_fault(logctl, bug, bug.record(tmp_path, "fixed")) is None


def manual_rows():
    """The cells of the table in the zoo's README, by program."""
    lines = (SOURCES / "README.md").read_text().splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("| `")]
    return {row[0].split("`")[1]: row for row in rows}


def test_its_readme_lists_the_zoo():
    assert list(manual_rows()) == [bug.name for bug in ZOO]


def verdict_of(logctl, bug, runs):
    if not bug.is_log:
        for run in runs:
            logctl("append", run.with_suffix(".log"), run)
    words = [run.with_suffix(".log").name for run in runs] + ["--abs", 1e-6] * bug.round_off
    return (json.loads(logctl("bisect", *words, "--json", check=False).stdout),
            logctl("bisect", *words, check=False).stdout)


@pytest.mark.parametrize("bug", ZOO, ids=lambda bug: bug.name)
def test_the_verdict_points_at_the_cause(logctl, tmp_path, bug):
    if bug.missing():
        pytest.skip(bug.missing())
    verdict, text = verdict_of(logctl, bug, bug.record(tmp_path))
    assert (verdict["tick"], verdict["system"]) == (bug.tick, bug.phase)
    assert bug.phase is None or verdict["phase"]["occurrence"] == bug.occurrence
    assert bug.key in (None, verdict["largest"]["key"])
    order = verdict["order"]
    assert (order and (order["tick"], order["phase"])) == bug.order
    assert bool(verdict["relabelled"]) == bug.relabelled
    contraction = {"name": "fma_contraction", "a": "no", "b": "yes"}
    assert verdict["build"] == [contraction] * (bug.name == "fma")

    program, _, tick, system, clue = manual_rows()[bug.name]
    assert ("†" in program, int(tick), system) == (bug.round_off, bug.tick, bug.phase or "–")
    assert f"\nClue: {clue}" in text.split("\n\n")[0]
