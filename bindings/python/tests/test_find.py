"""find, where= and the net change."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

import logctl


@pytest.fixture
def log(tmp_path):
    with logctl.Writer(tmp_path / "run.log") as writer:
        writer.declare_key("fish.mood", "u8", labels=["REST", "FLEE"])
        for tick in range(5):
            writer.set_columns("fish", [1, 2], energy=np.float32([0.1, 2 - tick]), mood=[0, 1])
            writer.replace("boat", ["Ada", f"b{tick}"], x=[np.inf if tick == 2 else 1.0, 0.0])
            writer.end_tick(tick)
    return logctl.open(tmp_path / "run.log")


def test_find_gives_the_first_tick_or_every_one(log):
    found = logctl.find(log.path, "energy < 0 and mood == FLEE")
    assert (found.tick, found.rids) == (3, [2])
    assert found.cells == [("fish.energy", 2, -1), ("fish.mood", 2, 1)]
    every = logctl.find(log, "energy == 0.1", all=True, t0=1, t1=2)
    assert [found.tick for found in every] == [1, 2]
    assert logctl.find(log, "energy > 2") is None
    found = logctl.find(log, nan=True)
    assert (found.tick, found.rids, list(found.tables)) == (2, ["Ada"], ["boat"])
    assert logctl.find(log, nan=True, keys="energy") is None
    with pytest.raises(logctl.Error, match=r"energy < \[HERE\]low"):
        logctl.find(log, "energy < low")


def test_where_chooses_the_table_and_the_rows(log):
    window = log.window(where="energy < 0")
    for copy in window, pickle.loads(pickle.dumps(window)):
        assert (copy.tick.tolist(), copy.rid.tolist(), len(copy)) == ([3, 4], [2, 2], 2)
    assert pa.table(window)["energy"].to_pylist() == [-1, -2]
    assert window.array("energy", fill=9)[:, 0].tolist() == [9, 9, 9, -1, -2]
    assert log.at(4, where="x == 0").rid.tolist() == ["b4"]
    with pytest.raises(logctl.Error, match="no key"):
        log.at(4, "fish", where="size > 0")


def test_changes_are_net(log):
    born, deleted, cells = log.changes(1, 3)
    assert (born["boat"].tolist(), deleted["boat"].tolist()) == (["b3"], ["b1"])
    assert {key: [part.tolist() for part in parts] for key, parts in cells.items()} == {
        "fish.energy": [[2], [1], [-1]], "boat.x": [["b1", "b3"], [0, None], [None, 0]]}
    assert log.changes(1, 3, keys="mood") == ({}, {}, {})
    assert list(log.changes(3, 1, "boat").cells) == ["boat.x"]
