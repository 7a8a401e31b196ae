"""One workload on the bench: its files, and the means to time and check what is done to them."""

import statistics
import subprocess
import sys
import time
from functools import cached_property

import peers
from workloads import Workload

MOST_REPEATS = 5
PATIENCE_SECONDS = 2.5  # unless --repeats is given, no repeat starts after this much time


def run(*command, status=0):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{' '.join(done.args)}: exit {done.returncode}\n{done.stderr}")
    return done.stdout


class Trial:
    def __init__(self, options, name):
        self.options = options
        self.workload = Workload(options.data, name, options.build)

    def path(self, suffix):
        return self.options.scratch / f"{self.workload.name}.{suffix}"

    def repeat(self, measure):
        start, samples = time.perf_counter(), []
        while len(samples) < (self.options.repeats or MOST_REPEATS):
            samples.append(measure())
            if not self.options.repeats and time.perf_counter() - start > PATIENCE_SECONDS:
                break
        return samples

    def time(self, action, output=None):
        """The median seconds and the last result. `output` is removed before each repeat."""
        result = None

        def measure():
            nonlocal result
            result = None
            if output:
                output.unlink(missing_ok=True)
            start = time.perf_counter()
            result = action()
            return time.perf_counter() - start

        return statistics.median(self.repeat(measure)), result

    def drive_once(self, operation, path, *options):
        driver = self.options.build / "tests/bench/driver"
        lines = run(driver, operation, self.workload.folder, path, *options).splitlines()
        return {name: float(value) for name, value in map(str.split, lines)}

    def drive(self, operation, path, *options):
        """The median of each of the driver's figures, with a new process for every repeat."""
        samples = self.repeat(lambda: self.drive_once(operation, path, *options))
        return {name: statistics.median(s[name] for s in samples) for name in samples[0]}

    def logctl(self, *arguments, status=0):
        return run(self.options.build / "cli/logctl", *arguments, status=status)

    def require(self, condition, what):
        if not condition:
            sys.exit(f"{self.workload.name}: wrong result from {what}")

    def check_log(self, path, *options):
        self.drive_once("check", path, *options)

    def check_table(self, table, what, expected=None):
        wanted = self.digest if expected is None else peers.digest(expected)
        self.require(peers.digest(table) == wanted, what)

    @cached_property
    def digest(self):
        return peers.digest(self.workload.table)

    @cached_property
    def recording(self):
        figures = self.drive("record", self.path("log"))
        self.check_log(self.path("log"))
        return figures

    @property
    def log(self):
        """The recorded and checked log."""
        assert self.recording
        return self.path("log")

    @cached_property
    def replay(self):
        return self.drive("replay", self.log)

    @cached_property
    def parquet_seconds(self):
        """The time to write each Parquet file, by its path."""
        table, seconds = self.workload.table, {}
        for split in (False, True):
            path = self.path("split.parquet" if split else "default.parquet")
            seconds[path], _ = self.time(lambda: peers.write_parquet(table, path, split), path)
            self.check_table(peers.read_parquet(path), path.name)
        return seconds

    @cached_property
    def parquet(self):
        """The file that DuckDB reads: in tick order, so that it can skip row groups."""
        path = self.path("split.parquet")
        if not path.exists():
            peers.write_parquet(self.workload.table, path, split=True)
        return path
