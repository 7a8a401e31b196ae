"""Writing, reading and comparing through the binding."""

import gc
import os
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import logctl

NUMBERS = {"i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "u8": "u1", "u16": "u2", "u32": "u4",
           "u64": "u8", "f32": "f4", "f64": "f8"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.log"


def record(path, ticks=range(0, 100, 2), bump=None, **options):
    with logctl.Writer(path, **options) as writer:
        for tick in ticks:
            x = np.arange(100.0) + tick
            x[3] += tick == bump
            odd = np.ma.array(np.arange(100), mask=np.arange(100) % 2 == 0)
            writer.set_columns("t", None, x=x, odd=odd)
            writer.end_tick(tick)
    return path


def rows(window):
    table = pa.table(window)
    table.validate(full=True)
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers_come_back_bit_for_bit(path, name):
    values = np.frombuffer(np.random.default_rng(1).bytes(8000), NUMBERS[name])
    absent = np.arange(len(values)) % 3 == 0
    with logctl.Writer(path) as writer:
        writer.set_columns("t", np.arange(len(values))[::-1], a=values[::-1],
                           b=np.ma.array(values, mask=absent)[::-1],
                           swapped=values.byteswap().view(values.dtype.newbyteorder())[::-1])
        for rid, value in enumerate(values):
            writer.set("t", rid, single=value)
        writer.end_tick(0)
    log = logctl.open(path)
    assert set(log.tables["t"].values()) == {name}
    world = log.at(0)
    table = pa.table(world)
    for column in "a", "single", "swapped":
        assert world[column].tobytes() == table[column].to_numpy().tobytes() == values.tobytes()
    assert (world.mask("b") == ~absent).all()
    assert (table["b"].is_null().to_numpy() == absent).all()


def test_strings_bools_tags_and_events(path):
    with logctl.Writer(path) as writer:
        writer.declare_key("mark.on", "tag")
        writer.set_columns("mark", [2**64 - 1, 1], on=[True, False])
        writer.set_columns("car", [], tick=np.array([], int))
        writer.set_columns("car", np.array(["b", "é"]), s=["", "x\0😀"], ok=[True, None])
        writer.set("car", "a", ok=False, tick=3, unknown=None)
        writer.emit("hit", table=1)
        writer.set_columns("hit", None, table=[2, 3])
        writer.end_tick(1)
        writer.delete("car", "b")
        writer.set("car", "a", tick=None)
        writer.clear("mark")
        writer.end_tick(5)
    log = logctl.open(path)
    cars = log.at(3, "car")
    assert pa.table(cars).column_names == ["tick", "rid", "s", "ok", "car.tick"]
    assert rows(cars) == [(3, "a", None, False, 3), (3, "b", "", True, None),
                          (3, "é", "x\0😀", None, None)]
    assert cars.rid.tolist() == ["a", "b", "é"] and cars["s"].tolist() == ["", "", "x\0😀"]
    assert rows(log.at(5, keys="car.ok", rids=["b", "a"])) == [(5, "a", False)]
    assert rows(log.window(table="mark")) == [(1, 2**64 - 1, True)]
    assert log.at(1, "mark")["on"].tolist() == [True]
    assert rows(log.window(table="hit")) == [(1, 0, 1), (1, 1, 2), (1, 2, 3)]
    assert log.history("b", "car")[-1] == logctl.Change(5, "deleted", "car.ok", True, None)
    changes = log.history("b", "car")
    assert log.history("b", "car", "ok") == [c for c in changes if c.key == "car.ok"]
    with pytest.raises(logctl.Error, match="say which table"):
        log.at(1)


@pytest.mark.parametrize("data", [b"\xff", b"a\xc3", b"\xc0\x80", b"\xed\xa0\x80"])
def test_bytes_reach_numpy_but_not_arrow(path, data):
    with logctl.Writer(path) as writer:
        writer.set("t", 0, s=data)
        writer.end_tick(0)
    world = logctl.open(path).at(0)
    assert world["s"][0].encode(errors="surrogateescape") == data
    with pytest.raises(pa.ArrowInvalid, match="s has a string that is not UTF-8"):
        pa.table(world)


@pytest.mark.parametrize("type_, value", [
    ("i64", 1.5), ("u8", 256), ("u64", -1), ("i64", 2**63), ("f64", 2**53 + 1), ("f32", 1e300),
    ("bool", 2), ("i32", float("nan")), ("i64", "1"), ("str", 1), ("f64", 1j)])
def test_a_misfit_writes_nothing(path, type_, value):
    with logctl.Writer(path) as writer:
        writer.declare_key("t.bad", type_)
        with pytest.raises(logctl.Error, match="t.bad"):
            writer.set("t", 0, good=1, bad=value)
        for column in [value], np.array([value]):
            with pytest.raises(logctl.Error, match="t.bad"):
                writer.set_columns("t", [0], good=[1], bad=column)
        writer.end_tick(0)
    assert len(logctl.open(path).at(0).rid) == 0


@pytest.mark.parametrize("call, message", [
    (lambda w: w.set_columns("t", [1, 2], x=[1]), "1 values for 2 rows"),
    (lambda w: w.set_columns("t", np.array([-1]), x=[1]), "a rid must be"),
    (lambda w: w.set_columns("t", [1], x=np.ones((1, 2))), "one dimension"),
    (lambda w: w.set("t", "a", x=1), "rids of t are numbers"),
    (lambda w: w.emit("t", x=1), "t is not an event table"),
    (lambda w: w.end_tick(-1), "a tick must be"),
    (lambda w: w.end_tick(0), "98"),
    (lambda w: w.declare_key("t.y", "float"), "float"),
    (lambda w: w.set_meta("a\0b", 1), "NUL"),
    (lambda w: logctl.Writer(w.path), "writer"),
    (lambda w: logctl.open(w.path + "x"), "run.logx"),
    (lambda w: logctl.open(w.path).at(99), "99"),
    (lambda w: logctl.open(w.path).window(9, 3), "ends before it starts"),
    (lambda w: logctl.open(w.path).window(keys="y"), "it has x, odd")])
def test_errors(path, call, message):
    with logctl.Writer(record(path)) as writer, pytest.raises(logctl.Error, match=message) as info:
        call(writer)
    assert pickle.loads(pickle.dumps(info.value)).status == info.value.status < 0


def test_windows(path):
    with logctl.open(record(path, keyframe_spacing=2, segment_values=500)) as log:
        ticks, hashes = log.hashes()
        assert ticks.tolist() == list(range(0, 100, 2)) and len(set(hashes)) == 50
        assert log.keyframes() and set(log.keyframes()) <= set(ticks.tolist())
        assert log.window(3, 12, rids=[1], every=2).tick.tolist() == [4, 8, 12]
        assert log.window(3, 4, rids=[1], start_at_t0=True).tick.tolist() == [3, 4]
        assert log.at(0, having="odd").rid.tolist() == list(range(1, 100, 2))
        assert log.at(0, without="t.odd").rid.tolist() == list(range(0, 100, 2))
        assert pa.table(log.at(0, keys=[])).column_names == ["tick", "rid"]
        assert len(log.window(rids=[]).rid) == 0
        window = log.window(batch_bytes=5000)
    with pytest.raises(logctl.Error, match="closed"):
        log.window()
    batches = list(window)
    reader = pa.RecordBatchReader.from_stream(window)
    del window, log
    gc.collect()
    assert max(map(len, batches)) <= 300 and sum(map(len, batches)) == 5000
    assert all((batch["x"] == batch.tick + batch.rid).all() for batch in batches)
    assert reader.read_all()["x"].to_pylist() == [x for batch in batches for x in batch["x"]]


@pytest.mark.parametrize("t0, t1, count", [(0, 98, 5000), (3, 3, 0), (500, None, 0)])
def test_consumers(path, t0, t1, count):
    source = logctl.open(record(path)).window(t0, t1, batch_bytes=5000)
    assert pa.table(source).shape == pl.DataFrame(source).shape == (count, 4)
    assert pl.DataFrame(source)["odd"].null_count() == count // 2
    assert pd.DataFrame.from_arrow(source)["x"].tolist() == source["x"].tolist()
    assert duckdb.sql("select count(*), count(odd) from source").fetchone() == (count, count // 2)


def test_abandoned_readers_close_their_files(path):
    log = logctl.open(record(path))
    window = log.window(batch_bytes=1)
    log.close()
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))
    window.__arrow_c_stream__()
    next(iter(window))
    pa.RecordBatchReader.from_stream(window).read_next_batch()
    assert len(os.listdir("/proc/self/fd")) == before


