"""Finding where two runs first differ."""

from contextlib import ExitStack
from ctypes import POINTER, byref, c_uint64
from dataclasses import dataclass, field, replace
from typing import Any

from . import _abi
from ._abi import Cell, Error, decode, lib, unsigned
from ._command import take_text
from ._compare import (REASONS, Bound, Doubts, Report, Rids, Run, compare_options, detail, doubts,
                       items, lend_verdict, open_run, optional_text, progress_over)
from ._handle import opened
from ._log import Change, Names, copy_change
from ._progress import Show

# In the order of logctl_inputs and of logctl_blame.
_INPUTS_DIFFER = (None, False, True)
_BLAMES = (None, "phase", "phases_differ", "no_phases", "one_sided", "unrecorded", "earlier",
           "scratch")

_LISTED = 20


@dataclass(frozen=True)
class Difference:
    """One cell that differs. None is an absent cell; `ulp` is the steps between two floats."""

    key: str
    rid: Cell
    a: Cell
    b: Cell
    ulp: int | None
    system: str | None
    label: str | None = detail(default=None)


@dataclass(frozen=True)
class RowHistory:
    """A row's last changes in run "a" or "b", from that run's tick `t0` on."""

    run: str
    table: str
    rid: Cell
    t0: int
    changes: list[Change]


@dataclass(frozen=True)
class Phase:
    """The phase in which the difference that lasts begins, and its cells as they stood then.

    `name` is None for the writes after the tick's last phase. The worlds were equal after
    `previous`. If cells that heal differed in between, `scratch_key` did so after `scratch_phase`.
    """

    name: str | None
    count: int
    differences: list[Difference]
    previous: str | None
    scratch_phase: str | None = detail(default=None)
    scratch_key: str | None = detail(default=None)


@dataclass(frozen=True)
class Verdict(Report, Doubts):
    """`reason` is "cells", "span" if one run has ticks beyond the other, or None if they agree.

    `count` cells differ at `tick`; `differences` has the first of them, the likeliest cause first.
    """

    diverged: bool
    reason: str | None = None
    tick: int | None = None
    count: int = 0
    differences: list[Difference] = field(default_factory=list)
    time: float | None = detail(default=None)
    last_equal: int | None = detail(default=None)
    rows: int = detail(default=0)
    key_counts: dict[str, int] = detail(default_factory=dict)
    system: str | None = detail(default=None)
    inputs_differ: bool | None = detail(default=None)
    input_tick: int | None = detail(default=None)
    metadata: dict[str, tuple[str | None, str | None]] = detail(default_factory=dict)
    history: RowHistory | None = detail(default=None)
    rounded: dict[str, tuple[float | None, float | None]] = detail(default_factory=dict)
    phase: Phase | None = detail(default=None)
    blame: str | None = detail(default=None)
    largest: Difference | None = detail(default=None)
    largest_error: float | None = detail(default=None)
    text: str = detail(default="")


def _copy_difference(lent: _abi.Difference) -> Difference:
    key = lent.key[0]
    return Difference(decode(key.name), lent.rid.get(), lent.a.get(), lent.b.get(),
                      lent.ulp if lent.has_ulp else None, optional_text(key.system),
                      optional_text(lent.label))


def _copy_listing(lent: _abi.Divergence, limit: int) -> list[Difference]:
    return list(map(_copy_difference, items(lent.differences, min(lent.listed, limit))))


def _copy_phase(lent: _abi.PhaseDivergence, limit: int) -> Phase:
    cells = lent.divergence[0]
    return Phase(optional_text(lent.name), cells.count, _copy_listing(cells, limit),
                 optional_text(lent.previous), optional_text(lent.scratch_phase),
                 decode(lent.scratch_key[0].name) if lent.scratch_key else None)


