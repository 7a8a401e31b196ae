"""The data: made once, and cached as flat arrays that both the driver and the peers load.

A workload's folder holds `tables` (their names), tick.values, and a folder for each table. That
has `schema` (the mode, then a name and a type per line), tick.offsets (where each tick's rows
begin), and NAME.values for each column, with NAME.offsets for strings. A table without a column
`id` numbers each tick's rows from 0. The mode says how a tick is written:

    frame   the table is cleared, and all its rows are set
    update  all rows are set, after the rids in deleted.values (if any; by deleted.offsets) go
    delta   only the rows that changed are set
    events  the rows are emitted

If there is chunk.offsets, it says where the rows of each column call begin. If `shape` is not
empty, it has a grid's sizes. In a workload with phases, tick.values has each tick once for each of
them, and a table that has no rows in a phase is not written there.
"""

import os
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
TYPES = {"bool": pa.bool_(), "i32": pa.int32(), "u32": pa.uint32(), "u64": pa.uint64(),
         "f32": pa.float32(), "f64": pa.float64(), "str": pa.string()}
TYPE_NAMES = {arrow: name for name, arrow in TYPES.items()}

# Those that can also run live, from engines/.
ENGINES = ("box2d", "mujoco", "rigid", "game", "wave", "field", "ecs")
# Those that also come as CSV: their mode, the types from the id on, and the program that they need.
FROM_CSV = {
    "herd": ("frame", "u32 f32 f32 f32 f32 f32", None),
    "quiet": ("delta", "u32 i32 i32 f32", None),
    "melt": ("frame", "u32 f64 f64 f64 f64 f64 f64", "lmp"),
    "traffic": ("frame", "str f64 f64 f64 f64 f64 str", "sumo"),
    "ecosim": ("frame", "u64 f32 f32 f32 f32 f32", None),
}
STANDARD = (*ENGINES, "leapfrog", *FROM_CSV)
# The data that other people's programs compute. All the rest is synthetic.
REAL = {"box2d": "Box2D", "mujoco": "MuJoCo", "humanoid": "MuJoCo", "rigid": "Bullet",
        "melt": "LAMMPS", "traffic": "SUMO", "wolf-sheep": "Mesa"}
# For the scaling rows. Herds are (creatures, ticks); sparse worlds are (rows, changes, ticks).
HERDS = {"base": (5_000, 400), "longer": (5_000, 4_000), "larger": (50_000, 400)}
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


def from_csv(name, csv, build):
    mode, types, program = FROM_CSV[name]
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


def save_table(folder, mode, starts, rows):
    folder.mkdir()
    np.asarray(starts, np.uint64).tofile(folder / "tick.offsets")
    schema = [mode]
    for name in rows.column_names:
        column = rows[name].combine_chunks()
        if column.type == pa.string():
            (folder / f"{name}.offsets").write_bytes(column.buffers()[1][:4 * (len(column) + 1)])
            (folder / f"{name}.values").write_bytes(column.buffers()[2])
        else:
            column = column.cast(pa.uint64()) if name == "id" else column
            column.to_numpy().tofile(folder / f"{name}.values")
        schema.append(f"{name} {TYPE_NAMES[column.type]}")
    (folder / "schema").write_text("\n".join(schema) + "\n")


def save_entities(folder, mode, rows):
    """The one table has the name that `logctl append` gives, so that its logs can be checked."""
    ticks = rows["tick"].to_numpy().astype(np.uint64)
    starts = np.concatenate([[0], np.flatnonzero(np.diff(ticks)) + 1, [len(ticks)]])
    ticks[starts[:-1]].tofile(folder / "tick.values")
    save_table(folder / "entity", mode, starts, rows.drop_columns("tick"))
    (folder / "tables").write_text("entity\n")


def save_humanoids(folder):
    from engines import humanoids  # needs MuJoCo

    sim, ticks = humanoids.Humanoids(), []
    for _ in range(humanoids.TICKS):
        sim.step()
        ticks.append({name: pa.table({key: values.copy() for key, values in columns.items()})
                      for name, columns in sim.tables().items()})
    np.arange(len(ticks), dtype=np.uint64).tofile(folder / "tick.values")
    for name, mode in humanoids.MODES.items():
        parts = [tick[name] for tick in ticks]
        save_table(folder / name, mode, np.cumsum([0, *map(len, parts)]), pa.concat_tables(parts))
    (folder / "tables").write_text("\n".join(humanoids.MODES) + "\n")