def test_live_writer(path):
    with pytest.warns(RuntimeWarning, match="discarded"), logctl.Writer(path) as writer:
        log = logctl.open(path)
        assert writer.last_tick is None and log.last_tick is None and len(log.hashes()[0]) == 0
        for tick in range(4):
            writer.set("t", 0, x=tick)
            writer.end_tick(tick)
            writer.flush()
            if tick == 2:
                log.refresh()
        assert log.window()["x"].tolist() == [0, 1, 2]
        stale = log.window()
        writer.rewind(1)
        assert writer.last_tick == 1
        with pytest.raises(logctl.Error, match="rewound"):
            list(stale)
        writer.set("t", 0, x=9)


def test_bisect(path, tmp_path):
    a, b = record(path), record(tmp_path / "b.log", bump=40)
    verdict = pickle.loads(pickle.dumps(logctl.bisect(logctl.open(a), b)))
    assert (verdict.diverged, verdict.reason, verdict.tick, verdict.count) == (True, "cells", 40, 1)
    assert verdict.differences == [logctl.Difference("t.x", 3, 43.0, 44.0, 2**47, None)]
    for options in ({"ignore": "x"}, {"keys": ["odd"]}, {"t1": 38}, {"t0": 42}, {"abs_tol": 1},
                    {"rel_tol": {"t.*": 0.1}}, {"ulp_tol": 2**47}):
        assert not logctl.bisect(a, b, **options).diverged
    assert logctl.bisect(a, b, offset=2).count == 100
    short = record(tmp_path / "short.log", range(0, 50, 2))
    assert logctl.bisect(a, short).reason == "span"
    assert not logctl.bisect(a, short, overlap=True).diverged


