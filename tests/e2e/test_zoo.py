"""The zoo's table is true of its programs, as seen from their values and without `bisect`."""
import csv
import io

import numpy as np
import pytest
from zoo import ZOO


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
