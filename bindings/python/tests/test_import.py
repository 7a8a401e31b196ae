"""from_arrow and from_arrays, against logs written a tick at a time."""
import os
import tracemalloc

import numpy as np
import pytest

import logctl
from logctl import _import

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
duckdb = pytest.importorskip("duckdb")
h5py = pytest.importorskip("h5py")

TYPES = {"x": "f32", "big": "i64", "small": "u8", "on": "bool", "name": "str", "kind": "str"}


@pytest.fixture(autouse=True)
def small_pieces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_import, "PIECE_BYTES", 20_000)


def hashes(path):
    return [array.tolist() for array in logctl.open(path).hashes()]


@pytest.fixture
def shuffled(small_pieces):
    """A table in no order, whose rows come and go, and the same written to expected.log."""
    rng, rows = np.random.default_rng(1), []
    with logctl.Writer("expected.log") as writer:
        for name, type_ in TYPES.items():
            writer.declare_key(f"data.{name}", type_)
        for step in range(5, 200, 3):
            writer.clear("data")
            for rid in rng.choice(900, 800 if step == 50 else rng.integers(1, 30), False).tolist():
                cells = {"big": 2**53 + 1 + rid, "small": rid % 256, "on": rid % 2 == 0,
                         "name": f"é{rid}", "kind": "ab"[step % 2]}
                cells = {name: value if rng.random() < 0.8 else None
                         for name, value in cells.items()} | {"x": rng.random()}
                writer.set("data", rid, **cells)
                rows.append({"step": step, "id": rid, **cells})
            writer.end_tick(step)
    return pa.Table.from_pylist(rows, pa.schema({
        "step": pa.int32(), "id": pa.int64(), "x": pa.float32(), "big": pa.int64(),
        "small": pa.uint8(), "on": pa.bool_(), "name": pa.string(),
        "kind": pa.dictionary(pa.int8(), pa.string())})).take(rng.permutation(len(rows)))


def parquet(table):
    pq.write_table(table, "in.parquet", row_group_size=300)
    return "in.parquet"


def ipc(table, new):
    with new("in.arrow", table.schema) as file:
        file.write_table(table, 100)
    return "in.arrow"


SOURCES = {
    "pyarrow": lambda table: table,
    "sorted": lambda table: table.sort_by("step"),
    "batches": lambda table: iter(table.to_batches(7)),
    "pandas": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype).sample(frac=1,
                                                                               random_state=1),
    "indexed": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype).set_index(["step", "id"]),
    "polars": pl.from_arrow,
    "lazy": lambda table: pl.scan_parquet(parquet(table)),
    "duckdb": lambda table: duckdb.read_parquet(parquet(table)),
    "path": parquet,
    "reader": lambda table: pq.ParquetFile(parquet(table)),
    "file": lambda table: ipc(table, pa.ipc.new_file),
    "stream": lambda table: ipc(table, pa.ipc.new_stream),
}


@pytest.mark.parametrize("source", SOURCES)
def test_any_table_in_any_order_keeps_its_types_and_nulls(shuffled, source):
    logctl.from_arrow("run.log", SOURCES[source](shuffled), tick="step", rid="id")
    assert logctl.open("run.log").tables == {"data": TYPES}
    assert hashes("run.log") == hashes("expected.log")


def test_a_log_comes_back_through_polars(shuffled):
    logctl.from_arrow("run.log", pl.DataFrame(logctl.open("expected.log").window()))
    assert hashes("run.log") == hashes("expected.log")


def test_the_input_is_not_held(monkeypatch):
    monkeypatch.setattr(_import, "PIECE_BYTES", 200_000)
    rng, before, peak = np.random.default_rng(2), pa.total_allocated_bytes(), []
    batches = (pa.table({"tick": rng.permutation(200).repeat(10), "x": rng.random(2000),
                         "rid": np.tile(np.arange(10), 200) + 10 * i}) for i in range(200))
    logctl.from_arrow("run.log", batches,
                      progress=lambda _: peak.append(pa.total_allocated_bytes() - before))
    assert 0 < max(peak) < 200 * 2000 * 24 / 5
    assert len(logctl.open("run.log").at(77).rid) == 2000