def test_the_verdict_has_what_the_command_reports(tmp_path):
    for name, press in ("a", "left"), ("b", "right"):
        with logctl.Writer(tmp_path / name) as writer:
            writer.declare_table("car", string_rids=True)
            writer.declare_key("car.x", "f64", "motion")
            writer.set_meta("dt", 0.5)
            writer.set_meta(name, 1)
            for tick in range(4):
                writer.emit("input", press=press if tick == 1 else "none")
                writer.set("car", "cab", x=-0.0 if (name, tick) == ("b", 3) else 3 - tick)
                writer.end_tick(tick)
    verdict = logctl.bisect(tmp_path / "a", tmp_path / "b", keys="car.*")
    assert (verdict.tick, verdict.time, verdict.last_equal, verdict.rows) == (3, 1.5, 2, 1)
    assert (verdict.system, verdict.key_counts) == ("motion", {"car.x": 1})
    assert (verdict.inputs_differ, verdict.input_tick) == (True, 1)
    assert verdict.metadata == {"a": ("1", None), "b": (None, "1")}
    assert verdict.differences[0].label == "signed zero"
    assert verdict.history == logctl.RowHistory(
        "a", "car", "cab", 0, logctl.open(tmp_path / "a").history("cab", t1=2))


def test_damage_before_the_compared_ticks_costs_only_the_history(path, tmp_path):
    for log, last in (path, 1.0), (tmp_path / "b.log", 2.0):
        with logctl.Writer(log, keyframe_spacing=1, segment_values=1) as writer:
            for tick in range(20):
                noise = np.random.default_rng(tick).bytes(200)
                writer.set("t", 0, x=last if tick == 19 else 0.0)
                writer.set("noise", 0, s=noise)
                writer.set("t", 1, s=noise[::-1] if tick == 3 else "")
                writer.end_tick(tick)
    assert logctl.bisect(path, tmp_path / "b.log", t0=19).history.changes
    marker = np.random.default_rng(3).bytes(200)[::-1][50:70]
    # Only in the segment of tick 3, since later keyframes may still hold the unused string.
    header = rb"\x89LGC..S.{17}\x03\x00{7}"
    data, found = re.subn(b"(?s)(%b.*?)%b" % (header, re.escape(marker)),
                          lambda match: match[1] + bytes(20), path.read_bytes())
    assert found
    path.write_bytes(data)
    verdict = logctl.bisect(path, tmp_path / "b.log", t0=19)
    assert (verdict.tick, verdict.history) == (19, None)


