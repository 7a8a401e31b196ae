"""The rows of the table, each with its target. Every figure is a cost: lower is better."""

import json
import statistics
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa

import peers
from report import Result
from trial import Trial, run
from workloads import read_csv

SEEKS = 16
SQLITE_ROWS = 500_000  # its cost per row is steady, and all rows would take most of the run
COST_TICKS = 200


def per_value(trial, what, ours, peer, theirs, **target):
    scale = 1e9 / trial.workload.values
    return Result(what, trial.workload.name, "ns/value", ours * scale, peer, theirs * scale,
                  **target)


def size(trial):
    data, path = trial.workload, trial.path("sorted")
    ours = trial.log.stat().st_size / data.values
    # The sort is stable, so each id's rows stay in tick order.
    table, sizes = data.table.sort_by("id"), []
    for split in (False, True):
        peers.write_parquet(table, path, split, row_group=None)
        sizes.append(path.stat().st_size / data.values)
    target = {"herd": 3, "traffic": 1.5, "quiet": 1.3, "melt": 1.15}.get(data.name)
    yield Result("size", data.name, "B/value", ours, "smallest Parquet", min(sizes), beats=target)
    if data.name == "herd":
        yield Result("size", data.name, "B/value", ours, "a fixed limit", 0.7, beats=1)


def record(trial):
    yield per_value(trial, "record", trial.recording["seconds"], "fastest Parquet",
                    min(trial.parquet_seconds.values()),
                    beats=3 if trial.workload.name == "herd" else 2)


def sqlite(trial):
    data, path = trial.workload, trial.path("sqlite")
    ticks = min(int(np.searchsorted(data.starts, SQLITE_ROWS)), len(data.ticks))
    seconds = trial.drive("sqlite", path, "-t", ticks)["seconds"]
    trial.check_table(peers.read_sqlite(path, data.table.schema), "SQLite",
                      data.table[:data.starts[ticks]])
    yield per_value(trial, "record", trial.recording["seconds"], "SQLite",
                    seconds * data.values / data.values_in(ticks), beats=100)


def hdf5(trial):
    data, path = trial.workload, trial.path("h5")
    arrays = peers.hdf5_arrays(data.table)
    seconds, _ = trial.time(lambda: peers.write_hdf5(arrays, path, "lzf"), path)
    trial.check_table(peers.read_hdf5(path, data.table.schema), "h5py")
    yield per_value(trial, "record", trial.recording["seconds"], "HDF5, shuffle + lzf", seconds)
    yield Result("size", data.name, "B/value", trial.log.stat().st_size / data.values,
                 "HDF5, shuffle + lzf", path.stat().st_size / data.values)


def calls(trial):
    data, path = trial.workload, trial.path("calls.log")
    if data.name != "herd":
        return
    ticks = min(COST_TICKS, len(data.ticks))
    scale = 1e9 / data.values_in(ticks)
    for call, floor, limit in (("column-calls", "memcpy", 2), ("single-sets", "array-stores", 3)):
        ours, theirs = (trial.drive(name, path, "-t", ticks) for name in (call, floor))
        trial.check_log(path, "-t", ticks)
        waited = ours["wait_seconds"] / ours["seconds"]
        yield Result(call.replace("-", " "), data.name, "ns/value", ours["seconds"] * scale,
                     floor.replace("-", " "), theirs["seconds"] * scale, within=limit,
                     note=f"{waited:.0%} of it waiting for the flusher" if waited else "")


def replay(trial):
    seconds = []
    for path in trial.parquet_seconds:
        elapsed, table = trial.time(lambda: peers.read_parquet(path))
        trial.check_table(table, "pyarrow's read")
        seconds.append(elapsed)
    yield per_value(trial, "replay", trial.replay["seconds"], "pyarrow", min(seconds),
                    beats=2 if trial.workload.name == "herd" else 1)


def column(trial):
    if trial.workload.name != "herd":
        return
    seconds = {}
    for index, name in enumerate(trial.workload.columns):
        seconds[name] = trial.drive("replay", trial.log, "-c", index)["seconds"]
        trial.check_log(trial.log, "-c", index)
    slowest = max(seconds, key=seconds.get)
    yield Result("one column", "herd", "ms", seconds[slowest] * 1e3, "all five",
                 trial.replay["seconds"] * 1e3, beats=3,
                 note=f"the slowest, {slowest}; mean {statistics.mean(seconds.values()) * 1e3:.0f}")


def seek(trial):
    data, path = trial.workload, trial.parquet
    ours = trial.drive("seek", trial.log, "-n", SEEKS)["seconds"]
    indexes = data.seek_indexes(SEEKS)
    theirs, worlds = trial.time(
        lambda: [peers.world_at(path, data, data.ticks[index]) for index in indexes])
    for index, world in zip(indexes, worlds):
        trial.check_table(world, "DuckDB's seek", data.world(index).select(world.column_names))
    yield Result("open and seek", data.name, "ms", ours * 1e3, "DuckDB", theirs / SEEKS * 1e3,
                 beats={"herd": 1, "quiet": 25}.get(data.name))


