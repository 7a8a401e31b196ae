"""What small ticks and strings cost when they are recorded from Python."""

import subprocess
import sys
from functools import partial

from bench import HERE, figures, medians, python_with_logctl, require, run
from result import Cost, Result

RELEASE_1 = "5dc475f"


def measure(bench, ways):
    """For each name, the figures of a way under a Python, and its log's hashes."""
    logs = {name: bench.scratch / f"{name}.log" for name in ways}
    samples = bench.take_turns(*(
        partial(figures, *python, HERE / "engines/small_ticks.py", way, logs[name])
        for name, (python, way) in ways.items()))
    return (dict(zip(ways, map(medians, samples))),
            {name: bench.verified_hashes(log) for name, log in logs.items()})


def microseconds(run):
    return Cost.of(run) * 1e6


def bind(bench):
    """One humanoid's qpos, qvel and xpos: as the vectors of one row, and as three tables."""
    python = python_with_logctl(bench.build)
    runs, hashes = measure(bench, {way: (python, way) for way in ("row", "tables", "columns")})
    require(hashes["tables"] == hashes["columns"], "bind")
    for way, label in ("row", "one row"), ("tables", "three tables"):
        yield Result(f"bind, {label}", "humanoid", "us/tick", microseconds(runs[way]), "mj_step",
                     runs[way]["step_seconds"] * 1e6, within=0.25)


def set_columns(bench):
    """The same three tables by set_columns, against release 1, which is taken from git."""
    source, archive = bench.build / "bench/release1", bench.scratch / "release1.tar"
    if not source.exists():
        if subprocess.run(["git", "-C", HERE.parent.parent, "archive", "-o", archive.resolve(),
                           RELEASE_1]).returncode:
            print("set-columns is left out: it needs release 1 in git's history", file=sys.stderr)
            return
        source.mkdir(parents=True)
        run("tar", "-xf", archive, "-C", source)
    runs, hashes = measure(bench, {"ours": (python_with_logctl(bench.build), "columns"),
                                   "old": (python_with_logctl(source, source), "columns")})
    require(hashes["ours"] == hashes["old"], "set_columns")
    yield Result("set_columns loop", "humanoid", "us/tick", microseconds(runs["ours"]), "release 1",
                 microseconds(runs["old"]), beats=3)


def strings(bench):
    """A column of 5,000 states, of which about a tenth change at each tick."""
    python = python_with_logctl(bench.build)
    runs, hashes = measure(bench, {way: (python, way) for way in ("integers", "list", "array")})
    require(hashes["list"] == hashes["array"], "a column of strings")
    for way in "list", "array":
        yield Result(f"strings, {way}", "5,000 rows", "us/tick", microseconds(runs[way]),
                     "integers", microseconds(runs["integers"]), within=5)
