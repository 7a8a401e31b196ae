#!/usr/bin/env python3
"""Measure logctl in running engines, and beside release 2, Parquet, Blosc2, HDF5 and DuckDB.

Times are medians with a warm page cache, and results are checked outside the timed region. A wrong
result stops the run; a missed target is only reported.

example: ./dev bench --only size,record --workloads box2d
"""

import argparse
import os
import sys
import tempfile
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import bench
import pages
import report
import rows
from trial import Trial
from workloads import STANDARD

GROUPS = "groups, and their rows:\n" + "\n".join(
    textwrap.fill(f"  {name:10}{' '.join(group)}", 80, subsequent_indent=" " * 12,
                  break_on_hyphens=False) for name, group in rows.GROUPS.items())


def list_of(choices):
    def parse(text):
        for name in text.split(","):
            if name not in choices:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(choices)}")
        return text.split(",")
    return parse


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, epilog=GROUPS,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("build", type=Path, help="the build directory")
    add("--only", type=list_of([*rows.GROUPS, *rows.ALL]), metavar="NAME,...",
        help="these groups and rows")
    add("--workloads", type=list_of(STANDARD), metavar="NAME,...",
        help=f"{', '.join(STANDARD)}; leaves out the rows that make their own data")
    add("--data", type=Path, metavar="DIR", help="where workloads are kept (BUILD/bench/data)")
    add("--repeats", type=int, metavar="N", help=f"of each timing (up to {bench.MOST_REPEATS}, "
        f"as many as start within {bench.PATIENCE_SECONDS} s; {bench.ROUNDS} or more in turns)")
    add("--json", type=Path, metavar="FILE", help="the results (BUILD/bench/results.json)")
    add("--report", type=Path, metavar="DIR",
        help="rewrite the figures there: in short in performance.md and performance.svg, and in "
             "full in benchmarks.md")
    options = parser.parse_args()
    if options.repeats is not None and options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if options.report and (options.only or options.workloads):
        parser.error("--report replaces all the figures, so it needs a run of every row")
    names = [row for name in options.only or rows.GROUPS for row in rows.GROUPS.get(name, [name])]
    options.only = [name for name in names if name in rows.PER_WORKLOAD or not options.workloads]
    options.data = options.data or options.build / "bench/data"
    options.json = options.json or options.build / "bench/results.json"
    return options


@contextmanager
def new_bench(options):
    """Scratch files go beside the build, because a sync costs nothing where /tmp is memory.

    It begins with a sync, so that its rows do not wait for the writes of the last.
    """
    with tempfile.TemporaryDirectory(dir=options.build) as scratch:
        os.sync()
        yield bench.Bench(options, Path(scratch), options.build)


def measure(options):
    """Each row's name, with its results."""
    for workload in options.workloads or STANDARD:
        chosen = {name: row for name, (row, workloads) in rows.PER_WORKLOAD.items()
                  if name in options.only and workload in workloads}
        if chosen:
            with new_bench(options) as place:
                trial = Trial(place, workload)
                for name, row in chosen.items():
                    yield name, row(trial)
    for name, row in rows.ALL.items():
        if name in options.only and name not in rows.PER_WORKLOAD:
            with new_bench(options) as place:
                yield name, row(place)


def main():
    options, start, results = parse_arguments(), time.perf_counter(), []

    def add(name, found):
        for result in found:
            result.row = name
            print(report.line(report.cells(result)), flush=True)
            results.append(result)

    print(report.line(report.HEADER), flush=True)
    for name, found in measure(options):
        add(name, found)
    add("goals", rows.over_workloads(results))
    if not results:
        sys.exit("none of those rows takes any of those workloads")

    options.json.parent.mkdir(parents=True, exist_ok=True)
    report.write_json(options.json, results)
    if options.report:
        pages.write(options.report, results)
    print(f"{report.tally(results)}, in {time.perf_counter() - start:.0f} s; results are in "
          f"{options.json}", file=sys.stderr)


if __name__ == "__main__":
    main()
