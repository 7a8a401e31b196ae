"""Reading into arrays, through the Python package in this process, as the peers are called."""

from functools import partial

import h5py
import numpy as np
import pyarrow as pa

import peers
from bench import require
from result import FREE, Result

SPARSE_EVERY = 200
CELL = 70, 40, 90


def fresh(trial, read):
    """Arrow's pool is emptied first, so that every reader pays for the pages of its result."""
    return trial.time(read, prepare=pa.default_memory_pool().release_unused)


def replay_table(trial, table, every, expected):
    """The quicker of the ways that suit the table: as an Arrow table, and as numpy arrays."""
    log, logctl = trial.log, trial.package

    def read(take):
        with logctl.open(log, progress=False) as opened:
            return take(opened.window(table=table.name, every=every))

    costs = []
    if not table.shape:
        cost, rows = fresh(trial, partial(read, pa.table))
        rows = rows.rename_columns({"rid": "id"}).select(expected.column_names)
        trial.check_rows(rows.cast(expected.schema), expected, "a window as an Arrow table")
        costs.append(cost)
    if table.mode == "update" and "id" not in table.types:
        cost, arrays = fresh(trial, partial(read, lambda window: [
            window.array(name) for name in table.columns]))
        require(all(np.array_equal(array.ravel(), expected[name].to_numpy())
                    for name, array in zip(table.columns, arrays)), f"array, on {trial.name}")
        costs.append(cost)
    return min(costs)


def replay(trial):
    """Every live row at the end of each tick or, where few rows change, of every 200th. pyarrow's
    files hold just those rows, in whichever encoding and compression it reads the quickest."""
    ours, theirs, with_zstd, values, path = FREE, FREE, FREE, 0, trial.path("read.parquet")
    for table in trial.workload.tables:
        every = SPARSE_EVERY if table.mode == "delta" else 1
        expected, costs = table.worlds(every), {}
        values += len(expected) * len(table.columns)
        ours += replay_table(trial, table, every, expected)
        for store in peers.PARQUETS:
            store.write(expected, path)
            cost, rows = fresh(trial, partial(peers.read_parquet, path))
            require(rows.equals(expected), f"pyarrow's read of {trial.name}")
            costs[store.name] = min(cost, costs.get(store.name, cost))
        theirs += min(costs.values())
        with_zstd += costs[peers.CODECS["zstd"]]
    yield Result("replay", trial.name, "ns/value", ours * 1e9 / values, "pyarrow",
                 theirs * 1e9 / values, beats=1,
                 note=f"{with_zstd.wall * 1e9 / values:.3g} from Parquet with zstd")


def series(trial):
    """One cell at every tick, from opening the file. The HDF5 file has h5py's choice of chunks."""
    table, path, log, logctl = trial.workload.table, trial.path("h5"), trial.log, trial.package
    [name] = table.columns
    field = table.rows[name].to_numpy().reshape(-1, *table.shape)
    with h5py.File(path, "w") as file:
        chunks = file.create_dataset(name, data=field, chunks=True, shuffle=True,
                                     compression="lzf").chunks

    def from_log():
        with logctl.open(log, progress=False) as opened:
            return opened.window(rids=[CELL]).array(name).ravel()

    def from_hdf5():
        with h5py.File(path) as file:
            return file[name][(slice(None), *CELL)]

    (ours, theirs), found = zip(*map(trial.time, (from_log, from_hdf5)))
    require(all(np.array_equal(each, field[(slice(None), *CELL)]) for each in found), "a series")
    row = partial(Result, "one cell's series", trial.name, "ms", ours * 1e3)
    yield row("chunked HDF5", theirs * 1e3, within=3, note=f"in chunks of {chunks}")
    yield row("verify", trial.time(lambda: trial.logctl("verify", log))[0] * 1e3, within=0.1)
