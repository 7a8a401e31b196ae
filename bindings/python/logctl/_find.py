"""The ticks at which some row meets a condition."""

import os
from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p, sizeof
from dataclasses import dataclass
from typing import Literal, NamedTuple, overload

from . import _abi, _raw
from ._abi import Cell, c_string, lib, unsigned
from ._batch import copy_array
from ._convert import Array
from ._handle import Path, opened
from ._log import Log, Names, name_list
from ._progress import Progress, Show


class FoundCell(NamedTuple):
    key: str
    rid: Cell
    value: Cell | bytes


@dataclass(frozen=True, eq=False)
class Finding:
    """One tick, and by table the rids of all rows that meet the condition there.

    `cells` has those that were compared, or that are not finite, in the first few of the rows.
    """

    tick: int
    tables: dict[str, Array]
    cells: list[FoundCell]

    @property
    def rids(self) -> list[int | str]:
        """Those of each table in turn."""
        return [rid for rids in self.tables.values() for rid in rids.tolist()]


def _copy(lent: _raw.Finding, codebook: int) -> Finding:
    tables, cells = {}, []
    for found in lent.tables[:lent.table_count]:
        name, rows = lib.logctl_table_at(codebook, found.table)[0].name, found.rows
        tables[_abi.decode(name)] = copy_array(rows.rids or rows.names, rows.count,
                                               "str" if rows.names else "u64")
    for cell in lent.cells[:lent.cell_count]:
        key, value = lib.logctl_key_at(codebook, cell.key)[0], _abi.cell_of(cell.value)
        shown = _abi.encode(value) if key.is_binary and isinstance(value, str) else value
        cells.append(FoundCell(_abi.decode(key.name), _abi.cell_of(cell.rid), shown))
    return Finding(lent.tick, tables, cells)


@overload
def find(log: Log | Path, condition: str | None = None, *, all: Literal[False] = False,
         nan: bool = False, table: str | None = None, keys: Names = None, t0: int = 0,
         t1: int | None = None, limit: int = 20, progress: Show = None) -> Finding | None: ...


@overload
def find(log: Log | Path, condition: str | None = None, *, all: Literal[True],
         nan: bool = False, table: str | None = None, keys: Names = None, t0: int = 0,
         t1: int | None = None, limit: int = 20, progress: Show = None) -> list[Finding]: ...


def find(log: Log | Path, condition: str | None = None, *, all: bool = False,
         nan: bool = False, table: str | None = None, keys: Names = None, t0: int = 0,
         t1: int | None = None, limit: int = 20,
         progress: Show = None) -> Finding | None | list[Finding]:
    """The first tick at which some row meets the condition, or None; with `all`, a list of each.

    `nan=True` looks for a NaN or an infinity instead, in the keys that match the globs `keys`.
    """
    if limit == 0:
        raise _abi.Error("limit must be at least 1")
    span = unsigned(t0, "a tick"), (1 << 64) - 1 if t1 is None else unsigned(t1, "a tick")
    globs = _abi.array(c_char_p, map(c_string, name_list(keys)))
    findings: list[Finding] = []
    lent = POINTER(_raw.Finding)()
    with ExitStack() as stack:
        if isinstance(log, (str, os.PathLike)):
            log = stack.enter_context(Log(log))
        meter = stack.enter_context(Progress(
            "find", max(t0, log.first_tick or 0), min(span[1], log.last_tick or 0),
            log._show if progress is None else progress))
        handle = stack.enter_context(log._handle)
        options = _raw.FinderOptions(
            sizeof(_raw.FinderOptions), None if condition is None else c_string(condition),
            bool(nan), None if table is None else c_string(table), globs, len(globs),
            unsigned(limit, "limit"))
        meter.attach(options)
        finder = stack.enter_context(opened(lib.logctl_finder_open, lib.logctl_finder_close, handle,
                                            *span, byref(options)))
        while (all or not findings) and meter.call(lib.logctl_finder_next, finder,
                                                   byref(lent)) != _raw.END:
            findings.append(_copy(lent[0], lib.logctl_log_codebook(handle)))
    return findings if all else findings[0] if findings else None