def bisect(trial):
    """The other run differs in one bit of one value, 95% of the way through."""
    data, log = trial.workload, trial.log
    index = len(data.ticks) * 19 // 20
    row, tick = data.starts[index], data.ticks[index]
    other_log, other_parquet = trial.path("other.log"), trial.path("other.parquet")
    trial.drive_once("record", other_log, "-f", row)
    ours, text = trial.time(lambda: trial.logctl("bisect", log, other_log, "--json", status=1))
    found = json.loads(text)
    trial.require((found["tick"], found["count"]) == (tick, 1), "logctl bisect")

    values, parquet = data.table[data.columns[0]].to_numpy().copy(), trial.parquet
    values.view(np.uint8)[row * values.itemsize] ^= 1
    peers.write_parquet(data.table.set_column(2, data.columns[0], [values]), other_parquet, True)
    theirs, found = trial.time(lambda: peers.first_difference(parquet, other_parquet, data.columns))
    trial.require(found == tick, "DuckDB's join")
    yield Result("bisect", data.name, "ms", ours * 1e3, "DuckDB", theirs * 1e3,
                 beats=100 if data.name == "herd" else 20)


def append(trial):
    data, log, parquet = trial.workload, trial.path("csv.log"), trial.path("csv.parquet")
    types = [word for name in data.columns for word in ("--type", f"{name}={data.types[name]}")]
    ours, _ = trial.time(
        lambda: trial.logctl("append", log, data.csv, "--mode", data.mode, *types), log)
    trial.check_log(log)
    schema = data.table.schema
    theirs, _ = trial.time(lambda: peers.csv_to_parquet(data.csv, parquet, schema), parquet)
    trial.check_table(peers.read_parquet(parquet), "DuckDB's CSV to Parquet")
    yield Result("append CSV", data.name, "s", ours, "DuckDB", theirs, beats=1)


def materialize(trial):
    data, csv, log, parquet = trial.workload, trial.path("csv"), trial.log, trial.parquet
    schema, ticks, expected = data.table.schema, len(data.ticks), data.table
    if data.mode == "delta":
        # Every tick prints the whole world, so take the window with as many rows as DuckDB prints.
        ticks = len(data.table) // data.starts[1]
        expected = pa.concat_tables(data.world(index) for index in range(ticks))
    ours, _ = trial.time(
        lambda: trial.logctl("materialize", log, "--to", data.ticks[ticks - 1], "-o", csv), csv)
    printed = read_csv(csv, schema.set(1, schema.field("id").with_name("rid")))
    trial.check_table(printed.rename_columns(schema.names), "logctl materialize", expected)
    theirs, _ = trial.time(lambda: peers.parquet_to_csv(parquet, csv), csv)
    trial.check_table(read_csv(csv, schema), "DuckDB's Parquet to CSV")
    csv.unlink()
    yield per_value(trial, "materialize CSV", ours * len(data.table) / len(expected), "DuckDB",
                    theirs, beats=1)


def scaling(options):
    """Memory is the peak resident size, less that of the workload's arrays."""
    def figures(name):
        trial = Trial(options, name)
        seeks = trial.drive("seek", trial.log, "-n", 200)
        return {
            "open": ("ms", seeks["open_seconds"] * 1e3),
            "open and seek": ("ms", seeks["seconds"] * 1e3),
            "record": ("s", trial.recording["seconds"]),
            "record, per value": ("ns", trial.recording["seconds"] * 1e9 / trial.workload.values),
            "replay, per value": ("ns", trial.replay["seconds"] * 1e9 / trial.workload.values),
            "record, memory": ("MB", trial.recording["peak_bytes"] / 1e6),
            "replay, memory": ("MB", trial.replay["peak_bytes"] / 1e6),
        }

    base = figures("base")
    for name, limits in {
        "longer": {"open": 1.2, "open and seek": 1.2, "record": 11,
                   "record, memory": 1.2, "replay, memory": 1.2},
        "larger": {"record, per value": 2, "replay, per value": 2,
                   "record, memory": 11, "replay, memory": 11},
    }.items():
        scaled = figures(name)
        for what, limit in limits.items():
            yield Result(what, f"10x {name}", *scaled[what], "1x", base[what][1], within=limit)


def sparse(options):
    """The same changes per tick in two worlds. The first tick, which fills them, is taken off."""
    def per_tick(trial):
        first = trial.path("first.log")
        for operation, whole in (("record", trial.recording), ("replay", trial.replay)):
            seconds = whole["seconds"] - trial.drive(operation, first, "-t", 1)["seconds"]
            yield seconds * 1e6 / (len(trial.workload.ticks) - 1)

    small, large = (list(per_tick(Trial(options, name))) for name in ("sparse", "sparse-larger"))
    for what, ours, base in zip(("record", "replay"), large, small):
        yield Result(f"{what}, same changes", "10x larger", "us/tick", ours, "1x, 1% changing",
                     base, within=2)


