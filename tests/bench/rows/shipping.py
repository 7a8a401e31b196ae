"""A game at 60 Hz with ten phases, which keeps ten seconds in memory and its trail on disk."""

from functools import partial

from bench import require
from result import LIMIT, Result

HERTZ, HOUR = 60, 60 * 3600
PACED_TICKS = 16 * HERTZ
KEEPING = "--keep", 10 * HERTZ, "--phases", 10, "--hertz", HERTZ, "--ticks", PACED_TICKS


def paced(trial):
    """The disk's bytes are those before the close, over the ticks whose trail was stored by then.
    The third run stores its ring at 5 s, and the disk stalls from 4 s to 14."""
    logs = [trial.path(f"{name}.log") for name in ("disk", "memory", "stalled")]
    run = partial(trial.engine, trial.name, *KEEPING, "--log")
    disk, memory = run(logs[0]), run(logs[1], "--in-memory")
    stalled = run(logs[2], "--in-memory", "--flush-at", 5 * HERTZ, "--stall", 10)
    require(trial.verified_hashes(logs[1]) == trial.verified_hashes(logs[2]) and
            trial.verified_hashes(logs[1]).endswith(trial.verified_hashes(logs[0])[-1000:]) and
            stalled["stalled_seconds"] > 5, "keeping ticks in memory")
    row = partial(Result, workload=trial.name)
    per_hour = HOUR / (PACED_TICKS - HERTZ) / 1e6
    yield row("written, in memory", unit="MB/h", ours=memory["written_bytes"] * per_hour,
              peer=LIMIT, theirs=100, within=1,
              note=f"to disk, {disk['written_bytes'] * per_hour:,.0f}")
    yield row("CPU, in memory", unit="s", ours=memory["logging_cpu_seconds"], peer="to disk",
              theirs=disk["logging_cpu_seconds"], within=1)
    for what, figures in ("in memory", memory), ("stored and stalled", stalled):
        yield row(f"calls p99, {what}", unit="ms", ours=figures["p99_calls_seconds"] * 1e3,
                  peer="a frame", theirs=1e3 / HERTZ, within=0.01,
                  note=f"worst {figures['worst_calls_seconds'] * 1e3:.2f}; "
                       f"{figures['waits']:.0f} waits")


def hour(trial):
    """An hour's ticks flat out, from the workload over and over."""
    log, trail = trial.path("hour.log"), trial.path("trail.log")
    short, long = (trial.drive_once("record", log, "-m", ticks)["peak_bytes"] / 1e6
                   for ticks in (HOUR // 10, HOUR))
    trial.logctl("slice", log, "--trail", "-o", trail)
    require(trial.verified_hashes(trail).count("\n") >= HOUR, "an hour's trail")
    yield Result("memory, an hour", trial.name, "MB", long, LIMIT, 64, within=1)
    yield Result("memory, an hour", trial.name, "MB", long, "six minutes", short, within=1.1)
    yield Result("trail", trial.name, "MB/h", trail.stat().st_size / 1e6, LIMIT, 40, within=1,
                 note=f"the log, with its cells, {log.stat().st_size / 1e6:.0f}")
