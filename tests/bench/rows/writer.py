"""What the writer costs by the shape and the size of what it is given."""

from functools import partial

from bench import medians, require
from result import LIMIT, Cost, Result
from rows import shapes
from trial import Trial

COST_TICKS = 200
ECS_COLUMNS = 5
ORDER_ROWS, ORDER_TICKS = 102_400, 500
MEMORY_ROWS, MEMORY_TICKS = 10_000_000, 80  # long enough for a keyframe
RAW_ROW_BYTES = 8 + 4 * ECS_COLUMNS  # one rid and five f32 values


def calls(trial):
    table, path = trial.workload.table, trial.path("calls.log")
    ticks = min(COST_TICKS, len(table.ticks))
    scale = 1e9 / table.values_in(ticks)
    for call, floor, limit in (("column-calls", "memcpy", 2), ("single-sets", "array-stores", 3)):
        ours, theirs = (trial.drive(name, path, "-t", ticks) for name in (call, floor))
        trial.check_log(path, "-t", ticks)
        waited = ours["wait_seconds"] / ours["seconds"]
        yield Result(call.replace("-", " "), trial.name, "ns/value", Cost.of(ours) * scale,
                     floor.replace("-", " "), Cost.of(theirs) * scale, within=limit,
                     note=f"{waited:.0%} of it waiting for the flusher" if waited else "")


def order(bench):
    """The same worlds in three layouts. The cost is all CPU time outside the engine's steps."""
    layouts = {"rid order": ("--chunks", 1, "--ordered"), "shuffled": ("--chunks", 1),
               "512 chunks": ("--chunks", 512)}
    logs = {name: bench.scratch / f"{name}.log" for name in layouts}
    common = ("ecs", "--steady", "--rows", ORDER_ROWS, "--ticks", ORDER_TICKS)
    ordered, *others = map(medians, bench.take_turns(
        *(partial(bench.engine, *common, *layouts[name], "--log", logs[name]) for name in layouts)))
    require(len(set(map(bench.verified_hashes, logs.values()))) == 1, "the layouts of ecs")
    scale = 1e9 / (ORDER_ROWS * ORDER_TICKS * ECS_COLUMNS)
    for name, run, limit in zip(list(layouts)[1:], others, (None, 1.3)):
        yield Result(f"CPU, {name}", "ecs, steady", "ns/value", run["logging_cpu_seconds"] * scale,
                     "rid order", ordered["logging_cpu_seconds"] * scale, within=limit,
                     note=f"whole run {run['seconds']:.2f} s against {ordered['seconds']:.2f}")


def million(bench):
    """A herd of a million, whose five f32 columns are written at every tick."""
    trial = Trial(bench, "million")
    cost, waited = Cost.of(trial.recording), trial.recording["wait_seconds"]
    yield Result("record", "million", "ms/tick", cost * 1e3 / len(trial.workload.ticks), LIMIT, 16,
                 within=1, note=f"{trial.workload.values / cost.wall / 1e6:.0f} million values/s, "
                                f"{waited / cost.wall:.0%} of it waiting for the flusher")


def memory(bench):
    """How far the process's peak resident size grows once the engine has built its own arrays.
    Those are the raw columns: a tick's rids and values, once."""
    log = bench.scratch / "memory.log"
    run = bench.engine("ecs", "--steady", "--ordered", "--chunks", 1, "--rows", MEMORY_ROWS,
                       "--ticks", MEMORY_TICKS, "--log", log)
    verify = shapes.logctl(bench, "verify", log)
    yield Result("writer's memory", "10M rows", "MB", run["peak_bytes"] / 1e6, "rids and values",
                 MEMORY_ROWS * RAW_ROW_BYTES / 1e6, within=5,
                 note=f"{MEMORY_TICKS} ticks in {run['seconds']:.1f} s, {run['cpu_seconds']:.1f} s "
                      f"of CPU; keyframes: {run['keyframes']:.0f}")
    yield Result("verify's memory", "10M rows", "MB", verify.megabytes, "rids and values",
                 MEMORY_ROWS * RAW_ROW_BYTES / 1e6)