def save_leapfrog(folder, count=20_000, ticks=100):
    """Particles in a well, recorded whole after each of three phases: a kick, a drift, a kick."""
    rng, dt, phases = np.random.default_rng(6), np.float32(0.01), []
    place, velocity = rng.normal(size=(2, 3, count)).astype(np.float32)
    for phase in range(3 * ticks):
        if phase % 3 == 1:
            place = place + velocity * dt
        else:
            velocity = velocity - place * (1 + (place**2).sum(0))**-1.5 * (dt / 2)
        phases.append(pa.table([*place, *velocity], ["x", "y", "z", "vx", "vy", "vz"]))
    np.arange(ticks, dtype=np.uint64).repeat(3).tofile(folder / "tick.values")
    save_table(folder / "particle", "update", count * np.arange(len(phases) + 1),
               pa.concat_tables(phases))
    (folder / "tables").write_text("particle\n")


def make(name, folder, csv, build):
    if name == "mujoco":
        save_humanoids(folder)
    elif name == "leapfrog":
        save_leapfrog(folder)
    elif name in ENGINES:
        subprocess.run([build / "tests/bench/engine", name, "--dump", folder], check=True)
    else:
        save_entities(folder, *(from_csv(name, csv, build) if name in FROM_CSV else
                                herd(*HERDS[name]) if name in HERDS else
                                small_ticks(*LONG[name]) if name in LONG else
                                sparse(*SPARSE[name])))


class Workload:
    def __init__(self, data, name, build):
        self.csv, self.folder = data / f"{name}.csv", data / name
        if not self.folder.exists():
            print(f"preparing {self.folder}, once", file=sys.stderr)
            aside = self.folder.with_suffix(".unfinished")
            shutil.rmtree(aside, ignore_errors=True)
            aside.mkdir(parents=True)
            make(name, aside, self.csv, build)
            aside.rename(self.folder)
            os.sync()
        self.ticks = np.fromfile(self.folder / "tick.values", np.int64)
        self.tables = [Table(self.folder / table, self.ticks)
                       for table in (self.folder / "tables").read_text().split()]
        self.values = sum(table.values_in(len(self.ticks)) for table in self.tables)

    @property
    def table(self):
        """The only one."""
        [table] = self.tables
        return table

    def seek_indexes(self, count):
        """The ticks that the driver's seek visits."""
        return [(i * 0x9E3779B9 % 2**32 * len(self.ticks)) >> 32 for i in range(1, count + 1)]


class Table:
    def __init__(self, folder, ticks):
        self.folder, self.name, self.ticks = folder, folder.name, ticks
        self.mode, *lines = (folder / "schema").read_text().splitlines()
        self.types = dict(line.split() for line in lines)
        self.columns = [name for name in self.types if name != "id"]
        self.starts = np.fromfile(folder / "tick.offsets", np.int64)
        shape = folder / "shape"
        self.shape = np.fromfile(shape, np.int64).tolist() if shape.exists() else []
        self.phases = int((ticks == ticks[0]).sum())  # 1 if it has none

    def values_in(self, ticks):
        return int(self.starts[ticks]) * len(self.columns)

    @cached_property
    def rows(self):
        """The peers' input. Ticks and ids are as narrow as the data allows, and where a row's place
        in its tick is its id, the peers are spared that column."""
        columns = {"tick": np.repeat(self.ticks.astype(np.uint32), np.diff(self.starts))}
        for name, kind in self.types.items():
            parts = ["offsets", "values"] if kind == "str" else ["values"]
            buffers = [pa.py_buffer((self.folder / f"{name}.{p}").read_bytes()) for p in parts]
            stored = pa.uint8() if kind == "bool" else TYPES[kind]
            column = pa.Array.from_buffers(stored, int(self.starts[-1]), [None, *buffers])
            narrow = (name, kind) == ("id", "u64") and column.to_numpy().max() < 2**32
            columns[name] = column.cast(pa.uint32() if narrow else TYPES[kind])
        return pa.table(columns)

    def rows_by_id(self):
        """The sort is stable, so each id's rows stay in tick order."""
        if "id" in self.types:
            return self.rows.sort_by("id")
        places = np.arange(self.starts[-1]) - np.repeat(self.starts[:-1], np.diff(self.starts))
        return self.rows.add_column(1, "id", [places.astype(np.uint32)]).sort_by("id")

    def world(self, index):
        """Every live row at the tick of that index."""
        end = self.starts[index + 1]
        if self.mode == "delta":
            ids = self.rows["id"][:end].to_numpy()
            latest = np.full(ids.max() + 1, -1)
            np.maximum.at(latest, ids, np.arange(end))
            rows = self.rows.take(latest[latest >= 0])
        else:
            written = index if self.phases == 1 else np.searchsorted(self.starts, end) - 1
            rows = self.rows[self.starts[written]:end]
        return rows.set_column(0, "tick", [np.full(len(rows), self.ticks[index], np.uint32)])

    def worlds(self, every):
        """Those at the end of the first tick and of every Nth after it, end to end."""
        if (every, self.phases) == (1, 1) and self.mode != "delta":
            return self.rows
        ends = range(self.phases - 1, len(self.ticks), self.phases * every)
        return pa.concat_tables(map(self.world, ends)).combine_chunks()
