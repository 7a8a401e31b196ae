"""The first tick at which a value meets a condition, beside DuckDB on Parquet with statistics."""

import numpy as np

import peers
from bench import require
from result import Result


def first_tick(path, where):
    return peers.DATABASE.execute(
        f"SELECT min(tick) FROM {peers.literal(path)} WHERE {where}").fetchone()[0]


def find(trial):
    """About the last float column. No row meets the first two conditions, so all ticks count. Least
    and greatest values rule out all of the rows for the first, none for the second, and nearly all
    for the third. Both are called in this process, and open their file each time."""
    table, log, logctl = trial.workload.table, trial.log, trial.package
    name = [name for name in table.columns if table.types[name] in ("f32", "f64")][-1]
    column = table.rows[name].to_numpy()
    values = np.unique(column)
    middle = values[len(values) // 2:]
    gaps = np.nextafter(middle[:-1], np.inf, dtype=values.dtype)
    cast = "FLOAT" if table.types[name] == "f32" else "DOUBLE"
    paths = {trial.path(f"{codec}.parquet"): codec for codec in ("zstd", "none")}
    for path, codec in paths.items():
        peers.write_parquet(table.rows, path, codec, "plain", statistics=True)

    for what, operator, bound, tick in (
            ("find past a bound", ">", values[-1], None),
            ("find a value", "==", gaps[gaps != middle[1:]][0], None),
            ("find the greatest", ">=", values[-1], table.rows["tick"][column.argmax()].as_py())):
        ours, found = trial.time(lambda: logctl.find(log, f"{name} {operator} {float(bound)!r}",
                                                     progress=False))
        where = f"{name} {operator} '{float(bound)!r}'::{cast}"
        costs, ticks = zip(*(trial.time(lambda: first_tick(path, where)) for path in paths))
        require({found and found.tick, *ticks} == {tick}, f"{what}, on {trial.name}")
        yield Result(what, trial.name, "ms", ours * 1e3, "DuckDB", min(costs) * 1e3, beats=1)
