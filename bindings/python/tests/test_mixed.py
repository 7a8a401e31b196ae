"""Datasets and groups that mix shapes, and files that are compared as they lie."""
from pathlib import Path

import numpy as np
import pytest

import logctl


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def climate():
    xarray = pytest.importorskip("xarray")
    rng = np.random.default_rng(1)
    times = np.datetime64("2000-01-01", "ns") + np.arange(5) * np.timedelta64(6, "h")
    return xarray.Dataset({
        "temp": (("time", "lat", "lon"), rng.random((5, 2, 3), "f4")),
        "turned": (("lon", "time"), rng.integers(0, 9, (3, 5))),
        "energy": ("time", rng.random(5)),
        "height": (("lat", "lon"), rng.random((2, 3))),
        "gravity": 9.81,
        "zone": ("lat", ["south", "north"]),
    }, {"time": times, "lat": [-30.0, 30.0], "lon": [0.0, 90.0, 180.0]})


def test_a_dataset_is_the_run_that_its_file_is():
    xarray, _ = pytest.importorskip("xarray"), pytest.importorskip("netCDF4")
    pytest.importorskip("h5py")
    data = climate()
    data.to_netcdf("a.nc")
    with xarray.open_dataset("a.nc") as opened:
        for source in (data, opened, "a.nc"):
            logctl.from_arrays("a.log", source, overwrite=True)
            assert not logctl.bisect("a.log", "a.nc")
    data["temp"][3, 1, 2] = 5
    logctl.from_arrays("b.log", data)
    verdict = logctl.bisect("b.log", "a.nc")
    assert (verdict.tick, verdict.largest.key) == (3, "lat_lon.temp")
    assert verdict.largest.position == {"lat": 30, "lon": 180, "time": 18}


def test_a_group_has_a_grid_for_each_shape():
    h5py = pytest.importorskip("h5py")
    field = np.arange(24.0).reshape(4, 2, 3)
    with h5py.File("a.h5", "w") as file:
        file.update({"step": [0, 10, 20, 30], "fluid/u": field, "pos": field[:, 0], "mass": [1, 2],
                     "seed": 7, "name": "run"})
        logctl.from_arrays("a.log", file, tick="step")
    with logctl.Writer("b.log") as writer:
        writer.set_grid("data_2", mass=np.array([1, 2]))
        for i in range(4):
            writer.set("globals", 0, step=10 * i, seed=7, name=b"run")
            writer.set_grid("data_2x3", **{"fluid/u": field[i]})
            writer.set_grid("data_3", pos=field[i, 0])
            writer.end_tick(10 * i)
    assert not logctl.bisect("a.log", "b.log")


def test_set_takes_an_array_of_no_dimensions():
    for path, wrap in (("a.log", np.array), ("b.log", lambda value: value)):
        with logctl.Writer(path) as writer:
            for tick in range(2):
                writer.set("t", 1, x=wrap(np.float32(tick)), n=wrap(tick), s=wrap("a"))
                writer.end_tick(tick)
    assert not logctl.bisect("a.log", "b.log")


def test_bisect_and_diff_take_text():
    Path("a.csv").write_text("tick,id,x\n0,1,1\n1,1,2\n")
    Path("b.csv").write_text("tick,id,x\n0,1,1\n1,1,2.5\n")
    assert logctl.bisect("a.csv", "b.csv").tick == logctl.diff("a.csv", "b.csv").tick == 1
    assert "B: b.csv" in str(logctl.diff("a.csv", "b.csv"))
    Path("b.csv").write_text("tick,id,x\n0,1,1\n1,1,2,3,4\n2,1,1\n")
    with pytest.raises(logctl.Error, match="b.csv:3"):
        logctl.bisect("a.csv", "b.csv")
