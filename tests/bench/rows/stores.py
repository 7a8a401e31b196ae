"""Recording beside SQLite and HDF5. These are figures, with no target."""

import numpy as np

import peers
from result import Cost, Result

SQLITE_ROWS = 500_000  # its cost per row is steady, and all rows would take most of the run


def sqlite(trial):
    table, path = trial.workload.table, trial.path("sqlite")
    ticks = min(int(np.searchsorted(table.starts, SQLITE_ROWS)), len(table.ticks))
    cost = Cost.of(trial.drive("sqlite", path, "-t", ticks))
    trial.check_rows(peers.read_sqlite(path, table.rows.schema), table.rows[:table.starts[ticks]],
                     "SQLite")
    yield Result("record", trial.name, "ns/value", trial.record_cost, "SQLite",
                 cost * 1e9 / table.values_in(ticks))


def hdf5(trial):
    rows, path, peer = trial.workload.table.rows, trial.path("h5"), "HDF5, shuffle + lzf"
    arrays = peers.hdf5_arrays(rows)
    cost, _ = trial.time(lambda: peers.write_hdf5(arrays, path, "lzf"), path)
    trial.check_rows(peers.read_hdf5(path, rows.schema), rows, "h5py")
    yield Result("record", trial.name, "ns/value", trial.record_cost, peer, trial.per_value(cost))
    yield Result("size", trial.name, "B/value", trial.bytes_per_value, peer,
                 path.stat().st_size / trial.workload.values)
