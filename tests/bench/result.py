"""A row of the table. Every figure is a cost: lower is better."""

import statistics
from dataclasses import dataclass

LIMIT = "a fixed limit"


@dataclass(frozen=True, order=True)
class Cost:
    """A wall time, and the CPU time over all threads meanwhile."""
    wall: float
    cpu: float

    @classmethod
    def of(cls, figures, prefix=""):
        return cls(figures[prefix + "seconds"], figures[prefix + "cpu_seconds"])

    @classmethod
    def median(cls, costs):
        return cls(statistics.median(cost.wall for cost in costs),
                   statistics.median(cost.cpu for cost in costs))

    def __add__(self, other):
        return Cost(self.wall + other.wall, self.cpu + other.cpu)

    def __sub__(self, other):
        return self + other * -1

    def __mul__(self, factor):
        return Cost(self.wall * factor, self.cpu * factor)

    def __truediv__(self, divisor):
        return self * (1 / divisor)


FREE = Cost(0, 0)


@dataclass
class Result:
    """Either figure may be given as a Cost. The target then applies to its wall time."""
    what: str
    workload: str
    unit: str
    ours: float
    peer: str
    theirs: float
    beats: float | None = None  # the target: theirs / ours is at least this,
    within: float | None = None  # or ours / theirs is at most this
    note: str = ""
    is_share: bool = False  # ours is a part of theirs
    each: dict | None = None  # every contender's time and size, by its name
    ratio_before: float | None = None  # release 2's ours / theirs, in the same run
    row: str = ""  # the name that --only takes
    our_cpu: float | None = None
    their_cpu: float | None = None

    def __post_init__(self):
        if isinstance(self.ours, Cost):
            self.ours, self.our_cpu = self.ours.wall, self.ours.cpu
        if isinstance(self.theirs, Cost):
            self.theirs, self.their_cpu = self.theirs.wall, self.theirs.cpu

    @property
    def met(self):
        if self.within:
            return bool(self.ours <= self.theirs * self.within)
        return bool(self.ours * self.beats <= self.theirs) if self.beats else None