def _copy_history(verdict: _abi.Verdict) -> RowHistory:
    past = verdict.past[0]
    codebook = lib.logctl_log_codebook(past.run[0].log)
    changes = [copy_change(change, decode(lib.logctl_key_at(codebook, change.key)[0].name))
               for change in items(past.changes, past.count)]
    return RowHistory("a" if past.run[0].log == verdict.a[0].log else "b", decode(past.table),
                      past.cell[0].rid.get(), past.t0, changes)


def _copy_verdict(lent: _abi.Verdict, limit: int) -> Verdict:
    reason, inputs_differ = REASONS[lent.reason], _INPUTS_DIFFER[lent.inputs]
    found = lent.divergence[0] if lent.divergence else _abi.Divergence()
    compared = lent.compared[0]
    return Verdict(
        reason is not None, reason, lent.tick if reason else None, found.count,
        _copy_listing(found, limit),
        time=lent.tick * lent.dt if reason and lent.dt else None,
        last_equal=compared.last_equal if compared.equal_count else None,
        rows=found.row_count,
        key_counts={decode(key.key[0].name): key.count
                    for key in items(found.keys, found.key_count)},
        system=optional_text(lent.system),
        inputs_differ=inputs_differ,
        input_tick=lent.input_tick if inputs_differ else None,
        metadata={decode(meta.name): (optional_text(meta.a), optional_text(meta.b))
                  for meta in items(lent.meta, lent.meta_count)},
        history=_copy_history(lent) if lent.past else None,
        rounded={decode(key.name): (key.a or None, key.b or None)
                 for key in items(compared.rounded, compared.rounded_count)},
        phase=_copy_phase(lent.phase[0], limit) if lent.phase else None,
        blame=_BLAMES[lent.blame],
        largest=_copy_difference(lent.largest[0]) if lent.largest else None,
        largest_error=lent.largest_error or None,
        **doubts(lent))


def _judge(comparison: Any, options: _abi.CompareOptions, limit: int | None,
           with_past: bool) -> Verdict:
    lent, past = lend_verdict(comparison, with_past), POINTER(_abi.RowPast)()
    verdict = _copy_verdict(lent[0], options.limit)
    if with_past and lent[0].largest:
        lib.logctl_compare_past(comparison, lent[0].largest, byref(past))
    shown = None if limit is None else byref(c_uint64(limit))
    text = take_text(lib.logctl_py_verdict_text(lent, past, byref(options), shown))
    return replace(verdict, text=text)


def bisect(a: Run, b: Run, *, t0: int = 0, t1: int | None = None, keys: Names = None,
           ignore: Names = None, abs_tol: Bound = None, rel_tol: Bound = None,
           ulp_tol: Bound = None, overlap: bool = False, common_ticks: bool = False,
           offset: int = 0, limit: int | None = None, cosmetic: bool = False, rids: Rids = None,
           sort: str = "key", progress: Show = None) -> Verdict:
    """The first tick at which two runs, as they are stored now, differ.

    A run is a log, a stream's file or a list of hashes. `keys` and `ignore` are globs. A tolerance
    is a number, or a mapping from globs to numbers.
    """
    options = compare_options(
        t0, t1, keys, ignore, (abs_tol, rel_tol, ulp_tol), offset, rids, sort, overlap=overlap,
        common_ticks=common_ticks, cosmetic=cosmetic,
        limit=_LISTED if limit is None else unsigned(limit, "limit"))
    with ExitStack() as stack:
        runs = open_run(stack, a), open_run(stack, b)

        def ask(with_past: bool) -> Verdict:
            with progress_over("bisect", runs[0].log, t0, t1, progress) as meter:
                options.progress = meter.callback
                with opened(lib.logctl_compare_open_runs, lib.logctl_compare_close,
                            *map(byref, runs), byref(options)) as comparison:
                    return _judge(comparison, options, limit, with_past)

        try:
            verdict = ask(limit != 0)
        except Error as error:
            if error.status != _abi.DAMAGED:
                raise
            # The damage may lie only in the row's past, before the ticks that were compared.
            verdict = ask(False)
    return verdict
