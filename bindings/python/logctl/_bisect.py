"""Finding where two runs first differ."""

from contextlib import ExitStack
from ctypes import byref, c_void_p
from dataclasses import dataclass, field

from ._abi import Cell, lib, unsigned
from ._compare import Bound, Rids, Run, compare_options, open_runs, progress_over
from ._handle import opened
from ._log import Change, Names
from ._progress import Show
from ._report import Members, Report, Result, read_report


@dataclass(frozen=True, repr=False)
class Difference(Result):
    """One cell that differs. None is an absent cell; `ulp` is the steps between two floats."""

    key: str
    rid: Cell
    a: Cell
    b: Cell
    ulp: int | None
    system: str | None
    label: str | None = None
    position: dict[str, Cell] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, repr=False)
class RowHistory(Result):
    """A row's last changes in run "a" or "b", from that run's tick `t0` on."""

    run: str
    table: str
    rid: Cell
    t0: int
    changes: list[Change]


@dataclass(frozen=True, repr=False)
class Phase(Result):
    """The phase in which the difference that lasts begins, and its cells as they stood then.

    `name` is None for the writes after the tick's last phase. The worlds were equal after
    `previous`. If cells that heal differed in between, `scratch_key` did so after `scratch_phase`.
    `occurrence` says which of the tick's phases of that name it is, from 1.
    """

    name: str | None
    count: int
    differences: list[Difference]
    previous: str | None
    scratch_phase: str | None = None
    scratch_key: str | None = None
    occurrence: int = 1
    key_counts: dict[str, int] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, repr=False)
class RowOrder(Result):
    """A clue: where the runs first wrote the same rows of a table in different orders."""

    table: str
    tick: int
    phase: str | None


@dataclass(frozen=True, repr=False)
class Relabelled(Result):
    """A clue: the row with rid `a` in one run has the values of rid `b` in the other."""

    table: str
    a: Cell
    b: Cell


@dataclass(frozen=True, repr=False)
class Pattern(Result):
    """A clue: what the cells that differ look like, in run "a" or "b" if only one shows it."""

    kind: str
    key: str
    run: str | None = None
    ticks: int | None = None


@dataclass(frozen=True, repr=False)
class Verdict(Report):
    """`count` cells differ at `tick`; `differences` has the first, the likeliest cause first.

    The other fields are those of the command's JSON, and None, 0 or empty where they do not apply.
    `key_counts` has the number of cells that differ in each key. `metadata`, `build` and `rounded`
    map names to A's and B's values. `build_changes` and `parts` are by run.
    """

    count: int = 0
    differences: list[Difference] = field(default_factory=list)
    time: float | None = None
    last_equal: int | None = None
    rows: int = 0
    key_counts: dict[str, int] = field(default_factory=dict)
    system: str | None = None
    inputs_differ: bool | None = None
    input_tick: int | None = None
    metadata: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    history: RowHistory | None = None
    rounded: dict[str, tuple[float | None, float | None]] = field(default_factory=dict)
    phase: Phase | None = None
    blame: str | None = None
    largest: Difference | None = None
    largest_error: float | None = None
    order: RowOrder | None = None
    relabelled: list[Relabelled] = field(default_factory=list)
    relabelled_count: int = 0
    pattern: Pattern | None = None
    build: dict[str, tuple[str, str]] = field(default_factory=dict, kw_only=True)
    build_changes: dict[str, int] = field(default_factory=dict, kw_only=True)
    parts: dict[str, str] = field(default_factory=dict, kw_only=True)


def _key_counts(told: Members) -> dict[str, int]:
    """A trail names the keys that differ, and counts no cells."""
    return {key["key"]: key["count"] or 0 for key in told["keys"]}


def _difference(told: Members) -> Difference:
    return Difference._of(told, position={axis["name"]: axis["value"]
                                          for axis in told.get("position", ())})


def _listing(told: Members) -> list[Difference]:
    return [_difference(cell) for cell in told["differences"]]


def _history(told: Members) -> RowHistory:
    return RowHistory._of(told, t0=told["from"], changes=[
        Change(change["tick"], change["change"].replace("changed", "cell"), change["key"],
               change["before"], change["after"]) for change in told["changes"]])


def _verdict(told: Members) -> Verdict:
    """Only the fields whose shape is not the JSON's are named here."""
    inputs, phase = told["inputs"] or {}, told["phase"]
    return Verdict._of(
        told, differences=_listing(told), inputs_differ=inputs.get("differ"),
        input_tick=inputs.get("tick"),
        key_counts=_key_counts(told),
        metadata={entry["name"]: (entry["a"], entry["b"]) for entry in told["metadata"]},
        parts={run: told[run]["part"] for run in "ab" if told[run].get("part")},
        build={fact["name"]: (fact["a"], fact["b"]) for fact in told["build"]},
        build_changes={change["run"]: change["tick"] for change in told["build_changes"]},
        rounded={key["key"]: (key["a"], key["b"]) for key in told["rounded"]},
        history=told["history"] and _history(told["history"]),
        phase=phase and Phase._of(phase, differences=_listing(phase),
                                  key_counts=_key_counts(phase), count=phase["count"] or 0),
        order=told["order"] and RowOrder._of(told["order"]),
        relabelled=[Relabelled._of(row) for row in told["relabelled"]],
        pattern=told["pattern"] and Pattern._of(told["pattern"]),
        largest=told["largest"] and _difference(told["largest"]))


def bisect(a: Run, b: Run, *, t0: int = 0, t1: int | None = None, keys: Names = None,
           ignore: Names = None, abs_tol: Bound = None, rel_tol: Bound = None,
           ulp_tol: Bound = None, overlap: bool = False, common_ticks: bool = False,
           offset: int = 0, limit: int | None = None, cosmetic: bool = False, rids: Rids = None,
           sort: str = "key", progress: Show = None) -> Verdict:
    """The first tick at which two runs, as they are stored now, differ.

    A run is a log, a list of hashes, or a file that `logctl append` reads. `keys` and `ignore` are
    globs. A tolerance is a number, or a mapping from globs to numbers.

    A list of hashes is a file from `logctl hash`, a mapping from ticks to hashes, or the pair that
    Log.hashes gives. A file that is no log is recorded whole, with no options for reading.
    """
    options = compare_options(
        t0, t1, keys, ignore, (abs_tol, rel_tol, ulp_tol), offset, rids, sort, overlap=overlap,
        common_ticks=common_ticks, cosmetic=cosmetic,
        limit=0 if limit is None else max(unsigned(limit, "limit"), 1))
    lent = c_void_p()
    with ExitStack() as stack:
        runs = open_runs(stack, a, b)
        meter = stack.enter_context(progress_over("bisect", runs[0].log, t0, t1, progress))
        meter.attach(options)
        comparison = stack.enter_context(opened(
            lib.logctl_compare_open_runs, lib.logctl_compare_close, *map(byref, runs),
            byref(options)))
        lib.logctl_compare_verdict(comparison, limit != 0, byref(lent))
        told = read_report(lib.logctl_report_verdict, lent, limit)
    return _verdict(told)
