"""What recording a workload costs: beside release 2, its peers, and the loops that it must run."""

import json
from functools import partial

import peers
from bench import figures, medians, require, timed
from result import FREE, LIMIT, Cost, Result
from trial import Trial

# In box2d, mujoco and ecs a position integrates a velocity. No key of field's grid does.
TIMES_SMALLER = {"box2d": 1.2, "mujoco": 1.2, "ecs": 1.2, "field": 1,
                 "herd": 3, "traffic": 1.5, "quiet": 1.3, "melt": 1.15}
RIGID_BYTES = 1.7


def cpu(trial):
    sides = trial, Trial(trial.release_2, trial.name)
    ours, theirs = (trial.per_value(Cost.of(medians(samples))) for samples in trial.take_turns(
        *(partial(side.drive_once, "record", side.log) for side in sides), rounds=5))
    yield Result("CPU to record", trial.name, "ns/value", ours.cpu, "release 2", theirs.cpu,
                 within=2 / 3, note=f"wall time {ours.wall:.3g} against {theirs.wall:.3g}")


def smallest_bytes(trial, table):
    """Of two row orders and two encodings. It is kept with the data, since it never varies."""
    kept = table.folder / f"smallest-parquet-{peers.VERSIONS['pyarrow']}.json"
    if not kept.exists():
        path, sizes = trial.path("smallest.parquet"), {}
        for order, rows in (("by tick", table.rows), ("by id", table.rows_by_id())):
            for encoding in "default", "split":
                peers.write_parquet(rows, path, encoding=encoding, row_group=None)
                require(peers.read_parquet(path).equals(rows), "the smallest Parquet")
                sizes[f"{order}, {encoding}"] = path.stat().st_size
        kept.write_text(json.dumps(sizes))
    return min(json.loads(kept.read_text()).values())


def size(trial):
    data, row = trial.workload, partial(Result, "size", trial.name, "B/value",
                                        trial.bytes_per_value)
    yield row("release 2", Trial(trial.release_2, trial.name).bytes_per_value, within=1.03)
    yield row("smallest Parquet",
              sum(smallest_bytes(trial, table) for table in data.tables) / data.values,
              beats=TIMES_SMALLER.get(trial.name))
    if trial.name == "rigid":
        yield row(LIMIT, RIGID_BYTES, within=1)


def record(trial):
    """A peer has a file for each table, in whichever of its encodings is the quickest for it."""
    data = trial.workload
    files = {trial.path(f"{table.name}.{number}"): (table, store)
             for table in data.tables for number, store in enumerate(peers.STORES)}

    def write(path):
        table, store = files[path]
        return timed(partial(store.write, table.rows, path), path)[0]

    ours, *theirs = map(Cost.median, trial.take_turns(
        lambda: Cost.of(trial.drive_once("record", trial.log)),
        *(partial(write, path) for path in files)))
    trial.check_log(trial.log)
    tries = {store.name: {table: [] for table in data.tables} for store in peers.STORES}
    for (path, (table, store)), cost in zip(files.items(), theirs):
        require(store.holds(path, table.rows), f"{store.name}, on {trial.name}")
        tries[store.name][table].append((cost, path.stat().st_size))
        path.unlink()

    costs, each = {}, {"logctl": (trial.per_value(ours).wall, trial.bytes_per_value)}
    for name, tables in tries.items():
        times, sizes = zip(*map(min, tables.values()))
        costs[name] = trial.per_value(sum(times, FREE))
        each[name] = costs[name].wall, sum(sizes) / data.values
    yield Result("record", trial.name, "ns/value", trial.per_value(ours), "fastest peer",
                 min(costs.values()), beats=2, each=each)


def limit(trial):
    recording, alone = map(medians, trial.take_turns(
        partial(trial.drive_once, "record", trial.log),
        partial(figures, *trial.program("limit"), trial.workload.folder, trial.log,
                trial.path("bytes"))))
    loops = {"the copy": alone["copy_seconds"], "the world hash": alone["hash_seconds"],
             "prediction": alone["predict_seconds"], "Huffman coding": alone["huffman_seconds"],
             "the durable write": alone["cpu_seconds"]}
    loops["all five"] = sum(loops.values())
    shares = [(what, seconds, "CPU", recording["cpu_seconds"]) for what, seconds in loops.items()]
    shares.append(("the durable write", alone["seconds"], "wall time", recording["seconds"]))
    for what, seconds, clock, whole in shares:
        yield Result(f"{what}, alone", trial.name, "ns/value", trial.per_value(seconds),
                     f"recording's {clock}", trial.per_value(whole), is_share=True)
