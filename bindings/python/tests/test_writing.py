"""Arrow columns, vectors, grids, pairs and bindings, each against the same cells set one by one."""

import enum
import gc
import itertools
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import logctl

BIG = 2**53 + 1
WORDS = ["a", None, "", "longer than a view's twelve bytes", "é😀"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.log"


@pytest.fixture
def same(tmp_path):
    """Two ways to write a tick give one world. Each runs twice, as a second call takes a plan."""
    numbers = itertools.count()

    def hashes(write):
        path = tmp_path / f"{next(numbers)}.log"
        with logctl.Writer(path) as writer:
            for tick in range(2):
                writer.clear("t")
                write(writer)
                writer.end_tick(tick)
            return [writer.hash(0), writer.hash(1)]

    def check(ours, plain):
        assert hashes(ours) == hashes(plain) != hashes(lambda writer: None)

    return check


def cells(type_, rids=None, **columns):
    """Sets cell by cell. A list in a column is the components of a vector."""
    def write(writer):
        for name, values in columns.items():
            for rid, value in zip(rids or itertools.count(), values):
                parts = ({f"{name}[{i}]": part for i, part in enumerate(value)}
                         if isinstance(value, list) else {name: value})
                for column, part in parts.items():
                    writer.declare_table("t", isinstance(rid, str))
                    writer.declare_key(f"t.{column}", type_)
                    writer.set("t", rid, **{column: part})
    return write


@pytest.mark.parametrize("column, type_, values", [
    (pd.Series([BIG, None], dtype="Int64"), "i64", [BIG, None]),
    (pd.array([BIG, None], dtype="Int64"), "i64", [BIG, None]),
    (pd.Series([True, None, False], dtype="boolean"), "bool", [True, None, False]),
    (pd.Series([1.5, np.nan]), "f64", [1.5, np.nan]),
    (pd.Series([1.5, None], dtype="Float32"), "f32", [1.5, None]),
    (pd.Series(WORDS, dtype="string"), "str", WORDS),
    (pd.Series(WORDS, dtype="category"), "str", WORDS),
    (pd.Categorical(WORDS), "str", WORDS),
    (pl.Series([BIG, None], dtype=pl.UInt64), "u64", [BIG, None]),
    (pl.Series(WORDS), "str", WORDS),
    (pl.Series(WORDS, dtype=pl.Categorical), "str", WORDS),
    (pl.Series(WORDS, dtype=pl.Object), "str", WORDS),
    (pl.Series([[1, None], None], dtype=pl.Array(pl.Int8, 2)), "i8", [[1, None], [None, None]]),
    (pa.array([True, None, False] * 5)[10:13], "bool", [None, False, True]),
    (pa.array(WORDS)[1:], "str", WORDS[1:]),
    (pa.array([b"\xff\0", None, b"ab"], pa.binary(2))[1:], "str", [None, b"ab"]),
    (pa.array(np.array([1.5], "f2")), "f32", [1.5]),
    (pa.array([5, None], pa.timestamp("us", "UTC")), "i64", [5000, None]),
    (pa.chunked_array([[1, 2], [], [None, 4]], pa.int16()), "i16", [1, 2, None, 4]),
    (pa.DictionaryArray.from_arrays([1, None, 0], [None, "b"]), "str", ["b", None, None]),
    (pa.array([[[0, 0]] * 2, [[1, 2], [3, None]]], pa.list_(pa.list_(pa.int32(), 2), 2))[1:],
     "i32", [[1, 2, 3, None]]),
    (WORDS, "str", WORDS),
    (np.array(WORDS, object), "str", WORDS),
    (np.array(["é😀", "", "a\0b"])[::-1], "str", ["a\0b", "", "é😀"]),
    (np.array(["a", "\udcff"]), "str", ["a", b"\xff"]),
    (["a", "\udcff", b"b"], "str", ["a", b"\xff", "b"]),
    (np.arange(6, dtype="f4").reshape(2, 3), "f32", [[0, 1, 2], [3, 4, 5]]),
    (np.arange(8).reshape(2, 2, 2).T[::-1], "i64", [[1, 5, 3, 7], [0, 4, 2, 6]]),
    (np.broadcast_to([1.0, 2.0], (2, 2)), "f64", [[1, 2], [1, 2]]),
    (np.ma.masked_equal(np.arange(20).reshape(10, 2), 17), "i64",
     [[i, None if i == 16 else i + 1] for i in range(0, 20, 2)]),
    ([np.ones(2, "f4"), np.zeros(2, "f4")], "f32", [[1, 1], [0, 0]]),
    ([(1, 2.5), (3, None)], "f64", [[1, 2.5], [3, None]])])
def test_a_column_keeps_its_type_and_gaps(same, path, column, type_, values):
    same(lambda writer: writer.set_columns("t", None, x=column), cells(type_, x=values))
    with logctl.Writer(path) as writer:
        writer.set_columns("t", None, x=column)
        writer.end_tick(0)
    assert set(logctl.open(path).tables["t"].values()) == {type_}


def test_pandas_needs_no_pyarrow(same, monkeypatch):
    column = pd.Series([BIG, None], dtype="Int64")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    same(lambda writer: writer.set_columns("t", None, x=column), cells("i64", x=[BIG, None]))


def test_arrow_memory_is_given_back(path):
    gc.collect()
    before = pa.total_allocated_bytes()
    with logctl.Writer(path) as writer:
        writer.set_columns("t", None, x=pa.array(WORDS), y=pa.chunked_array([WORDS[:2], WORDS[2:]]))
        writer.set_columns("t", [], x=pa.chunked_array([], pa.string()))
        writer.end_tick(0)
    assert pa.total_allocated_bytes() == before


def test_a_log_comes_back_from_polars_with_its_hashes(path, tmp_path):
    rng = np.random.default_rng(1)
    with logctl.Writer(path) as writer:
        for tick in range(5):
            def gaps(values):
                return np.ma.array(values, mask=rng.random(values.shape) < 0.3)
            writer.replace("t", rng.permutation(90)[:70], big=gaps(rng.integers(2**63, size=70)),
                           f=gaps(rng.choice([np.nan, -0.0, 0.1], 70).astype("f4")),
                           on=gaps(rng.random(70) < 0.5), word=gaps(rng.choice(["", "é"], 70)),
                           pos=gaps(rng.random((70, 3))))
            writer.end_tick(tick)
    log = logctl.open(path)
    with logctl.Writer(tmp_path / "copy.log") as writer:
        for (tick,), rows in pl.DataFrame(log.window()).group_by("tick", maintain_order=True):
            writer.replace("t", rows["rid"], **rows.drop("tick", "rid").to_dict())
            writer.end_tick(tick)
    assert logctl.open(tmp_path / "copy.log").hashes()[1].tolist() == log.hashes()[1].tolist()


@pytest.mark.parametrize("rids", [
    np.array([[1, 2], [-1, 30]]), [(1, 2), (-1, 30)], ((1, 2), (-1, 30)),
    (np.array([1, -1]), pl.Series([2, 30])), pa.array(["1,2", "-1,30"]),
    pa.array([[1, 2], [-1, 30]], pa.list_(pa.int32(), 2))])
def test_a_rid_may_be_a_pair(same, rids):
    def write(writer):
        writer.set_columns("t", rids, x=np.array([5, 6]))
        writer.set("t", (7, "a"), x=7)
        writer.set("t", (8, 8), x=8)
        writer.delete("t", (8, 8))

    same(write, cells("i64", ["1,2", "-1,30", "7,a"], x=[5, 6, 7]))


@pytest.mark.parametrize("count", [2, 3])
def test_a_pair_with_commas_is_the_rid_that_append_makes(tmp_path, path, count):
    rids = list(itertools.product(["a", "a,b", "b,", ",", "a\\", "\\,", "\\\\", 7], repeat=count))
    with logctl.Writer(path) as writer:
        writer.set_columns("entity", rids, x=np.arange(len(rids), dtype=float))
        writer.end_tick(0)
    names = ",".join("pqr"[:count])
    lines = [",".join(f'"{part}"' for part in rid) + f",0,{x}\n" for x, rid in enumerate(rids)]
    subprocess.run([sys.executable, "-m", "logctl", "append", tmp_path / "csv.log", "--rid-column",
                    names], input=f"{names},tick,x\n" + "".join(lines), text=True, check=True)
    rows, appended = logctl.open(path).at(0), logctl.open(tmp_path / "csv.log").at(0)
    assert rows.rid.tolist() == appended.rid.tolist()
    assert list(map(tuple, appended.pairs)) == [rids[int(x)] for x in appended["x"]]
    assert logctl.open(path).at(0, rids=[("a,b",) * count]).pairs.tolist() == [["a,b"] * count]


def test_replace_leaves_only_its_rows(path):
    with logctl.Writer(path) as writer:
        for tick, rids in enumerate([[1, 2, 3], [3, 4], [], [5]]):
            writer.replace("t", np.array(rids, int), x=np.ones(len(rids)))
            with pytest.raises(logctl.Error, match="2 values for 1 rows"):
                writer.replace("t", np.array([9]), x=np.ones(2))
            writer.end_tick(tick)
    window = logctl.open(path).window()
    assert list(zip(window.tick, window.rid)) == [(0, 1), (0, 2), (0, 3), (1, 3), (1, 4), (3, 5)]


def test_a_grid_has_row_major_rids(same, path):
    heat, wind = np.arange(6.0).reshape(3, 2).T, np.arange(12.0).reshape(2, 3, 2)
    same(lambda writer: writer.set_grid("t", wind=wind, heat=heat),
         cells("f64", heat=heat.ravel().tolist(), wind=wind.reshape(6, 2).tolist()))
    with logctl.Writer(path) as writer:
        writer.set_grid("t", heat=heat)
        writer.end_tick(0)
    with logctl.Writer(path) as writer:
        with pytest.raises(logctl.Error, match=r"\(3, 2\), but the grid has \(2, 3\)"):
            writer.set_grid("t", heat=heat.T)
        writer.bind("t", heat=heat, wind=wind).tick(1)
        writer.set("t", (1, 0), heat=-1.0)
        writer.end_tick(2)
    assert logctl.open(path).at(2, rids=[3])["heat"].tolist() == [-1]
    assert logctl.open(path).at(1)["heat"].ravel().tolist() == heat.ravel().tolist()


def test_a_binding_records_what_its_arrays_hold_at_each_tick(path, tmp_path):
    qpos, qvel, xpos = np.zeros(3), np.zeros(2, "f4"), np.zeros((2, 3))
    with logctl.Writer(path) as writer, logctl.Writer(tmp_path / "plain.log") as plain:
        for each in writer, plain:
            each.declare_key("sim.qvel", "f64", shape=2)
        bound = writer.bind("sim", 0, qpos=qpos, qvel=qvel, act=np.zeros(0))
        bound.bind("body", ["hip", "foot"], xpos=xpos)
        for tick in range(3):
            for array in qpos, qvel, xpos:
                array += np.random.default_rng(tick).random(array.shape)
            bound.tick(tick)
            plain.set("sim", 0, qpos=qpos, qvel=qvel.tolist())
            plain.set_columns("body", ["hip", "foot"], xpos=xpos)
            plain.end_tick(tick)
            assert writer.hash(tick) == plain.hash(tick)
        assert len({writer.hash(tick) for tick in range(3)}) == 3
    with pytest.raises(logctl.Error, match="closed"):
        bound.tick(3)


def test_a_binding_emits_once_though_a_later_table_needs_converting(path):
    with logctl.Writer(path) as writer:
        writer.declare_table("hit", events=True)
        bound = writer.bind("hit", force=np.ones(2)).bind("t", word=np.array(["a"]))
        for tick in range(3):
            bound.tick(tick)
    assert logctl.open(path).window(table="hit").tick.tolist() == [0, 0, 1, 1, 2, 2]


def test_labels_cosmetic_keys_and_unset_vectors(same):
    State = enum.IntEnum("State", ["REST", "FLEE"])

    def write(writer):
        writer.declare_key("t.state", "u8", labels=State)
        writer.declare_key("t.glow", "f32", shape=2, cosmetic=True)
        writer.declare_key("t.blob", "bytes", cosmetic=True)
        writer.set_columns("t", None, state=pl.Series(["FLEE", None, "REST"]), glow=np.ones((3, 2)))
        writer.set("t", 1, state=State.FLEE, blob=b"\xff", pos=[1, 2])
        writer.set("t", 1, pos=None)
        with pytest.raises(logctl.Error, match="no label 'EAT'; it has REST, FLEE"):
            writer.set("t", 1, state="EAT")

    same(write, cells("u8", state=[2, 2, 1]))


def test_phases_name_the_system(tmp_path):
    for name, push in ("a", 1.0), ("b", 2.0):
        with logctl.Writer(tmp_path / name) as writer:
            for system, x in ("move", 0.0), ("collide", push):
                writer.bind("t", x=np.array([x])).write()
                writer.end_phase(system)
            writer.end_tick(0)
    assert logctl.bisect(tmp_path / "a", tmp_path / "b").system == "collide"


@pytest.mark.parametrize("call, message", [
    (lambda w: w.set_columns("t", None, pos=np.ones((2, 2))), r"needs the shape \(2, 3\)"),
    (lambda w: w.set_columns("t", None, pos=np.ones(2)), r"needs the shape \(2, 3\)"),
    (lambda w: w.set_columns("t", np.array([-1, 1]), pos=np.ones((2, 3))), "a rid must be"),
    (lambda w: w.set_columns("t", None, ok=[1], x=pa.array([[1]])), "fixed-size lists"),
    (lambda w: w.set_columns("t", pa.array([1, None]), x=[1, 2]), "may not be masked"),
    (lambda w: w.set_columns("u", ([1], [1, 2]), x=[1]), "different lengths"),
    (lambda w: w.set_columns("u", [(1, 2.5)], x=[1]), "a part of a rid"),
    (lambda w: w.set("u", (1.5, "c"), x=1), "an integer or a string"),
    (lambda w: w.declare_key("t.pos", "f64"), "another shape"),
    (lambda w: w.bind("u", time=0.5), "bind cannot see"),
    (lambda w: w.bind("u", a=np.ones(2), b=np.ones(3)), r"bind\('u', 0, ...\)"),
    (lambda w: logctl.Writer(w.path, overwrite=True), "writer")])
def test_a_refusal_writes_nothing(path, call, message):
    with logctl.Writer(path) as writer:
        writer.set_columns("t", None, pos=np.zeros((2, 3)))
        writer.end_tick(0)
        with pytest.raises(logctl.Error, match=message):
            call(writer)
        writer.end_tick(1)
    first, second = logctl.open(path).hashes()[1]
    assert first == second


def test_overwrite_removes_only_a_log(path):
    for x in 1, 2.5:
        with logctl.Writer(path, overwrite=True) as writer:
            writer.set("t", 0, x=x)
            writer.end_tick(0)
            with pytest.raises(TypeError, match="one writer at a time"):
                pickle.dumps(writer)
    assert logctl.open(path).window()["x"].tolist() == [2.5]
    path.write_text("notes")
    with pytest.raises(logctl.Error):
        logctl.Writer(path, overwrite=True)
    assert path.read_text() == "notes"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_is_refused(path):
    with logctl.Writer(path) as writer:
        bound = writer.bind("t", x=np.ones(2))
        child = os.fork()
        if child == 0:
            try:
                bound.tick(0)
            except logctl.Error as error:
                os._exit("before a fork" not in str(error))
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        bound.tick(0)
