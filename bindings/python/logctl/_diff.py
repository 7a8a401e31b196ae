"""How a difference between two logs spreads."""

from contextlib import ExitStack
from ctypes import byref
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._abi import Error, lib
from ._compare import Bound, Rids, compare_options, open_runs, progress_over
from ._handle import Path, opened
from ._log import Log, Names
from ._progress import Show
from ._report import Members, Report, Result, read_report

_STEP = np.dtype([("tick", "u8"), ("rows", "u8"), ("cells", "u8"), ("max_error", "f8")])


class KeySpread(NamedTuple):
    """One key differs at `ticks` ticks, from `onset` to `last`."""

    system: str | None
    onset: int
    last: int
    ticks: int
    most_rows: int
    max_error: float | None


@dataclass(frozen=True, repr=False)
class Jump(Result):
    """At `tick` the error of `key` leaps from at most `before` to `after`, in `rows` rows.

    `after` is None if the difference has no finite size. `rids` are the first few rows by error,
    and `box` has a grid's lowest and highest coordinates among all. With `keys=key` and
    `abs_tol=tolerance`, bisect finds this tick.
    """

    tick: int
    key: str
    phase: str | None
    occurrence: int | None
    before: float
    after: float | None
    tolerance: float
    previous_tick: int | None
    rows: int
    rids: list[int | str]
    box: tuple[tuple[int, ...], tuple[int, ...]] | None


def _jump(told: Members | None) -> Jump | None:
    if told is None:
        return None
    box = told["box"]
    return Jump._of(told, box=box and (tuple(box["from"]), tuple(box["to"])))


@dataclass(frozen=True, repr=False)
class Spread(Report):
    """`ticks` has a record for each tick that differs, and one of zeros where the runs converge.

    `not_finite` and `absent` name the keys that have a NaN or an infinity against another value,
    and a cell in one run only.

    `growth` is "round-off", "leap" with a `jump`, or "threshold" or "unknown" with a
    `possible_jump`. `rel_error` and `rms_error` have an entry for each of `keys`.

    An error that is not finite or has no size is NaN in `ticks`, and None in `keys`. A tick of
    which only hashes are left has that NaN, and counts of 0.
    """

    differing_ticks: int = 0
    converged_at: int | None = None
    keys: dict[str, KeySpread] = field(default_factory=dict, repr=False)
    ticks: NDArray[Any] = field(default_factory=lambda: np.empty(0, _STEP), repr=False)
    not_finite: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    growth: str | None = field(default=None, repr=False)
    jump: Jump | None = field(default=None, repr=False)
    possible_jump: Jump | None = field(default=None, repr=False)
    rel_error: dict[str, float | None] = field(default_factory=dict, repr=False)
    rms_error: dict[str, float | None] = field(default_factory=dict, repr=False)

    def __eq__(self, other: object) -> bool:
        """An array has no one truth, and its NaNs would equal nothing, so it compares as bytes."""
        return isinstance(other, Spread) and self._compared() == other._compared()

    def _compared(self) -> dict[str, Any]:
        return {**vars(self), "ticks": self.ticks.tobytes(), "text": None}


def diff(a: Log | Path, b: Log | Path, *, t0: int = 0, t1: int | None = None, keys: Names = None,
         ignore: Names = None, abs_tol: Bound = None, rel_tol: Bound = None, ulp_tol: Bound = None,
         overlap: bool = False, common_ticks: bool = False, offset: int = 0, cosmetic: bool = False,
         rids: Rids = None, progress: Show = None) -> Spread:
    """Compares two logs, or files that `logctl append` reads, at every tick, as bisect does."""
    options = compare_options(t0, t1, keys, ignore, (abs_tol, rel_tol, ulp_tol), offset, rids,
                              overlap=overlap, common_ticks=common_ticks, cosmetic=cosmetic)
    with ExitStack() as stack:
        runs = open_runs(stack, a, b)
        if not (runs[0].log and runs[1].log):
            raise Error("diff needs cells; a list of hashes is only for bisect")
        meter = stack.enter_context(progress_over("diff", runs[0].log, t0, t1, progress))
        meter.attach(options)
        told = read_report(lib.logctl_report_spread, stack.enter_context(opened(
            lib.logctl_compare_open_runs, lib.logctl_compare_close, *map(byref, runs),
            byref(options))))
    steps = [(step["tick"], step["rows"] or 0, step["cells"] or 0, step["max_error"])
             for step in told["ticks"]]
    keyed = {key["key"]: key for key in told["keys"]}
    return Spread._of(
        told, ticks=np.array(steps, _STEP),
        keys={name: KeySpread(*map(key.get, KeySpread._fields)) for name, key in keyed.items()},
        jump=_jump(told["jump"]), possible_jump=_jump(told["possible_jump"]),
        rel_error={name: key["rel_error"] for name, key in keyed.items()},
        rms_error={name: key["rms_error"] for name, key in keyed.items()})
