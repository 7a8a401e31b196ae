"""The data: made once, and cached as flat arrays that both the driver and the peers load.

A workload's folder holds `schema` (the mode, then a name and a type per line) and NAME.values for
each column, with NAME.offsets for strings. tick.values has one entry per tick, and tick.offsets
says where its rows begin.
"""

import runpy
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

MAKER = Path(__file__).with_name("make-workloads")
TYPES = {"i32": pa.int32(), "u32": pa.uint32(), "u64": pa.uint64(), "f32": pa.float32(),
         "f64": pa.float64(), "str": pa.string()}
TYPE_NAMES = {arrow: name for name, arrow in TYPES.items()}

# The CSV workloads: their mode, the types from the id on, and the program that they need.
STANDARD = {
    "herd": ("frame", "u32 f32 f32 f32 f32 f32", None),
    "quiet": ("delta", "u32 i32 i32 f32", None),
    "melt": ("frame", "u32 f64 f64 f64 f64 f64 f64", "lmp"),
    "traffic": ("frame", "str f64 f64 f64 f64 f64 str", "sumo"),
    "ecosim": ("frame", "u64 f32 f32 f32 f32 f32", None),
}
# For the scaling rows. Herds are (creatures, ticks); sparse worlds are (rows, changes, ticks).
HERDS = {"base": (5_000, 400), "longer": (5_000, 4_000), "larger": (50_000, 400),
         "million": (1_000_000, 30)}
SPARSE = {"sparse": (100_000, 1_000, 5_000), "sparse-larger": (1_000_000, 1_000, 5_000)}
# Many small ticks, for bisect: (rows, ticks).
LONG = {"small-ticks": (8, 1_000_000), "fewer-ticks": (8, 100_000)}


def read_csv(path, schema):
    return pyarrow.csv.read_csv(
        path, convert_options=pyarrow.csv.ConvertOptions(column_types=schema))


def ecosim(build, folder):
    """The moving columns of 10,000 creatures over 500 ticks, in rid order."""
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "ecosim.log"
    log.unlink(missing_ok=True)
    subprocess.run([build / "sim/ecosim", "--creatures", "10000", "--ticks", "500", "--log", log],
                   check=True, capture_output=True)
    text = subprocess.run([build / "cli/logctl", "materialize", log, "--table", "creature",
                           "--keys", "x,y,vx,vy,energy"], check=True, capture_output=True).stdout
    (folder / "ecosim.csv").write_bytes(text.replace(b"tick,rid,", b"tick,id,", 1))


def standard(name, csv, build):
    mode, types, program = STANDARD[name]
    if not csv.exists():
        if program and not shutil.which(program):
            sys.exit(f"making {name} needs {program}: install it, or narrow --workloads")
        # Made aside, so that an interrupted run leaves no short file to be taken for the whole.
        aside = csv.parent / "unfinished"
        if name == "ecosim":
            ecosim(build, aside)
        else:
            subprocess.run([sys.executable, MAKER, aside, name], check=True)
        (aside / csv.name).rename(csv)
        shutil.rmtree(aside)
    with open(csv) as lines:
        names = next(lines).strip().split(",")
    return mode, read_csv(csv, {n: TYPES[t] for n, t in zip(names, ["u32", *types.split()])})


def herd(count, ticks):
    """The herd of make-workloads at another size, caught before it is written as text."""
    maker, frames = runpy.run_path(str(MAKER))["herd"], []
    maker.__globals__["save"] = lambda _folder, _name, made: frames.extend(made)
    maker(None, count, ticks)
    return "frame", pa.concat_tables(pa.table(frame) for frame in frames)


def sparse(count, changes, ticks):
    """After the first tick, `changes` rows take a small step at each, whatever the world's size."""
    rng = np.random.default_rng(4)
    columns = {name: rng.uniform(0, 1000, count).astype(np.float32) for name in "xyz"}
    frames = []
    for tick in range(ticks):
        ids = rng.choice(count, changes, replace=False) if tick else np.arange(count)
        for values in columns.values():
            values[ids] += rng.uniform(-1, 1, len(ids)).astype(np.float32)
        frames.append(pa.table({"tick": np.full(len(ids), tick), "id": ids}
                               | {name: values[ids] for name, values in columns.items()}))
    return "delta", pa.concat_tables(frames)