@pytest.mark.parametrize("rid, rids", [("name", ["p", "q"]), (("a", "b"), ([1, 1], [2, 3]))])
def test_string_and_pair_rids_and_vectors(rid, rids):
    pos = np.array([[1, 2], [3, 4]], np.float32)
    data = {"tick": [4.0, 4.0], "name": ["q", "p"], "a": [1, 1], "b": [3, 2],
            "pos": pa.array(pos[::-1].tolist(), pa.list_(pa.float32(), 2))}
    logctl.from_arrow("run.log", data, rid=rid, keys="pos", table="edge")
    with logctl.Writer("expected.log") as writer:
        writer.set_columns("edge", rids if rid == "name" else tuple(map(np.array, rids)), pos=pos)
        writer.end_tick(4)
    assert hashes("run.log") == hashes("expected.log")


def test_tags_and_vectors_of_strings_come_back_through_polars():
    with logctl.Writer("expected.log") as writer:
        writer.declare_key("data.alive", "tag")
        writer.set_columns("data", None, alive=[True, False], ends=[["a", "b"], ["c", "d"]])
        writer.end_tick(0)
    frame = pl.DataFrame(logctl.open("expected.log").window())
    logctl.from_arrow("run.log", frame, types={"alive": "tag"})
    assert hashes("run.log") == hashes("expected.log")


def test_without_a_rid_a_tick_has_one_row():
    logctl.from_arrow("run.log", {"tick": [2, 0, 1], "x": [2.5, 0.5, 1.5]})
    window = logctl.open("run.log").window()
    assert window.rid.tolist() == [0, 0, 0] and window["x"].tolist() == [0.5, 1.5, 2.5]


GOOD = {"tick": [0, 1, 1], "rid": [1, 1, 2], "x": [1, 2, 3]}


@pytest.mark.parametrize("data, options, message", [
    (GOOD | {"rid": [1, 2, 2]}, {}, "tick 1 has more than one row with rid 2"),
    (GOOD, {"rid": ()}, "tick 1 has more than one row; name the column of ids with rid="),
    (GOOD | {"tick": [0, None, 1]}, {}, "the tick column tick is null in row 1"),
    (GOOD | {"rid": ["a", "b", None]}, {}, "the rid column rid is null in row 2"),
    (GOOD | {"tick": [0, 0.5, 1]}, {}, "holds 0.5, not a whole number"),
    (GOOD | {"tick": [0, -1, 1]}, {}, "holds -1"),
    (GOOD | {"tick": np.arange(3).astype("M8[s]")}, {}, "must hold whole numbers, not datetime"),
    (GOOD | {"x": [{"a": 1}] * 3}, {}, "data.x .*keys="),
    (GOOD | {"x": [[1], [1, 2], []]}, {}, "data.x"),
    (GOOD, {"tick": "step"}, "no column step, only tick, rid, x; name the right one with tick="),
    (GOOD, {"types": {"y": "f32"}}, "types names y, but the keys are x"),
    ([{"tick": 0, "x": 1}], {}, "a dict must hold columns"),
    (GOOD, {"keys": []}, "no column of values"),
    ([GOOD, GOOD | {"x": [0.5] * 3}], {}, "x changes from int64 to double at row 3"),
    (pa.table(GOOD).slice(0, 0), {}, "no rows"),
    (pd.DataFrame(GOOD | {"x": [1, "a", 2]}), {}, "cannot read the data: .*column x"),
    (np.zeros((2, 2)), {}, "from_arrays takes arrays"),
    ("absent.parquet", {}, "cannot read absent.parquet"),
    (__file__, {}, "not a Parquet or Arrow file")])
def test_a_bad_table_is_explained_and_leaves_nothing(data, options, message):
    with pytest.raises(logctl.Error, match=message):
        logctl.from_arrow("run.log", data, **options)
    assert os.listdir() == []


