#!/usr/bin/env python3
"""Measure logctl in running engines, and beside Parquet, DuckDB, HDF5 and SQLite on their data.

Times are medians with a warm page cache, and results are checked outside the timed region. A wrong
result stops the run; a missed target is only reported.

example: ./dev bench --only size,record --workloads box2d
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import bench
import peers
import report
import rows
from trial import Trial
from workloads import STANDARD

ROWS = [*rows.PER_WORKLOAD, *rows.STANDALONE]


def list_of(choices):
    def parse(text):
        for name in text.split(","):
            if name not in choices:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(choices)}")
        return text.split(",")
    return parse


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("build", type=Path, help="the build directory")
    add("--only", type=list_of(ROWS), metavar="ROW,...", help=", ".join(ROWS))
    add("--workloads", type=list_of(STANDARD), metavar="NAME,...",
        help=f"{', '.join(STANDARD)}; leaves out the rows that make their own data")
    add("--data", type=Path, metavar="DIR", help="where workloads are kept (BUILD/bench/data)")
    add("--repeats", type=int, metavar="N", help=f"of each timing (up to {bench.MOST_REPEATS}, "
        f"as many as start within {bench.PATIENCE_SECONDS} s; {bench.ROUNDS} of a whole run)")
    add("--baseline", type=Path, metavar="BUILD",
        help="an earlier build, whose ecosim with logging off is timed too")
    add("--json", type=Path, metavar="FILE", help="the results (BUILD/bench/results.json)")
    add("--report", type=Path, metavar="DIR",
        help="rewrite the figures there: in short in performance.md and performance.svg, and in "
             "full in benchmarks.md")
    options = parser.parse_args()
    if options.repeats is not None and options.repeats < 1:
        parser.error("--repeats must be at least 1")
    for program, package in (("driver", "libsqlite3-dev"), ("engine", "libbox2d-dev")):
        if not (options.build / "tests/bench" / program).exists():
            parser.error(f"{options.build} has no tests/bench/{program}: install {package}, "
                         "then reconfigure and build")
    options.only = options.only or (list(rows.PER_WORKLOAD) if options.workloads else ROWS)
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
        yield bench.Bench(options, Path(scratch))


def measure(options):
    for workload in options.workloads or STANDARD:
        chosen = [row for name, (row, workloads) in rows.PER_WORKLOAD.items()
                  if name in options.only and workload in workloads]
        if chosen:
            with new_bench(options) as place:
                trial = Trial(place, workload)
                for row in chosen:
                    yield from row(trial)
    for name, row in rows.STANDALONE.items():
        if name in options.only:
            with new_bench(options) as place:
                yield from row(place)


def main():
    options, start, results = parse_arguments(), time.perf_counter(), []
    print(report.line(report.HEADER), flush=True)
    for result in measure(options):
        print(report.line(report.cells(result)), flush=True)
        results.append(result)
    if not results:
        sys.exit("none of those rows takes any of those workloads")

    options.json.parent.mkdir(parents=True, exist_ok=True)
    machine = {"architecture": platform.machine(), "cores": len(os.sched_getaffinity(0))}
    report.write_json(options.json, results, machine | peers.VERSIONS)
    if options.report:
        report.write_pages(options.report, results)
    verdicts = [result.met for result in results if result.met is not None]
    print(f"{sum(verdicts)} of {len(verdicts)} targets met, in {time.perf_counter() - start:.0f} s;"
          f" results are in {options.json}", file=sys.stderr)


if __name__ == "__main__":
    main()
