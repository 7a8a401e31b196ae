"""Engines that log as they run, against the same runs with logging off.

A live log is checked cell by cell against the engine's workload, which is the same run taken
without the library. So after changing an engine, remove its workload's folder.
"""

import json
from functools import partial

from bench import HERE, medians, python_with_logctl, require, run
from result import LIMIT, Cost, Result
from trial import Trial

HERTZ = 60
SHARE_OF_FRAME = 0.03
STEP = 0.001


def on_against_off(workload, on, off, whole_within=None, worst_within=None):
    yield Result("whole run", workload, "s", Cost.of(on), "logging off", Cost.of(off),
                 within=whole_within)
    ours, theirs = (side["worst_tick_seconds"] * 1e3 for side in (on, off))
    yield Result("worst tick", workload, "ms", ours, "logging off", theirs, within=worst_within)


def whole_run(trial):
    log, engine = trial.path("live.log"), partial(trial.engine, trial.name)
    off, on = map(medians, trial.take_turns(engine, partial(engine, "--log", log)))
    trial.check_log(log)
    yield from on_against_off(trial.name, on, off)


def paced(bench, busy):
    """A game's ten seconds. A wait is uncounted if the thread slept in a frame's calls, by the
    kernel's count, and the writer's `waits` did not rise."""
    trial, state = Trial(bench, "box2d"), "busy" if busy else "idle"
    log, options = trial.path("paced.log"), ["--hertz", HERTZ, *["--busy"] * busy]
    game = medians([bench.engine("box2d", "--log", log, *options)
                    for _ in range(bench.options.repeats or 1)])
    trial.check_log(log)
    median, p99, worst = (game[f"{which}_calls_seconds"] * 1e3
                          for which in ("median", "p99", "worst"))
    yield Result(f"60 Hz calls p99, {state}", "box2d", "ms", p99, "a frame", 1e3 / HERTZ,
                 within=SHARE_OF_FRAME,
                 note=f"median {median:.3f}, worst {worst:.2f}; logging's CPU a frame "
                      f"{game['logging_cpu_seconds'] / game['ticks'] * 1e3:.2f}")
    yield Result(f"uncounted waits, {state}", "box2d", "frames", game["uncounted_waits"], LIMIT, 0,
                 within=1, note=f"{game['waits']:.0f} waits counted; the calls were preempted in "
                                f"{game['preemptions']:.0f} of {game['ticks']:.0f} frames")


def rollback(bench):
    """A rewind of 1 to 8 ticks in each frame; and at 60 Hz, the time from a confirmation to its
    hash, with standstills in which the flusher falls asleep."""
    straight, rewound = bench.scratch / "straight.log", bench.scratch / "rewound.log"
    bench.engine("box2d", "--log", straight)
    game = bench.engine("box2d", "--log", rewound, "--netcode")
    require(bench.verified_hashes(rewound) == bench.verified_hashes(straight), "rollback")
    yield Result("size with rollback", "box2d", "MB", rewound.stat().st_size / 1e6,
                 "a straight run", straight.stat().st_size / 1e6, within=1.1)
    slow = bench.engine("box2d", "--log", rewound, "--netcode", "--hertz", HERTZ, "--ticks", 300)
    for pace, figures in (("flat out", game), (f"{HERTZ} Hz", slow)):
        median, p99, worst = (figures[f"{which}_rewind_seconds"] * 1e6
                              for which in ("median", "p99", "worst"))
        yield Result(f"rewind p99, {pace}", "box2d", "us", p99, LIMIT, 20, within=1,
                     note=f"median {median:.2f}, worst {worst:.2f}")
    yield Result(f"worst wait for a hash, {HERTZ} Hz", "box2d", "ms",
                 slow["worst_hash_seconds"] * 1e3, "a frame", 1e3 / HERTZ, within=2,
                 note=f"median {slow['median_hash_seconds'] * 1e3:.2f}")


def precision(bench):
    """Every float key rounded. Bisect checks that no value moved by more than half a step, and the
    little that an f32 adds to that."""
    trial = Trial(bench, "box2d")
    exact, rounded = trial.path("exact.log"), trial.path("rounded.log")
    hours = bench.engine("box2d", "--log", exact)["ticks"] / HERTZ / 3600
    bench.engine("box2d", "--log", rounded, "--round", STEP)
    trial.check_log(exact)
    run(bench.build / "cli/logctl", "bisect", exact, rounded, "--abs", 0.55 * STEP)
    ours, theirs = (log.stat().st_size / 1e9 / hours for log in (rounded, exact))
    yield Result(f"size to {STEP}, {HERTZ} Hz", "box2d", "GB/h", ours, "exact", theirs)


def mesa(bench):
    """Collecting four reporters from each agent of Mesa's wolf-sheep model, at each step."""
    log, digests = bench.scratch / "mesa.log", set()

    def collect(tool):
        log.unlink(missing_ok=True)
        figures = json.loads(
            run(*python_with_logctl(bench.build), HERE / "engines/wolf_sheep.py", tool, log))
        digests.add(figures.pop("digest"))
        return figures

    ours, theirs = map(medians, bench.take_turns(partial(collect, "logctl"),
                                                 partial(collect, "DataCollector")))
    require(len(digests) == 1, "the Mesa recorder")
    yield Result("collect", "wolf-sheep", "s", Cost.of(ours), "DataCollector", Cost.of(theirs),
                 note=f"{ours['rows']:,.0f} rows")
    yield Result("peak memory", "wolf-sheep", "MB", ours["peak"] / 1e6, "DataCollector",
                 theirs["peak"] / 1e6, note=f"{ours['before'] / 1e6:.0f} MB before the first step")
