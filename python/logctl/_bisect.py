"""Finding where two runs first differ."""

from ctypes import POINTER, byref, c_char_p, sizeof
from dataclasses import dataclass, field
from typing import Any, Mapping

from . import _abi
from ._abi import Cell, Error, c_string, decode, lib, unsigned
from ._handle import Path, open_again, opened
from ._log import Change, Log, Names, copy_change, name_list

Bound = float | Mapping[str, float] | None

# In the order of logctl_reason and of logctl_inputs.
_REASONS = (None, "cells", "span")
_INPUTS_DIFFER = (None, False, True)


def _detail(**default: Any) -> Any:
    """A field that is no part of equality or repr, on which programs for release 1 rely."""
    return field(compare=False, repr=False, **default)


@dataclass(frozen=True)
class Difference:
    """One cell that differs. None is an absent cell; `ulp` is the steps between two floats."""

    key: str
    rid: Cell
    a: Cell
    b: Cell
    ulp: int | None
    system: str | None
    label: str | None = _detail(default=None)


@dataclass(frozen=True)
class RowHistory:
    """A row's last changes in run "a" or "b", from that run's tick `t0` on."""

    run: str
    table: str
    rid: Cell
    t0: int
    changes: list[Change]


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
    time: float | None = _detail(default=None)
    last_equal: int | None = _detail(default=None)
    rows: int = _detail(default=0)
    key_counts: dict[str, int] = _detail(default_factory=dict)
    system: str | None = _detail(default=None)
    inputs_differ: bool | None = _detail(default=None)
    input_tick: int | None = _detail(default=None)
    metadata: dict[str, tuple[str | None, str | None]] = _detail(default_factory=dict)
    history: RowHistory | None = _detail(default=None)
    rounded: dict[str, tuple[float | None, float | None]] = _detail(default_factory=dict)

    def __bool__(self) -> bool:
        return self.diverged


def _text(data: bytes | None) -> str | None:
    return None if data is None else decode(data)


def _items(pointers: Any, count: int) -> list[Any]:
    return [pointers[i][0] for i in range(count)]


def _copy_difference(lent: _abi.Difference) -> Difference:
    key = lent.key[0]
    return Difference(decode(key.name), lent.rid.get(), lent.a.get(), lent.b.get(),
                      lent.ulp if lent.has_ulp else None, _text(key.system), _text(lent.label))


def _copy_history(verdict: _abi.Verdict) -> RowHistory:
    past = verdict.past[0]
    codebook = lib.logctl_log_codebook(past.run[0].log)
    changes = [copy_change(change, decode(lib.logctl_key_at(codebook, change.key)[0].name))
               for change in _items(past.changes, past.count)]
    return RowHistory("a" if past.run[0].log == verdict.a[0].log else "b", decode(past.table),
                      past.cell[0].rid.get(), past.t0, changes)


def _copy_verdict(lent: _abi.Verdict, limit: int) -> Verdict:
    reason, inputs_differ = _REASONS[lent.reason], _INPUTS_DIFFER[lent.inputs]
    found = lent.divergence[0] if lent.divergence else _abi.Divergence()
    compared = lent.compared[0]
    return Verdict(
        reason is not None, reason, lent.tick if reason else None, found.count,
        list(map(_copy_difference, _items(found.differences, min(found.listed, limit)))),
        time=lent.tick * lent.dt if reason and lent.dt else None,
        last_equal=compared.last_equal if compared.equal_count else None,
        rows=found.row_count,
        key_counts={decode(key.key[0].name): key.count
                    for key in _items(found.keys, found.key_count)},
        system=_text(lent.system),
        inputs_differ=inputs_differ,
        input_tick=lent.input_tick if inputs_differ else None,
        metadata={decode(meta.name): (_text(meta.a), _text(meta.b))
                  for meta in _items(lent.meta, lent.meta_count)},
        history=_copy_history(lent) if lent.past else None,
        rounded={decode(key.name): (key.a or None, key.b or None)
                 for key in _items(compared.rounded, compared.rounded_count)})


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

    def ask(with_past: bool) -> Verdict:
        lent = POINTER(_abi.Verdict)()
        with _open(a) as log_a, _open(b) as log_b, opened(
                lib.logctl_compare_open, lib.logctl_compare_close, log_a, log_b,
                byref(options)) as comparison:
            lib.logctl_compare_verdict(comparison, with_past, byref(lent))
            return _copy_verdict(lent[0], limit)

    try:
        return ask(limit > 0)
    except Error as error:
        if error.status != _abi.DAMAGED:
            raise
    # The damage may lie only in the row's past, before the ticks that were compared.
    return ask(False)
