"""The viewer, from the command or the keystroke to the painted page in headless Chromium."""

import random

from bench import HERE, figures, require, run
from result import LIMIT, Result
from trial import Trial

# The system's Python is the one that sees the distribution's Selenium.
TIMER = "/usr/bin/python3", "-B", HERE.parent / "e2e/time_viewer.py"


def scrub(bench, log, tick_count, jumps):
    """Opens the log and jumps to random ticks, never to the one that is shown."""
    rng, ticks = random.Random(1), [0]
    for _ in range(jumps):
        ticks.append((ticks[-1] + rng.randrange(1, tick_count)) % tick_count)
    seen = figures(*TIMER, bench.build / "cli/logctl", log, *ticks[1:])
    rows = bench.logctl("materialize", log, "--at", ticks[-1], "--keys", "x").count("\n") - 1
    require(seen["rows"] == rows, "the viewer's count of rows")
    return seen


def first_picture(workload, seen, within=None):
    return Result("view, first picture", workload, "ms", seen["first_seconds"] * 1e3, LIMIT, 1000,
                  within=within, note="from the start of the command")


def worst_tick(workload, seen, within=None):
    return Result("view, worst jump", workload, "ms", seen["worst_seconds"] * 1e3, LIMIT, 150,
                  within=within, note=f"median {seen['median_seconds'] * 1e3:.0f}; "
                  f"{seen['drawn_rows']:,.0f} of {seen['rows']:,.0f} rows drawn")


def long(bench):
    seen = scrub(bench, Trial(bench, "small-ticks").log, 1_000_000, jumps=15)
    yield first_picture("1M ticks", seen, within=1)
    yield worst_tick("1M ticks", seen)


def large(bench, creatures, ticks, jumps, within=None):
    log, workload = bench.scratch / "ecosim.log", f"ecosim, {creatures:,} rows"
    run(bench.build / "sim/ecosim", "--creatures", creatures, "--ticks", ticks, "--log", log)
    seen = scrub(bench, log, ticks, jumps)
    yield first_picture(workload, seen)
    yield worst_tick(workload, seen, within)
    yield Result("view, server's memory", workload, "MB", seen["most_bytes"] / 1e6,
                 f"after {jumps // 2} jumps", seen["half_bytes"] / 1e6, within=1.2,
                 note=f"the most in {jumps} jumps; {seen['first_bytes'] / 1e6:.0f} MB after one")
