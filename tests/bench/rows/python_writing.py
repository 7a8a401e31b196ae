"""What small ticks and strings cost when they are recorded from Python."""

from functools import partial

from bench import HERE, figures, medians, python_with_logctl, require
from result import Cost, Result


def measure(bench, *ways):
    """For each way of recording, its figures and its log's hashes."""
    python = python_with_logctl(bench.build)
    logs = {way: bench.scratch / f"{way}.log" for way in ways}
    samples = bench.take_turns(*(
        partial(figures, *python, HERE / "engines/small_ticks.py", way, logs[way]) for way in ways))
    return (dict(zip(ways, map(medians, samples))),
            {way: bench.verified_hashes(log) for way, log in logs.items()})


def microseconds(run):
    return Cost.of(run) * 1e6


def bind(bench):
    """One humanoid's qpos, qvel and xpos: as the vectors of one row, and as three tables."""
    runs, hashes = measure(bench, "row", "tables", "columns")
    require(hashes["tables"] == hashes["columns"], "bind")
    for way, label in ("row", "one row"), ("tables", "three tables"):
        for clock, name in ("wall time", "seconds"), ("CPU", "cpu_seconds"):
            yield Result(f"bind's {clock}", label, "us/tick", runs[way][name] * 1e6, "mj_step",
                         runs[way][f"step_{name}"] * 1e6, within=0.25)


def strings(bench):
    """A column of 5,000 states, of which about a tenth change at each tick."""
    runs, hashes = measure(bench, "integers", "list", "array")
    require(hashes["list"] == hashes["array"], "a column of strings")
    for way in "list", "array":
        yield Result(f"strings, {way}", "5,000 rows", "us/tick", microseconds(runs[way]),
                     "integers", microseconds(runs["integers"]), within=5)
