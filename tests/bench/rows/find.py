"""The first tick at which a value passes a bound, beside DuckDB over Parquet."""

import json

import numpy as np
import pyarrow.parquet as pq

import peers
from bench import require
from result import Result


def first_tick(path, where):
    return peers.DATABASE.execute(
        f"SELECT min(tick) FROM {peers.literal(path)} WHERE {where}").fetchone()[0]


def find(trial):
    """Both questions are about the last float column, and no row meets either, so all ticks count.

    No range of a row group rules out the first. The second is beyond every value, so it is also
    put to a file with statistics for each column, from which DuckDB answers without any rows.
    """
    table = trial.workload.table
    name = [name for name in table.columns if table.types[name] in ("f32", "f64")][-1]
    values = np.unique(table.rows[name].to_numpy())
    middle = values[len(values) // 2:]
    gaps = np.nextafter(middle[:-1], np.inf, dtype=values.dtype)
    absent = gaps[gaps != middle[1:]][0]
    cast = "FLOAT" if table.types[name] == "f32" else "DOUBLE"
    indexed = trial.path("indexed.parquet")
    pq.write_table(table.rows, indexed, compression="zstd", row_group_size=peers.ROW_GROUP)
    plain = [trial.parquet(table, split) for split in (False, True)]

    for what, operator, bound, peer, paths in (
            ("find a value", "==", absent, "DuckDB", [*plain, indexed]),
            ("find past a bound", ">", values[-1], "DuckDB", plain),
            ("find past a bound", ">", values[-1], "DuckDB, statistics", [indexed])):
        ours, text = trial.time(lambda: trial.logctl(
            "find", trial.log, f"{name} {operator} {float(bound)!r}", "--json", status=1))
        where = f"{name} {operator} '{float(bound)!r}'::{cast}"
        costs, ticks = zip(*(trial.time(lambda: first_tick(path, where)) for path in paths))
        require({json.loads(text)["tick"], *ticks} == {None}, f"{what}, on {trial.name}")
        yield Result(what, trial.name, "ms", ours * 1e3, peer, min(costs) * 1e3, beats=1)

    largest = repr(float(values[-1]))
    found = json.loads(trial.logctl("find", trial.log, f"{name} >= {largest}", "--json"))
    require(found["tick"] == first_tick(indexed, f"{name} >= '{largest}'::{cast}"),
            f"find of the largest value, on {trial.name}")
