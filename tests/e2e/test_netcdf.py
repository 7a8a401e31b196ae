"""NetCDF files made by cdo, xarray and netCDF4, against the reading that netCDF4 gives."""
import csv
import json
import os
import shutil
import subprocess

import netCDF4
import numpy as np
import pytest
import xarray

TICKS, LAT, LON = 6, [-30.0, 0.0, 30.0], [0.0, 90.0, 180.0, 270.0]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def climate(ticks=TICKS):
    rng = np.random.default_rng(1)
    gappy = rng.uniform(0, 9, (ticks, 3, 4))
    gappy[:, 0, 1] = gappy[2, 2] = np.nan
    return xarray.Dataset({
        "temp": (("time", "lat", "lon"), rng.normal(280, 5, (ticks, 3, 4)).astype("f4")),
        "packed": (("time", "lat", "lon"), gappy, {"units": "m"}),
        "salt": (("time", "lat", "lon"), gappy + 1),
        "turned": (("lon", "time"), rng.integers(-9, 9, (4, ticks)).astype("i2")),
        "energy": ("time", rng.normal(size=ticks)),
        "height": (("lat", "lon"), rng.normal(size=(3, 4))),
        "gravity": 9.81,
        "zone": ("lat", ["south", "équator", "n"]),
    }, {"time": np.arange(ticks) ** 2 / 4 - 1, "lat": LAT, "lon": LON}, {"title": "test"})


def save(data, path, **options):
    data.to_netcdf(path, encoding={
        "packed": {"dtype": "i2", "scale_factor": 0.01, "add_offset": 4.0, "_FillValue": -999},
        "salt": {"_FillValue": 1e20}}, **options)


def independent(path, record="time"):
    """{(tick, variable, index): value}, as netCDF4 unpacks and masks it."""
    def walk(group, prefix):
        for name, variable in group.variables.items():
            values = variable[...]
            if variable.dtype == "S1":
                variable.set_auto_chartostring(False)
                values = np.array([b"".join(row).decode() for row in variable[...].filled(b"")])
            for tick in range(ticks):
                axes = variable.dimensions
                now = values[(slice(None),) * axes.index(record) + (tick,)] if record in axes \
                    else values
                for rid, value in enumerate(np.ma.ravel(now).tolist()):
                    if value is not None:
                        yield (tick, prefix + name, rid), value
        for name, inner in group.groups.items():
            yield from walk(inner, f"{prefix}{name}/")

    with netCDF4.Dataset(path) as file:
        ticks = len(file.dimensions.get(record, "1"))
        return dict(walk(file, ""))


def recorded(logctl, log):
    cells = {}
    for table in json.loads(logctl("info", log, "--json").stdout)["tables"]:
        text = logctl("materialize", log, "--table", table["name"], "--typed").stdout
        for row in csv.DictReader(text.splitlines()):
            tick, rid = (int(row.pop(name)) for name in list(row)[:2])
            for head, value in row.items():
                name, _, kind = head.rpartition(":")
                if value and name:
                    read = {"str": str, "f32": np.float32, "f64": float}.get(kind, int)
                    cells[tick, name, rid] = read(value)
    return cells


def verdict(logctl, *arguments):
    done = logctl("bisect", "--json", *arguments, check=False)
    assert done.returncode < 2, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("options", [
    {}, {"unlimited_dims": ["time"]}, {"format": "NETCDF3_CLASSIC"}, {"format": "NETCDF3_64BIT"}])
def test_every_cell_of_an_xarray_file(logctl, options):
    save(climate(), "a.nc", **options)
    assert "HDF5" not in logctl("append", "a.log", "a.nc").stderr
    assert recorded(logctl, "a.log") == independent("a.nc")
    assert ":title" in logctl("info", "a.log").stdout


@pytest.mark.parametrize("flags", [
    "-f nc1", "-f nc2 -b F64", "-f nc5", "-f nc4 -z zip", "-f nc pack"])
def test_every_cell_of_a_cdo_file(logctl, flags):
    subprocess.run(f"cdo -s {flags} -setrtomiss,0,20 -settaxis,2000-01-01,00:00,6hour -add "
                   "-enlarge,r6x4 -seq,1,5 -mulc,99 -random,r6x4,3 a.nc", shell=True, check=True)
    logctl("append", "a.log", "a.nc")
    expected = independent("a.nc")
    assert recorded(logctl, "a.log") == expected and len(expected) > 100


