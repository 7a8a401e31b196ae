"""What differs in Python differs in the log, or is refused."""

import itertools

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import logctl


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def recorded(**columns):
    with logctl.Writer("run.log", overwrite=True) as writer:
        writer.set_columns("t", None, **columns)
        writer.end_tick(0)
    return logctl.open("run.log").at(0)


WAYS = {
    "set": lambda writer, x: writer.set("t", 0, x=x),
    "scalar": lambda writer, x: writer.set("t", 0, x=np.array(x)[()]),
    "list": lambda writer, x: writer.set_columns("t", None, x=[x, None]),
    "array": lambda writer, x: writer.replace("t", None, x=np.array([x])),
    "swapped": lambda writer, x: writer.replace("t", None, x=np.array([x], ">f8")),
    "masked": lambda writer, x: writer.set_columns("t", None, x=np.ma.array([x, 0], mask=[0, 1])),
    "arrow": lambda writer, x: writer.set_columns("t", None, x=pa.array([x])),
    "binding": lambda writer, x: writer.bind("t", x=lambda: np.array([x])).write(),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("first, type_, exact, rounded", [
    (np.float32(1), "f32", 0.5, 0.1), (np.float32(1), "f32", float("nan"), 1e-60),
    (1, "i64", 2.0, -0.0)])
def test_a_value_is_rounded_only_for_a_declared_key(way, first, type_, exact, rounded):
    with logctl.Writer("run.log") as writer:
        writer.set("t", 0, x=first)
        WAYS[way](writer, exact)
        with pytest.raises(logctl.Error, match=r'would be rounded .*declare_key\("t.x", "f64"\)'):
            WAYS[way](writer, rounded)
        writer.end_tick(0)
        writer.declare_key("t.x", type_)
        WAYS[way](writer, rounded)
        writer.end_tick(1)
    np.testing.assert_equal(logctl.open("run.log").window()["x"], np.float32([exact, rounded]))
    with logctl.Writer("run.log") as writer, pytest.raises(logctl.Error, match="would be rounded"):
        WAYS[way](writer, rounded)


def test_vectors_and_grids_are_not_rounded_either():
    with logctl.Writer("run.log") as writer:
        writer.set_grid("g", v=np.zeros((2, 2), "f4"))
        writer.set("t", 0, v=np.zeros(2, "f4"))
        with pytest.raises(logctl.Error, match="0.1 would be rounded to fit g.v"):
            writer.set_grid("g", v=pd.DataFrame(np.full((2, 2), 0.1)))
        with pytest.raises(logctl.Error, match="0.1 would be rounded to fit t.v"):
            writer.set("t", 0, v=[0, 0.1])
        writer.end_tick(0)


def test_ulps_of_16_bit_floats_are_their_own():
    for name, x in ("a", np.float16(1)), ("b", np.nextafter(np.float16(1), np.float16(2))):
        with logctl.Writer(name) as writer:
            writer.set("t", 0, x=x, v=np.array([x]))
            writer.end_tick(0)
    assert [cell.ulp for cell in logctl.bisect("a", "b").differences] == [1, 1]


def tensors(physical, permutation):
    type_ = pa.fixed_shape_tensor(pa.int64(), physical.shape[1:], permutation=permutation)
    return pa.ExtensionArray.from_storage(type_, pa.FixedSizeListArray.from_arrays(
        physical.ravel(), physical[0].size))


@pytest.mark.parametrize("permutation", [None, *itertools.permutations(range(3))])
def test_a_tensor_has_its_logical_shape(permutation):
    """pyarrow's own to_numpy_ndarray is wrong for a rotation, so this follows the format."""
    physical = np.arange(72).reshape(3, 2, 3, 4)
    column = tensors(physical, permutation)[1:]
    expected = [row.transpose(permutation or (0, 1, 2)).tolist() for row in physical[1:]]
    assert recorded(x=column)["x"].tolist() == expected
    assert recorded(x=pa.chunked_array([column[:1], column[1:]]))["x"].tolist() == expected
    pq.write_table(pa.table({"tick": [0, 0], "rid": [0, 1], "x": column}), "in.parquet")
    logctl.from_arrow("imported.log", "in.parquet")
    assert logctl.open("imported.log").at(0)["x"].tolist() == expected


def test_a_tensors_gaps_are_transposed_with_it():
    type_ = pa.fixed_shape_tensor(pa.int64(), [2, 2], permutation=[1, 0])
    column = pa.ExtensionArray.from_storage(type_, pa.array([[1, None, 3, 4]], type_.storage_type))
    assert recorded(x=column).mask("x").tolist() == [[[True, True], [False, True]]]


@pytest.mark.parametrize("column, nanoseconds", [
    (pa.array([5], pa.duration("s")), 5 * 10**9), (pa.array([-5], pa.duration("ms")), -5 * 10**6),
    (pa.array([5], pa.time32("s")), 5 * 10**9), (pa.array([5], pa.timestamp("ns", "UTC")), 5),
    (pl.Series([5], dtype=pl.Datetime("us")), 5000)])
def test_a_time_is_in_nanoseconds_whatever_its_unit(column, nanoseconds):
    assert recorded(x=column)["x"].tolist() == [nanoseconds]


@pytest.mark.parametrize("call, message", [
    (lambda w: w.set_columns("t", None, x=pa.array([10**10], pa.duration("s"))), "to int64"),
    (lambda w: w.set_columns("t", None, x=pd.Series(pd.period_range("2001", periods=2))), "period"),
    (lambda w: w.emit("hit"), "only while it has a value"),
    (lambda w: w.emit("hit", by=None), "only while it has a value"),
    (lambda w: w.replace("t", [1, 2]), "only while it has a value")])
def test_what_would_be_lost_is_refused(call, message):
    with logctl.Writer("run.log") as writer, pytest.raises(logctl.Error, match=message):
        call(writer)


def test_rows_of_different_types_keep_their_masks():
    rows = recorded(x=[np.ma.array([1, 2], mask=[0, 1]), np.array([0.5, 3])])
    assert rows.mask("x").tolist() == [[True, False], [True, True]]


def test_metadata_has_every_digit():
    weights = np.arange(2000) + 1e-12
    with logctl.Writer("run.log") as writer:
        writer.set_meta("weights", weights)
    assert list(map(float, logctl.open("run.log").meta["weights"][1:-1].split())) == list(weights)


def test_a_missing_string_from_pandas_is_absent():
    names = pd.Series(["a", None, "c"])
    with logctl.Writer("run.log") as writer:
        writer.set_columns("t", None, x=names.to_numpy(), y=names.tolist(), z=names)
        writer.end_tick(0)
        writer.set("t", 0, x=float("nan"))
        writer.set_columns("t", [0], y=[float("nan")], z=np.array([np.nan], object))
        writer.end_tick(1)
    window = logctl.open("run.log").window()
    assert list(zip(window.tick, window.rid)) == [(0, 0), (0, 2), (1, 2)]


def test_strings_that_are_not_utf8_reach_pandas_and_come_back():
    with logctl.Writer("run.log") as writer:
        writer.declare_table("t", string_rids=True)
        writer.declare_key("t.kind", "u8", labels=["\udcfd"])
        writer.set_columns("t", [b"\xfe", b"a"], x=[b"\xff", None], kind=[0, 0])
        writer.end_tick(0)
    frame = logctl.open("run.log").window().to_pandas()
    with logctl.Writer("copy.log") as writer:
        writer.declare_table("t", string_rids=True)
        writer.declare_key("t.kind", "u8", labels=["\udcfd"])
        writer.set_columns("t", frame.rid, x=frame.x, kind=frame.kind.to_numpy())
        writer.end_tick(0)
    assert not logctl.bisect("run.log", "copy.log")


def test_a_frames_nan_is_a_value_and_its_null_is_not():
    logctl.from_arrow("run.log", pd.DataFrame({
        "tick": 0, "rid": [1, 2], "x": [1.5, np.nan], "y": pd.array([1.5, None], "Float64")}))
    rows = logctl.open("run.log").at(0)
    assert rows.mask("x").tolist() == [True, True] and rows.mask("y").tolist() == [True, False]
    assert logctl.find("run.log", nan=True).rids == [2]


def test_a_column_that_begins_late_is_not_dropped():
    parts = [{"tick": [0], "x": [1]}, {"tick": [1], "x": [1], "y": [2]}]
    with pytest.raises(logctl.Error, match="the column y begins at row 1"):
        logctl.from_arrow("run.log", parts)
    logctl.from_arrow("run.log", parts, keys="x")


def test_lists_and_nullable_columns_are_imported_exactly():
    big = 2**53 + 1
    logctl.from_arrays("run.log", {"x": [[0, 1], [0.5, None]], "n": pa.array([big, None]),
                                   "m": pd.Series([None, big], dtype="Int64")}, tick=[1, 2.0])
    log = logctl.open("run.log")
    assert log.window(table="data")["x"].tolist() == [0, 1, 0.5]
    assert pl.DataFrame(log.window(table="globals"))["n", "m"].rows() == [(big, None), (None, big)]
    with pytest.raises(logctl.Error, match=f"{big} does not fit"):
        logctl.from_arrays("other.log", {"x": [[big, 0.5]]})


def test_an_enum_of_hdf5_keeps_its_labels():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=[[1, 0]], dtype=h5py.enum_dtype({"GAS": 0, "ICE": 1}, "i1"))
    logctl.from_arrays("run.log", "in.h5")
    assert logctl.open("run.log").window().to_pandas()["x"].tolist() == ["ICE", "GAS"]


