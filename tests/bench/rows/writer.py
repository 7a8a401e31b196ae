"""What the writer costs by the shape and the size of what it is given."""

from functools import partial

from bench import medians, require
from result import Cost, Result
from rows import shapes
from trial import Trial

COST_TICKS = 200
ECS_COLUMNS = 5
ORDER_ROWS, ORDER_TICKS = 102_400, 500
GAME_TICKS = 2400
MEMORY_TICKS = 70  # long enough for a keyframe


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


def every_table(bench):
    """The game's two ways of logging. The cost is all CPU time outside its systems."""
    trial, ways = Trial(bench, "game"), {"written": (), "every": ("--every-table",)}
    written, every = (medians(samples)["logging_cpu_seconds"] * 1e6 / GAME_TICKS
                      for samples in bench.take_turns(*(
                          partial(bench.engine, "game", "--ticks", GAME_TICKS, *flags,
                                  "--log", trial.path(way)) for way, flags in ways.items())))
    for way in ways:
        trial.check_log(trial.path(way))
    require(len({bench.verified_hashes(trial.path(way)) for way in ways}) == 1, "the game")
    yield Result("CPU, every table", "game", "us/tick", every, "those written", written, within=1.3)


def workers(bench):
    trial = Trial(bench, "wave")
    logs = {count: trial.path(f"{count}.log") for count in (1, 2)}
    one, two = (trial.per_value(Cost.of(medians(samples))) for samples in bench.take_turns(
        *(partial(trial.drive_once, "record", log, "-w", count) for count, log in logs.items())))
    for log in logs.values():
        trial.check_log(log)
    yield Result("record, two workers", "wave", "ns/value", two, "one worker", one, beats=1.7)


def memory(bench, cells, bits, keys, within):
    """How far the process's peak resident size grows once the engine has filled its own arrays."""
    log, megabytes = bench.scratch / "memory.log", cells * keys * bits / 8e6
    run = bench.engine("wave", "--rows", cells, "--keys", keys, *["--f64"] * (bits == 64),
                       "--ticks", MEMORY_TICKS, "--log", log)
    verify = shapes.logctl(bench, "verify", log)
    log.unlink()
    workload = f"{keys} smooth keys" if keys > 1 else f"128 MiB of f{bits}"
    yield Result("writer's memory", workload, "MB", run["peak_bytes"] / 1e6, "a tick's values",
                 megabytes, within=within, note=f"keyframes: {run['keyframes']:.0f}")
    yield Result("verify's memory", workload, "MB", verify.megabytes, "a tick's values", megabytes)