def test_a_log_is_replaced_only_on_request_and_only_by_a_whole_one():
    def interrupt(_):
        raise KeyboardInterrupt

    logctl.from_arrow("run.log", GOOD)
    before = hashes("run.log")
    with pytest.raises(logctl.Error, match="overwrite=True"):
        logctl.from_arrow("run.log", GOOD)
    with pytest.raises(KeyboardInterrupt):
        logctl.from_arrays("run.log", {"x": np.zeros((3, 2))}, overwrite=True, progress=interrupt)
    with logctl.Writer("run.log"), pytest.raises(logctl.Error):
        logctl.from_arrow("run.log", GOOD | {"x": [4, 5, 6]}, overwrite=True)
    assert hashes("run.log") == before and os.listdir() == ["run.log"]
    logctl.from_arrow("run.log", GOOD | {"x": [4, 5, 6]}, overwrite=True)
    assert logctl.open("run.log").window()["x"].tolist() == [4, 5, 6]


def saved(form, arrays):
    if form == "dict":
        return arrays
    if form == "hdf5":
        with h5py.File("in.h5", "w") as file:
            file.update(arrays)
        return "in.h5"
    if form == "fortran":
        arrays = {name: np.asfortranarray(array) for name, array in arrays.items()}
    np.savez_compressed("in.npz", **arrays)
    return np.load("in.npz") if form == "loaded" else "in.npz"


@pytest.mark.parametrize("form", ["dict", "hdf5", "npz", "loaded", "fortran"])
def test_arrays_come_back_as_they_were(form):
    rng = np.random.default_rng(3)
    arrays = {"pos": rng.random((90, 40, 3), np.float32), "step": np.arange(90) * 10,
              "hp": rng.integers(0, 99, (90, 40)).astype(">i2"), "id": np.arange(40) + 100,
              "energy": rng.random(90)}
    logctl.from_arrays("run.log", saved(form, arrays), tick="step", rid="id")
    log = logctl.open("run.log")
    window = log.window(table="data")
    assert window.array("pos").dtype == np.float32 and window.array("hp").dtype == np.int16
    assert all(np.array_equal(window.array(name), arrays[name]) for name in ("pos", "hp"))
    assert log.at(890, "data").rid.tolist() == arrays["id"].tolist()
    assert np.array_equal(log.window(table="globals")["energy"], arrays["energy"])


@pytest.mark.parametrize("form", ["hdf5", "npz"])
def test_a_field_is_read_a_slab_at_a_time(form):
    heat = np.arange(200 * 50 * 60, dtype=float).reshape(200, 50, 60)
    source = saved(form, {"heat": heat})
    tracemalloc.start()
    logctl.from_arrays("run.log", source, grid=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < heat.nbytes / 4
    assert np.array_equal(logctl.open("run.log").window().array("heat"), heat)


def test_rids_may_change_and_masked_cells_are_absent():
    x = np.ma.masked_equal([[1, 2], [3, 0]], 0)
    logctl.from_arrays("run.log", {"x": x}, tick=[3, 9], rid=[[5, 6], [7, 5]])
    assert pl.DataFrame(logctl.open("run.log").window()).rows() == [(3, 5, 1), (3, 6, 2), (9, 7, 3)]


X = {"x": np.zeros((2, 3))}


@pytest.mark.parametrize("data, options, message", [
    (X | {"y": np.zeros((2, 4))}, {}, r"x \(2, 3\), y \(2, 4\); choose some with keys="),
    (X | {"y": np.float64(1)}, {}, r"y \(\)"),
    (X, {"tick": [1, 1]}, "1 follows 1 at index 1"),
    (X, {"tick": [1]}, "have 2 ticks"),
    (X, {"tick": "step"}, "no array step, only x"),
    (X, {"rid": [1, 2]}, "rid has the shape"),
    (X, {"rid": [[1, 2, 3], [4, 5, 4]]}, "rid at tick 1 holds 4 more than once"),
    ({"x": np.zeros((2, 3), complex)}, {}, "data.x cannot hold complex"),
    (np.zeros((2, 3)), {}, "names and arrays")])
def test_bad_arrays_are_explained_and_leave_nothing(data, options, message):
    with pytest.raises(logctl.Error, match=message):
        logctl.from_arrays("run.log", data, **options)
    assert os.listdir() == []
