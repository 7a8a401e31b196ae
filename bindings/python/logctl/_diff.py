"""How a difference between two logs spreads."""

from contextlib import ExitStack
from ctypes import byref
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._abi import lib
from ._compare import Bound, Rids, compare_options, open_log, progress_over
from ._handle import Path, opened
from ._log import Log, Names
from ._progress import Show
from ._report import Report, read_report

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
class Spread(Report):
    """`ticks` has a record for each tick that differs, and one of zeros where the runs converge.

    `not_finite` and `absent` name the keys that have a NaN or an infinity against another value,
    and a cell in one run only.
    """

    differing_ticks: int = 0
    converged_at: int | None = None
    keys: dict[str, KeySpread] = field(default_factory=dict, repr=False)
    ticks: NDArray[Any] = field(default_factory=lambda: np.empty(0, _STEP), repr=False)
    not_finite: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)

    def __eq__(self, other: object) -> bool:
        """An array has no one truth, and its NaNs would equal nothing, so it compares as bytes."""
        return isinstance(other, Spread) and self._compared() == other._compared()

    def _compared(self) -> dict[str, Any]:
        return {**vars(self), "ticks": self.ticks.tobytes(), "text": None}


def diff(a: Log | Path, b: Log | Path, *, t0: int = 0, t1: int | None = None, keys: Names = None,
         ignore: Names = None, abs_tol: Bound = None, rel_tol: Bound = None, ulp_tol: Bound = None,
         overlap: bool = False, common_ticks: bool = False, offset: int = 0, cosmetic: bool = False,
         rids: Rids = None, progress: Show = None) -> Spread:
    """Compares two logs at every tick. The options are bisect's."""
    options = compare_options(t0, t1, keys, ignore, (abs_tol, rel_tol, ulp_tol), offset, rids,
                              overlap=overlap, common_ticks=common_ticks, cosmetic=cosmetic)
    with ExitStack() as stack:
        logs = [stack.enter_context(open_log(log)) for log in (a, b)]
        meter = stack.enter_context(progress_over("diff", logs[0], t0, t1, progress))
        options.progress = meter.callback
        told = read_report(lib.logctl_report_spread, stack.enter_context(
            opened(lib.logctl_compare_open, lib.logctl_compare_close, *logs, byref(options))))
    steps = [(step["tick"], step["rows"] or 0, step["cells"] or 0, step["max_error"])
             for step in told["ticks"]]
    return Spread._of(told, ticks=np.array(steps, _STEP), keys={
        key["key"]: KeySpread(*map(key.get, KeySpread._fields)) for key in told["keys"]})