def test_threads_share_handles(path):
    with ThreadPoolExecutor(4) as pool:
        with logctl.Writer(path) as writer:
            list(pool.map(lambda rid: writer.set("t", rid, x=rid), range(2000)))
            writer.end_tick(0)
        log = logctl.open(path)

        def read(i):
            if i == 60:
                log.close()
            try:
                return log.at(0)["x"].sum() + log.history(1)[0].after
            except logctl.Error as error:
                return str(error)

        assert set(pool.map(read, range(100))) == {sum(range(2000)) + 1, f"{path} is closed"}


@pytest.mark.parametrize("move", ["chdir", "rename", "delete"])
def test_logs_and_windows_keep_to_their_file(tmp_path, monkeypatch, move):
    monkeypatch.chdir(tmp_path)
    twin = record(tmp_path / "twin.log")
    log = logctl.open(record("run.log"))
    orphan = logctl.open("run.log").at(40, rids=[3])
    if move == "chdir":
        os.mkdir("elsewhere")
        os.chdir("elsewhere")
    elif move == "rename":
        os.rename("run.log", "kept.log")
    else:
        os.remove("run.log")
    record("run.log", bump=40)
    log.refresh()
    for window in orphan, log.at(40, rids=[3]), log.window(40, 42, rids=[3]):
        assert window["x"][0] == pa.table(window)["x"][0].as_py() == 43
    assert not logctl.bisect(log, twin)
    assert logctl.bisect(log, "run.log").tick == 40


def test_windows_hold_a_bounded_number_of_files_and_free_them(path):
    record(path, [0])
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))
    windows = [logctl.open(path).at(0) for _ in range(600)]
    assert len(os.listdir("/proc/self/fd")) - before <= 256
    assert windows[0]["x"][3] == windows[-1]["x"][3] == 3
    del windows
    with logctl.open(path) as log:
        log.at(0)
    assert len(os.listdir("/proc/self/fd")) == before
    assert not logctl.bisect(log, path)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_window_crosses_a_fork(path):
    window = logctl.open(record(path)).at(40)
    child = os.fork()
    if child == 0:
        try:
            os._exit(int(window["x"][3]))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 43


def test_a_precision_rounds_and_is_shown(path, tmp_path):
    for log, precision in ((path, {"pos*": 0.01}), (tmp_path / "exact.log", None)):
        with logctl.Writer(log, precision=precision, workers=2) as writer:
            writer.set("body", 1, pos_x=1.2345, pos_count=7, speed=1.2345)
            writer.end_tick(0)
    log = logctl.open(path, workers=3)
    assert log.precision == {"body.pos_x": 0.01}
    assert [log.at(0)[key][0] for key in ("pos_x", "pos_count", "speed")] == [1.23, 7, 1.2345]
    assert logctl.bisect(path, tmp_path / "exact.log").rounded == {"body.pos_x": (0.01, None)}
    with pytest.raises(logctl.Error, match="speed has been recorded exactly"):
        logctl.Writer(path, precision={"speed": 0.1})
    logctl.Writer(path).close()
