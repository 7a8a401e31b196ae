"""Size, recording and replay beside Parquet. It has a file for each table, each at its best."""

import json

import peers
from result import FREE, LIMIT, Cost, Result
from workloads import ENGINES

# In box2d, mujoco and ecs a position integrates a velocity. No key of field's grid does.
TIMES_SMALLER = {"box2d": 1.2, "mujoco": 1.2, "ecs": 1.2, "field": 1,
                 "herd": 3, "traffic": 1.5, "quiet": 1.3, "melt": 1.15}
BYTES_PER_VALUE = {"herd": 0.207, "melt": 3.3}


def smallest_bytes(trial, table):
    """Of two row orders and two encodings. It is kept with the data, since it never varies."""
    kept = table.folder / f"smallest-parquet-{peers.VERSIONS['pyarrow']}.json"
    if not kept.exists():
        path, sizes = trial.path("smallest.parquet"), {}
        for order, rows in (("by tick", table.rows), ("by id", table.rows_by_id())):
            for split in (False, True):
                peers.write_parquet(rows, path, split, row_group=None)
                trial.check_rows(peers.read_parquet(path), rows, "the smallest Parquet")
                sizes[f"{order}, {'split' if split else 'default'}"] = path.stat().st_size
        kept.write_text(json.dumps(sizes))
    return min(json.loads(kept.read_text()).values())


def size(trial):
    data, ours = trial.workload, trial.bytes_per_value
    theirs = sum(smallest_bytes(trial, table) for table in data.tables) / data.values
    yield Result("size", trial.name, "B/value", ours, "smallest Parquet", theirs,
                 beats=TIMES_SMALLER.get(trial.name))
    if trial.name in BYTES_PER_VALUE:
        yield Result("size", trial.name, "B/value", ours, LIMIT, BYTES_PER_VALUE[trial.name],
                     within=1)


def fastest(trial, measure):
    """The cost a value, with the quicker encoding for each table."""
    return trial.per_value(sum((min(measure(table, split) for split in (False, True))
                                for table in trial.workload.tables), FREE))


def record(trial):
    def write(table, split):
        rows, path = table.rows, trial.parquet_path(table, split)
        cost, _ = trial.time(lambda: peers.write_parquet(rows, path, split), path)
        trial.check_rows(peers.read_parquet(path), rows, "pyarrow's write")
        return cost

    yield Result("record", trial.name, "ns/value", trial.record_cost, "fastest Parquet",
                 fastest(trial, write), beats=3 if trial.name in (*ENGINES, "herd") else 2)


def replay(trial):
    def read(table, split):
        path = trial.parquet(table, split)
        cost, rows = trial.time(lambda: peers.read_parquet(path))
        trial.check_rows(rows, table.rows, "pyarrow's read")
        return cost

    yield Result("replay", trial.name, "ns/value", trial.per_value(Cost.of(trial.replay)),
                 "pyarrow", fastest(trial, read), beats=2 if trial.name == "herd" else 1)