def test_groups_strings_and_unsigned_bytes(logctl):
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("step", None)
        file.createDimension("chars", 5)
        file.createVariable("date", "S1", ("step", "chars"))[:] = np.array(
            [list("jan\0\0"), list("march")], "S1")
        inner = file.createGroup("ocean").createGroup("deep")
        inner.createDimension("z", 2)
        inner.createVariable("big", "u8", ("step", "z"))[:] = [[2**63 + 1, 1], [2, 3]]
        inner.createVariable("name", str, ("z",))[:] = np.array(["a,b", "c"], object)
        level = inner.createVariable("level", "i1", ("z",))
        level[:] = [-1, 5]
        level._Unsigned = "true"
    logctl("append", "a.log", "a.nc")
    assert recorded(logctl, "a.log") == independent("a.nc", "step")
    assert not verdict(logctl, "a.nc", "a.nc")["diverged"]


def test_a_verdict_shows_coordinates(logctl):
    data = climate()
    save(data, "a.nc")
    data["temp"][4, 2, 1] += 1
    save(data, "b.nc", format="NETCDF3_64BIT")
    done = logctl("bisect", "a.nc", "b.nc", check=False)
    assert (done.returncode, done.stderr) == (1, "")
    assert "(lat 30, lon 90, time 3)" in done.stdout
    assert verdict(logctl, "a.nc", "b.nc")["largest"]["position"] == [
        {"name": "lat", "value": "30"}, {"name": "lon", "value": "90"},
        {"name": "time", "value": "3"}]


def nudge(name, *index):
    def change(data):
        values = data[name].values.copy()
        values[index] += 1
        return data.assign({name: data[name].copy(data=values)})
    return change


@pytest.mark.parametrize("change", [
    lambda data: data, nudge("temp", 0, 0, 0), nudge("temp", 5, 2, 3), nudge("turned", 3, 2),
    nudge("lat", 1), nudge("time", 3), nudge("height", 2, 2), nudge("gravity"),
    lambda data: data.drop_vars("energy"), lambda data: data.isel(time=slice(4)),
    lambda data: data.isel(lon=slice(3)), lambda data: data.assign(temp=data.temp.astype("f8"))])
def test_files_get_the_answers_of_their_logs(logctl, change):
    save(climate(), "a.nc")
    save(change(climate()), "b.nc")
    logctl("append", "a.log", "a.nc")
    logctl("append", "b.log", "b.nc")
    for flags in ("", "--from 3", "--to 2", "--ignore temp", "--abs 2", "--offset 1", "--rids 1"):
        for verb in ("bisect", "diff")[:1 + (len(flags) < 9)]:
            files, logs = (logctl(verb, f"a.{end}", f"b.{end}", "--json", *flags.split(),
                                  check=False) for end in ("nc", "log"))
            assert files.returncode == logs.returncode, files.stderr
            assert files.stdout.replace(".nc", ".log") == logs.stdout, flags


def test_another_fill_value_is_no_difference(logctl):
    data = climate()[["salt"]]
    data.to_netcdf("a.nc", encoding={"salt": {"_FillValue": 1e20}})
    for tick, value in ((None, data.salt.values[4, 1, 1]), (4, 0.5), (4, np.nan)):
        data.salt.values[4, 1, 1] = value
        data.to_netcdf("b.nc", encoding={"salt": {"_FillValue": -1.0, "zlib": True}})
        assert verdict(logctl, "a.nc", "b.nc")["tick"] == tick


def test_large_records_are_recorded_only_around_the_divergence(logctl):
    field = np.random.default_rng(2).random((12, 3, 300, 400), "f4")
    xarray.Dataset({"u": (("time", "z", "y", "x"), field)}).to_netcdf("a.nc")
    field[7:, 2, 299, 398] = 2
    xarray.Dataset({"u": (("time", "z", "y", "x"), field)}).to_netcdf("b.nc")
    found = verdict(logctl, "a.nc", "b.nc")
    assert (found["tick"], found["count"], found["last_equal"], found["a"]["to"]) == (7, 1, 6, 11)
    assert int(found["largest"]["rid"]) == field[0].size - 2
    assert found["history"]["from"] == 5
    assert [(change["tick"], np.float32(change["before"]), np.float32(change["after"]))
            for change in found["history"]["changes"]] == [(6, *field[5:7, 2, 299, 398])]
    assert not verdict(logctl, "a.nc", "b.nc", "--abs", "2")["diverged"]
    assert not verdict(logctl, "a.nc", "b.nc", "--to", "6")["diverged"]


