"""Finding where two runs first differ."""

from ctypes import POINTER, byref, c_char_p, sizeof
from dataclasses import dataclass, field
from typing import Any, Mapping

from . import _abi
from ._abi import Cell, Error, c_string, decode, lib, unsigned
from ._handle import Path, open_again, opened
from ._log import Log, Names, name_list

Bound = float | Mapping[str, float] | None


@dataclass(frozen=True)
class Difference:
    """One cell that differs. None is an absent cell; `ulp` is the steps between two floats."""

    key: str
    rid: Cell
    a: Cell
    b: Cell
    ulp: int | None
    system: str | None


@dataclass(frozen=True)
class Verdict:
    """`reason` is "cells", "span" if one run has ticks beyond the other, or None if they agree.

    `count` cells differ at `tick`; `differences` has the first of them, the likeliest cause first.
    """

    diverged: bool
    reason: str | None = None
    tick: int | None = None
    count: int = 0
    differences: list[Difference] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.diverged


def _difference(lent: _abi.Difference) -> Difference:
    key = lent.key[0]
    return Difference(decode(key.name), lent.rid.get(), lent.a.get(), lent.b.get(),
                      lent.ulp if lent.has_ulp else None, key.system and decode(key.system))


def _tolerances(*bounds: Bound) -> Any:
    """`bounds` are in the order of logctl_tolerance_kind."""
    tolerances = []
    for kind, bound in enumerate(bounds):
        if isinstance(bound, Mapping):
            tolerances += [_abi.Tolerance(c_string(keys), kind, bound[keys]) for keys in bound]
        elif bound is not None:
            tolerances.append(_abi.Tolerance(None, kind, bound))
    return _abi.array(_abi.Tolerance, tolerances)


def _open(run: Log | Path) -> Any:
    return open_again(run._handle, run.path) if isinstance(run, Log) else open_again(None, run)


def bisect(a: Log | Path, b: Log | Path, *, t0: int = 0, t1: int | None = None, keys: Names = None,
           ignore: Names = None, abs_tol: Bound = None, rel_tol: Bound = None,
           ulp_tol: Bound = None, overlap: bool = False, common_ticks: bool = False,
           offset: int = 0, limit: int = 20) -> Verdict:
    """The first tick at which two logs, as they are stored now, differ.

    `keys` and `ignore` are globs. A tolerance is a number, or a mapping from globs to numbers.
    """
    if not -1 << 63 <= offset < 1 << 63:
        raise Error(f"the offset {offset} does not fit 64 bits")
    only = _abi.array(c_char_p, map(c_string, name_list(keys)))
    ignored = _abi.array(c_char_p, map(c_string, name_list(ignore)))
    tolerances = _tolerances(abs_tol, rel_tol, ulp_tol)
    options = _abi.CompareOptions(
        size=sizeof(_abi.CompareOptions), t0=unsigned(t0, "a tick"), t1=unsigned(t1 or 0, "a tick"),
        has_t1=t1 is not None, overlap=overlap, common_ticks=common_ticks, offset=offset,
        limit=unsigned(limit, "limit"), keys=only, key_count=len(only), ignore=ignored,
        ignore_count=len(ignored), tolerances=tolerances, tolerance_count=len(tolerances))
    lent = POINTER(_abi.Divergence)()
    with _open(a) as log_a, _open(b) as log_b, opened(
            lib.logctl_compare_open, lib.logctl_compare_close, log_a, log_b,
            byref(options)) as comparison:
        if lib.logctl_compare_next(comparison, byref(lent)) != _abi.END:
            found = lent[0]
            listed = [_difference(found.differences[i][0]) for i in range(min(found.listed, limit))]
            return Verdict(True, "cells", found.tick, found.count, listed)
        info = lib.logctl_compare_info(comparison)[0]
        return Verdict(True, "span", info.span_tick) if info.spans_differ else Verdict(False)
