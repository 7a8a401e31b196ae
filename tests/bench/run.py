#!/usr/bin/env python3
"""Measure logctl beside Parquet, DuckDB, HDF5 and SQLite, on the same data in one run.

Times are medians with a warm page cache, and results are checked outside the timed region. A wrong
result stops the run; a missed target is only reported.

example: ./dev bench --only size,record --workloads herd
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

import peers
import report
import rows
import trial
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
    add("--repeats", type=int, metavar="N", help=f"of each timing (up to {trial.MOST_REPEATS}, "
        f"as many as start within {trial.PATIENCE_SECONDS} s)")
    add("--json", type=Path, metavar="FILE", help="the results (BUILD/bench/results.json)")
    add("--report", type=Path, metavar="DIR",
        help="rewrite the figures in performance.md and performance.svg there")
    options = parser.parse_args()
    if options.repeats is not None and options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not (options.build / "tests/bench/driver").exists():
        parser.error(f"{options.build} has no tests/bench/driver: install libsqlite3-dev, "
                     "then reconfigure and build")
    options.only = options.only or (list(rows.PER_WORKLOAD) if options.workloads else ROWS)
    options.data = options.data or options.build / "bench/data"
    options.json = options.json or options.build / "bench/results.json"
    return options


def measure(options):
    """Scratch files go beside the build, because a sync costs nothing where /tmp is memory.

    Each group of rows begins with a sync, so that it does not wait for the writes of the last.
    """
    chosen = [row for name, row in rows.PER_WORKLOAD.items() if name in options.only]
    for name in (options.workloads or STANDARD) if chosen else ():
        with tempfile.TemporaryDirectory(dir=options.build) as scratch:
            options.scratch = Path(scratch)
            os.sync()
            current = trial.Trial(options, name)
            for row in chosen:
                yield from row(current)
    for name, row in rows.STANDALONE.items():
        if name in options.only:
            with tempfile.TemporaryDirectory(dir=options.build) as scratch:
                options.scratch = Path(scratch)
                os.sync()
                yield from row(options)


def main():
    options, start, results = parse_arguments(), time.perf_counter(), []
    print(report.line(report.HEADER), flush=True)
    for result in measure(options):
        print(report.line(result.cells()), flush=True)
        results.append(result)

    options.json.parent.mkdir(parents=True, exist_ok=True)
    machine = {"architecture": platform.machine(), "cores": len(os.sched_getaffinity(0))}
    report.write_json(options.json, results, machine | peers.VERSIONS)
    if options.report:
        kinds = [(result.what, result.peer) for result in results]
        grouped = sorted(results, key=lambda result: kinds.index((result.what, result.peer)))
        options.report.mkdir(parents=True, exist_ok=True)
        report.write_markdown(options.report / "performance.md", grouped)
        report.write_chart(options.report / "performance.svg", grouped)
    verdicts = [result.met for result in results if result.met is not None]
    print(f"{sum(verdicts)} of {len(verdicts)} targets met, in {time.perf_counter() - start:.0f} s;"
          f" results are in {options.json}", file=sys.stderr)


if __name__ == "__main__":
    main()