def small_ticks(count, ticks):
    """A few rows that each take a small step at every tick."""
    rng = np.random.default_rng(5)
    walks = {name: rng.uniform(-1, 1, (ticks, count)).cumsum(0).astype(np.float32).ravel()
             for name in "xyz"}
    return "delta", pa.table({"tick": np.repeat(np.arange(ticks), count),
                              "id": np.tile(np.arange(count), ticks)} | walks)


def save(folder, mode, table):
    folder.mkdir(parents=True, exist_ok=True)
    ticks = table["tick"].to_numpy().astype(np.uint64)
    starts = np.concatenate([[0], np.flatnonzero(np.diff(ticks)) + 1, [len(ticks)]])
    ticks[starts[:-1]].tofile(folder / "tick.values")
    starts.astype(np.uint64).tofile(folder / "tick.offsets")
    schema = [mode]
    for name in table.column_names[1:]:
        column = table[name].combine_chunks()
        if column.type == pa.string():
            (folder / f"{name}.offsets").write_bytes(column.buffers()[1][:4 * (len(column) + 1)])
            (folder / f"{name}.values").write_bytes(column.buffers()[2])
        else:
            column = column.cast(pa.uint64()) if name == "id" else column
            column.to_numpy().tofile(folder / f"{name}.values")
        schema.append(f"{name} {TYPE_NAMES[column.type]}")
    (folder / "schema").write_text("\n".join(schema) + "\n")  # last: it marks the folder as whole


class Workload:
    def __init__(self, data, name, build):
        self.name, self.csv, self.folder = name, data / f"{name}.csv", data / "flat" / name
        if not (self.folder / "schema").exists():
            print(f"preparing {self.folder}, once", file=sys.stderr)
            save(self.folder, *(standard(name, self.csv, build) if name in STANDARD else
                                herd(*HERDS[name]) if name in HERDS else
                                small_ticks(*LONG[name]) if name in LONG else
                                sparse(*SPARSE[name])))
        self.mode, *lines = (self.folder / "schema").read_text().splitlines()
        self.types = dict(line.split() for line in lines)
        self.columns = list(self.types)[1:]
        self.ticks = np.fromfile(self.folder / "tick.values", np.int64)
        self.starts = np.fromfile(self.folder / "tick.offsets", np.int64)
        self.values = self.values_in(len(self.ticks))

    def values_in(self, ticks):
        return int(self.starts[ticks]) * len(self.columns)

    @cached_property
    def table(self):
        """The peers' input, with ticks and ids as narrow as the data allows."""
        columns = {"tick": np.repeat(self.ticks.astype(np.uint32), np.diff(self.starts))}
        for name, kind in self.types.items():
            parts = ["offsets", "values"] if kind == "str" else ["values"]
            buffers = [pa.py_buffer((self.folder / f"{name}.{p}").read_bytes()) for p in parts]
            column = pa.Array.from_buffers(TYPES[kind], int(self.starts[-1]), [None, *buffers])
            narrow = (name, kind) == ("id", "u64") and column.to_numpy().max() < 2**32
            columns[name] = column.cast(pa.uint32()) if narrow else column
        return pa.table(columns)

    def world(self, index):
        """Every live row at the tick of that index."""
        end = self.starts[index + 1]
        if self.mode == "frame":
            return self.table[self.starts[index]:end]
        ids = self.table["id"][:end].to_numpy()
        latest = np.full(ids.max() + 1, -1)
        np.maximum.at(latest, ids, np.arange(end))
        rows = self.table.take(latest[latest >= 0])
        return rows.set_column(0, "tick", [np.full(len(rows), self.ticks[index], np.uint32)])

    def seek_indexes(self, count):
        """The ticks that the driver's seek visits."""
        return [(i * 0x9E3779B9 % 2**32 * len(self.ticks)) >> 32 for i in range(1, count + 1)]
