"""How a difference between two logs spreads."""

from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._abi import decode, lib
from ._command import take_text
from ._compare import (REASONS, Bound, Doubts, Report, Rids, compare_options, detail, doubts, items,
                       lend_verdict, open_log, optional_text, progress_over)
from ._handle import Path, opened
from ._log import Log, Names
from ._progress import Show

_STEP = np.dtype([("tick", "u8"), ("rows", "u8"), ("cells", "u8"), ("max_error", "f8")])


class KeySpread(NamedTuple):
    """One key differs at `ticks` ticks, from `onset` to `last`."""

    system: str | None
    onset: int
    last: int
    ticks: int
    most_rows: int
    max_error: float | None


@dataclass(frozen=True)
class Spread(Report, Doubts):
    """`ticks` has a record for each tick that differs, and one of zeros where the runs converge.

    `not_finite` and `absent` name the keys that have a NaN or an infinity against another value,
    and a cell in one run only.
    """

    diverged: bool
    reason: str | None
    tick: int | None
    differing_ticks: int
    converged_at: int | None
    keys: dict[str, KeySpread] = detail()
    ticks: NDArray[Any] = detail()
    text: str = detail()
    not_finite: list[str] = detail(default_factory=list)
    absent: list[str] = detail(default_factory=list)


def _error(lent: _abi.Divergence | _abi.KeySpread) -> float | None:
    """Beside a NaN or an infinity, the largest finite error is not the largest."""
    return None if lent.unsized & _abi.NOT_FINITE else lent.max_error or None


def _step(spread: _abi.Spread) -> tuple[int, int, int, float]:
    if not spread.step:
        return spread.step_tick, 0, 0, 0.0
    step = spread.step[0]
    return spread.step_tick, step.row_count, step.count, _error(step) or np.nan


def _copy_spread(lent: _abi.Spread, ticks: NDArray[Any], text: str) -> Spread:
    reason, last = REASONS[lent.reason], lent.last_stretch
    lent_keys = items(lent.keys, lent.key_count)
    keys = {decode(key.key[0].name): KeySpread(optional_text(key.key[0].system), key.onset,
                                               key.last_tick, key.tick_count, key.most_cells,
                                               _error(key))
            for key in lent_keys}
    not_finite, absent = ([name for name, key in zip(keys, lent_keys) if key.unsized & flag]
                          for flag in (_abi.NOT_FINITE, _abi.ABSENT))
    return Spread(reason is not None, reason, lent.tick if reason else None, lent.tick_count,
                  last.converged_at if last.converged else None, keys, ticks, text, not_finite,
                  absent, **doubts(lent))


def diff(a: Log | Path, b: Log | Path, *, t0: int = 0, t1: int | None = None, keys: Names = None,
         ignore: Names = None, abs_tol: Bound = None, rel_tol: Bound = None, ulp_tol: Bound = None,
         overlap: bool = False, common_ticks: bool = False, offset: int = 0, cosmetic: bool = False,
         rids: Rids = None, progress: Show = None) -> Spread:
    """Compares two logs at every tick. The options are bisect's."""
    options = compare_options(t0, t1, keys, ignore, (abs_tol, rel_tol, ulp_tol), offset, rids,
                              overlap=overlap, common_ticks=common_ticks, cosmetic=cosmetic)
    steps, lent, first = [], POINTER(_abi.Spread)(), None
    with ExitStack() as stack:
        logs = [stack.enter_context(open_log(log)) for log in (a, b)]

        def compare() -> Any:
            return stack.enter_context(
                opened(lib.logctl_compare_open, lib.logctl_compare_close, *logs, byref(options)))

        meter = stack.enter_context(progress_over("diff", logs[0], t0, t1, progress))
        options.progress = meter.callback
        comparison = compare()
        while lib.logctl_compare_spread(comparison, byref(lent)) != _abi.END:
            steps.append(_step(lent[0]))
        if steps:
            # The first tick is compared once more, for its phases and its largest error.
            options.t0 = options.t1 = lent[0].tick
            options.has_t1, options.progress = True, None
            first = lend_verdict(compare(), False)
        rows = _abi.array(c_char_p, options.rid_texts if options.rid_count else ())
        text = take_text(lib.logctl_py_spread_text(*logs, lent, first, byref(options), rows))
        spread = _copy_spread(lent[0], np.array(steps, _STEP), text)
    return spread
