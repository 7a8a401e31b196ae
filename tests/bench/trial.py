"""One workload on the bench: its files, and the means to check what is done to them."""

from functools import cached_property

import peers
from bench import Bench, figures, medians, require
from result import Cost
from workloads import Workload


class Trial(Bench):
    def __init__(self, bench, name):
        super().__init__(bench.options, bench.scratch, bench.build)
        self.name, self.workload = name, Workload(bench.options.data, name, bench.options.build)

    def path(self, suffix):
        return self.scratch / f"{self.name}.{suffix}"

    def drive_once(self, operation, path, *options):
        return figures(*self.program("driver"), operation, self.workload.folder, path, *options)

    def drive(self, operation, path, *options):
        """The median of each of the driver's figures, with a new process for every repeat."""
        return medians(self.repeat(lambda: self.drive_once(operation, path, *options)))

    def per_value(self, cost):
        """In nanoseconds."""
        return cost * 1e9 / self.workload.values

    def check_log(self, path, *options):
        self.drive_once("check", path, *options)

    def check_rows(self, found, expected, what):
        require(peers.digest(found) == peers.digest(expected), f"{what}, on {self.name}")

    @cached_property
    def recording(self):
        recording = self.drive("record", self.path("log"))
        self.check_log(self.path("log"))
        return recording

    @cached_property
    def log(self):
        """The recorded and checked log."""
        if not self.path("log").exists():
            self.drive_once("record", self.path("log"))
            self.check_log(self.path("log"))
        return self.path("log")

    @cached_property
    def replay(self):
        return self.drive("replay", self.log)

    @property
    def record_cost(self):
        return self.per_value(Cost.of(self.recording))

    @property
    def bytes_per_value(self):
        return self.log.stat().st_size / self.workload.values

    def parquet(self, table):
        """In tick order, so that DuckDB can skip row groups."""
        path = self.path(f"{table.name}.parquet")
        if not path.exists():
            peers.write_parquet(table.rows, path)
        return path