PACKED = np.array([[[0, 100], [-999, -2]], [[4, -999], [6, 8]]], "i2")


@pytest.mark.parametrize("attributes, expected", [
    ({"scale_factor": [0.5], "add_offset": [273.0], "_FillValue": np.int16([-999])},
     np.where(PACKED == -999, np.nan, PACKED * 0.5 + 273)),
    ({"add_offset": np.float32(10), "missing_value": [-999, 4]},
     np.where(np.isin(PACKED, [-999, 4]), np.nan, PACKED + 10).astype("f4")),
    ({"scale_factor": np.int16(1000)}, PACKED.astype("f4") * 1000),
    ({"_Unsigned": np.bytes_("true")}, PACKED.view("u2"))])
def test_netcdfs_packing_is_undone(attributes, expected):
    with h5py.File("in.nc", "w") as file:
        file["heat"], file["time"] = PACKED, [1, 2]
        file["heat"].attrs.update(attributes)
        file["time"].attrs["scale_factor"] = 10
    logctl.from_arrays("run.log", "in.nc", tick="time", grid=True)
    window = logctl.open("run.log").window()
    heat = window.array("heat", fill=np.nan if expected.dtype.kind == "f" else None)
    assert heat.dtype == expected.dtype and window.ticks.tolist() == [10, 20]
    np.testing.assert_equal(heat, expected)
    assert window.mask("heat").all() and logctl.find("run.log", nan=True) is None
    with h5py.File("in.nc") as file:
        np.testing.assert_equal(recorded(x=file["heat"])["x"], np.nan_to_num(expected))


@pytest.mark.parametrize("way", ["path", "xarray", "undecoded", "netCDF4"])
def test_each_reader_of_netcdf_gives_one_run(way):
    xarray, netcdf = pytest.importorskip("xarray"), pytest.importorskip("netCDF4")
    heat = np.where(PACKED == -999, np.nan, PACKED * 0.25 + 283)
    fields = dict.fromkeys(["heat", "wind"], (list("tyx"), heat))
    xarray.Dataset(fields).to_netcdf("in.nc", encoding={
        "heat": {"dtype": "i2", "scale_factor": 0.25, "add_offset": 283.0, "_FillValue": -999}})
    data = {"path": str, "xarray": xarray.open_dataset,
            "undecoded": lambda path: xarray.open_dataset(path, mask_and_scale=False),
            "netCDF4": lambda path: netcdf.Dataset(path).variables}[way]("in.nc")
    logctl.from_arrays("run.log", data, grid=True, keys=["heat"] + ["wind"] * (way != "netCDF4"))
    logctl.from_arrays("plain.log", {"heat": np.ma.masked_invalid(heat), "wind": heat}, grid=True)
    assert not logctl.bisect("run.log", "plain.log", keys="heat" if way == "netCDF4" else None)