def test_history_files_join_in_the_order_of_time(logctl):
    data = climate()
    save(data, "whole.nc")
    os.mkdir("run")
    for name, times in (("c", slice(2)), ("b", slice(2, 3)), ("a", slice(3, 6))):
        save(data.isel(time=times), f"run/{name}.nc")
    logctl("append", "joined.log", "run/a.nc", "run/b.nc", "run/c.nc")
    assert recorded(logctl, "joined.log") == independent("whole.nc")
    assert "Compared 6 ticks" in logctl("bisect", "whole.nc", "run").stdout
    save(nudge("height", 0, 0)(data).isel(time=slice(3, 6)), "run/a.nc")
    assert verdict(logctl, "run/*.nc", "whole.nc")["tick"] == 3
    shutil.copy("whole.nc", "run")
    assert "not one run's history" in logctl("bisect", "run", "whole.nc", check=False).stderr


def test_a_longer_history_resumes(logctl):
    save(climate().isel(time=slice(3)), "a.nc")
    logctl("append", "a.log", "a.nc")
    save(climate(), "a.nc")
    assert "--resume" in logctl("append", "a.log", "a.nc", check=False).stderr
    logctl("append", "a.log", "a.nc", "--resume")
    assert recorded(logctl, "a.log") == independent("a.nc")


def test_what_cannot_be_read_is_refused_and_the_advice_works(logctl):
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("n", 2)
        file.createVariable("x", "f4", ("n",))[:] = [1, 2]
        file.createVariable("ragged", file.createVLType("i4", "list"), ("n",))
    assert "--columns" in logctl("append", "a.log", "a.nc", check=False).stderr
    assert not os.path.exists("a.log")
    logctl("append", "a.log", "a.nc", "--columns", "x", "--tick-column", "n")
    assert recorded(logctl, "a.log") == {(0, "x", 0): 1, (1, "x", 0): 2}


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_CLASSIC"])
@pytest.mark.parametrize("unlimited", [[], ["time"]])
@pytest.mark.parametrize("lost", [4, 900])
def test_a_cut_file_is_refused(logctl, form, unlimited, lost):
    save(climate().transpose("time", ...), "a.nc", format=form, unlimited_dims=unlimited)
    logctl("bisect", "a.nc", "a.nc")
    os.truncate("a.nc", os.path.getsize("a.nc") - lost)
    done = logctl("bisect", "a.nc", "a.nc", check=False)
    assert done.returncode == 2 and "cut short" in done.stderr


def test_a_name_like_a_url_is_a_local_file(logctl):
    save(climate(), "a.nc")
    os.makedirs("file:/nowhere")
    shutil.copy("a.nc", "file:/nowhere/a.nc")
    logctl("bisect", "a.nc", "file:///nowhere/a.nc")


def test_other_dimensions_are_named(logctl):
    save(climate(), "a.nc")
    save(climate().transpose("time", "lon", "lat"), "b.nc")
    done = logctl("bisect", "a.nc", "b.nc", check=False)
    assert done.returncode == 1 and "lat_lon in A but lon_lat in B" in done.stderr


def test_the_advice_for_files_that_do_not_join_works(logctl):
    os.mkdir("run")
    save(climate(), "a.nc")
    save(climate().isel(time=slice(3)), "run/0.nc")
    late = climate().isel(time=slice(3, None))
    save(late.assign(temp=late.temp.astype("f8")), "run/1.nc")
    with open("run/README", "w") as file:
        file.write("notes\n")
    assert "the pattern *.nc" in logctl("bisect", "a.nc", "run", check=False).stderr
    assert "than temp with --columns" in logctl("diff", "a.nc", "run/*.nc", check=False).stderr
    logctl("diff", "a.nc", "run/*.nc", "--columns", "salt,time")