def million(options):
    trial = Trial(options, "million")
    seconds, waited = trial.recording["seconds"], trial.recording["wait_seconds"]
    yield Result("record", "million", "ms/tick", seconds * 1e3 / len(trial.workload.ticks),
                 "30 ticks a second", 1e3 / 30,
                 note=f"{trial.workload.values / seconds / 1e6:.0f} million values/s, "
                      f"{waited / seconds:.0%} of it waiting for the flusher")


def long(options):
    """Two logs of many small ticks, which differ 95% of the way through."""
    def bisected(name):
        trial = Trial(options, name)
        index, other = len(trial.workload.ticks) * 19 // 20, trial.path("other.log")
        trial.drive_once("record", other, "-f", trial.workload.starts[index])
        command = ("bisect", trial.log, other, "--json")
        seconds, text = trial.time(lambda: trial.logctl(*command, status=1))
        trial.require(json.loads(text)["tick"] == index, "logctl bisect")
        peak = trial.path("peak")
        run("time", "-q", "-f", "%M", "-o", peak, options.build / "cli/logctl", *command, status=1)
        return trial, seconds, int(peak.read_text()) / 1e3

    trial, seconds, memory = bisected("small-ticks")
    yield Result("bisect", "1M ticks", "ms", seconds * 1e3, "one full replay",
                 trial.replay["seconds"] * 1e3, beats=20)
    yield Result("bisect, memory", "1M ticks", "MB", memory, "100,000 ticks",
                 bisected("fewer-ticks")[2], within=1.2)


def ticks(options):
    """ecosim's own tick time, with logging off and on."""
    def timing(creatures, count, log=None):
        """The run with the middle median of three."""
        runs, logging = [], ["--log", log] if log else []
        for _ in range(3):
            if log:
                log.unlink(missing_ok=True)
            runs.append(json.loads(run(options.build / "sim/ecosim", "--creatures", creatures,
                                       "--ticks", count, "--timing", *logging)))
        return sorted(runs, key=lambda figures: figures["median_ns"])[1]

    per_creature = []
    for creatures, count in ((10_000, 2_000), (1_000_000, 100)):
        off = timing(creatures, count)
        on = timing(creatures, count, options.scratch / "ecosim.log")
        per_creature.append(off["median_ns"] / off["creatures"])
        for which in ("median", "p99", "worst"):
            yield Result(f"ecosim tick, {which}", f"{creatures:,}", "ms", on[f"{which}_ns"] / 1e6,
                         "logging off", off[f"{which}_ns"] / 1e6)
    yield Result("ecosim, per creature", "1,000,000", "ns", per_creature[1], "10,000",
                 per_creature[0], within=3)


def mesa(options):
    """Collecting four reporters from each agent of Mesa's wolf-sheep model, at each step."""
    # A bare folder named logctl on the path is found too, but has no origin.
    lacking = [name for name in ("mesa", "logctl") if not getattr(find_spec(name), "origin", None)]
    if lacking:
        print(f"mesa: skipped; {sys.executable} lacks {' and '.join(lacking)} (see docs/python.md)",
              file=sys.stderr)
        return
    script, log = Path(__file__).with_name("mesa_run.py"), options.scratch / "mesa.log"
    samples = {"logctl": [], "DataCollector": []}
    for _ in range(options.repeats or 3):
        log.unlink(missing_ok=True)
        for tool, runs in samples.items():
            runs.append(json.loads(run(sys.executable, script, tool, log)))
    if len({figures["digest"] for runs in samples.values() for figures in runs}) != 1:
        sys.exit("mesa: the replay differs from DataCollector's table")

    def medians(name, unit):
        return [statistics.median(figures[name] for figures in runs) / unit
                for runs in samples.values()]

    (ours, theirs), rows = medians("seconds", 1), samples["logctl"][0]["rows"]
    yield Result("Mesa, collect", "wolf-sheep", "s", ours, "DataCollector", theirs,
                 note=f"{rows:,} rows")
    ours, theirs = medians("peak", 1e6)
    yield Result("Mesa, peak memory", "wolf-sheep", "MB", ours, "DataCollector", theirs,
                 note=f"{medians('before', 1e6)[0]:.0f} MB before the first step")


# The first take a trial of each chosen workload; the second make their own data.
PER_WORKLOAD = {row.__name__: row for row in (size, record, sqlite, hdf5, calls, replay, column,
                                              seek, bisect, append, materialize)}
STANDALONE = {row.__name__: row for row in (scaling, sparse, million, long, ticks, mesa)}
