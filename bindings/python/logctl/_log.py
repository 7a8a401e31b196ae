"""Reading a log."""

import os
import weakref
from ctypes import POINTER, byref, c_uint32, c_void_p, pointer, sizeof
from dataclasses import replace
from functools import partial
from typing import Any, Iterable, NamedTuple

import numpy as np

from . import _abi, _convert, _raw
from ._abi import Cell, Error, lib, unsigned
from ._batch import Batch, copy_array, copy_batch, shape_as_grid
from ._changes import NetChange, net_change
from ._codebook import Key, Table, fields_of, read_builds, read_meta, read_tables
from ._columns import plain_rid
from ._handle import Handle, Path, c_path, close_once, opened
from ._preview import log_html
from ._progress import Progress, Show
from ._query import Query, hash_at
from ._window import Window

Names = str | Iterable[str] | None
Rid = int | str | tuple[int | str, ...]

_LAST_TICK = (1 << 64) - 1
_ALL_TABLES = (1 << 32) - 1
_CHANGE_KINDS = ("cell", "born", "deleted", "carried")

# A window keeps its log's file open. A program may keep windows of more logs than it may have files
# open, so past this many logs a window has only the path.
_MOST_HELD = 256
_held: "weakref.WeakSet[Handle]" = weakref.WeakSet()


def name_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else list(names)


class SortedHashes(tuple[_convert.Array, _convert.Array]):
    """The ticks and hashes of a run whose events are sorted, as those of several parts are."""


class Change(NamedTuple):
    """One cell's change. `kind` is "born", "cell", "deleted" or, in a pruned log, "carried".

    `phase` made the change, if phases were asked for and it has a name.
    """

    tick: int
    kind: str
    key: str
    before: Cell | bytes
    after: Cell | bytes
    phase: str | None = None

    def __repr__(self) -> str:
        shown = zip(self._fields, self[:-1] if self.phase is None else self)
        return f"Change({', '.join(f'{name}={value!r}' for name, value in shown)})"


def _copy_change(lent: _raw.Change, key: str, is_binary: bool) -> Change:
    before, after = (_abi.encode(cell) if is_binary and isinstance(cell, str) else cell
                     for cell in map(_abi.cell_of, (lent.before, lent.after)))
    return Change(lent.tick, _CHANGE_KINDS[lent.kind], key, before, after,
                  lent.phase and _abi.decode(lent.phase))


class Log:
    """A log as it was when opened or last refreshed.

    `first_tick` and `last_tick` are None if it has no ticks with cells. `first_hashed_tick` and
    `last_hashed_tick` count those of its trail too. `precision` has the step of each key that was
    rounded. If it is a folder, `parts` has the names of the logs in it.

    `builds` describes the programs that recorded it. `references` and `scales` list the keys that
    were declared so.
    """

    def __init__(self, path: Path, *, workers: int = 0, progress: Show = None) -> None:
        self._workers = unsigned(workers, "workers", 32)
        self._show = progress
        self.path = os.path.join(os.getcwd(), path)
        self._handle = Handle(self.path, lib.logctl_open, partial(close_once, lib.logctl_close),
                              c_path(path))
        with self._handle as log:
            lib.logctl_set_workers(log, self._workers)
        self._describe()

    def _describe(self) -> None:
        with self._handle as log:
            info = lib.logctl_info(log).contents
            codebook = lib.logctl_log_codebook(log)
            self._tables = read_tables(codebook)
            self.tick_count: int = info.tick_count
            self.first_tick: int | None = info.first_tick if info.tick_count else None
            self.last_tick: int | None = info.last_tick if info.tick_count else None
            self.parts = [os.fsdecode(info.parts[i]) for i in range(info.part_count)]
            self.has_trail: bool = info.has_trail
            has_hashes = info.tick_count > 0 or info.has_trail
            self.first_hashed_tick: int | None = info.first_hashed_tick if has_hashes else None
            self.last_hashed_tick: int | None = info.last_hashed_tick if has_hashes else None
            self.meta = read_meta(codebook)
            self.builds = (read_builds(codebook, info.first_hashed_tick, info.last_hashed_tick)
                           if has_hashes else {})
            self.tables = {name: {column: key.type for column, key in table.columns.items()}
                           for name, table in self._tables.items()}
            keys = {f"{name}.{column}": key for name, table in self._tables.items()
                    for column, key in table.columns.items()}
            self.scales = {name: key.scale for name, key in keys.items() if key.scale}
            self.references = {name: key.reference for name, key in keys.items() if key.reference}
            self.precision = {name: key.precision for name, key in keys.items() if key.precision}

    def _trail_text(self) -> str:
        span = f"; hashes from {self.first_hashed_tick} to {self.last_hashed_tick}"
        return span if self.has_trail else ""

    def __repr__(self) -> str:
        return (f"<logctl.Log {self.path}: {self.tick_count} ticks of {', '.join(self.tables)}"
                f"{self._trail_text()}>")

    def _repr_html_(self) -> str:
        span = f", from {self.first_tick} to {self.last_tick}" if self.tick_count else ""
        ticks = f"{self.tick_count:,} tick{'' if self.tick_count == 1 else 's'}{span}"
        return log_html(self.path, ticks + self._trail_text(), self._tables.values(), self.meta)

    def __len__(self) -> int:
        return self.tick_count

    def __bool__(self) -> bool:
        return True  # Even with no ticks.

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path, "workers": self._workers,
                "progress": None if callable(self._show) else self._show}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Log.__init__(self, **state)

    def __enter__(self) -> "Log":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Windows and arrays from the log stay usable."""
        # The file is closed with the last reference to its handle, which a window may have.
        self._handle = Handle(self.path, lambda _: 0, lambda _: None)

    def refresh(self) -> None:
        """Makes visible what a live writer has stored since the last refresh."""
        with self._handle as log:
            lib.logctl_refresh(log)
            self._describe()

    def keyframes(self) -> list[int]:
        """The ticks that can be read without replaying any before them."""
        sizes = POINTER(_raw.Sizes)()
        with self._handle as log:
            lib.logctl_measure(log, byref(sizes))
            return [sizes[0].keyframe_ticks[i] for i in range(sizes[0].keyframe_count)]

    def hashes(self) -> tuple[_convert.Array, _convert.Array]:
        """The recorded ticks, with those of the trail, and the world hash of each."""
        ticks, hashes = [np.empty(0, np.uint64)], [np.empty(0, np.uint64)]
        run = POINTER(_raw.Hashes)()
        with self._handle as log, opened(lib.logctl_hasher_open, lib.logctl_hasher_close, log,
                                         None) as hasher:
            while lib.logctl_hasher_next(hasher, byref(run)) != _raw.END:
                ticks.append(copy_array(run[0].ticks, run[0].count, "u64"))
                hashes.append(copy_array(run[0].hashes, run[0].count, "u64"))
        pair = np.concatenate(ticks), np.concatenate(hashes)
        return SortedHashes(pair) if self.meta.get("event_order") == "sorted" else pair

    def at(self, t: int, table: str | None = None, keys: Names = None, **filters: Any) -> Window:
        """The world at `t`, which must lie in the recorded span. The filters are window's."""
        return self.window(t, t, table, keys, start_at_t0=True, **filters)

    def state(self, t: int | None = None) -> dict[str, Batch]:
        """Every table's rows at `t`, or at the last tick. A grid's columns have its shape."""
        tick = unsigned(t, "a tick") if t is not None else self.last_tick or 0
        state = {}
        with self._handle as log:
            tables = list(self._tables.values())
            if not tables:
                return {}
            options = pointer(_raw.WindowOptions(sizeof(_raw.WindowOptions), start_at_from=True))
            parts = _abi.array(_raw.WindowPart, ((table.number, options) for table in tables))
            with opened(lib.logctl_window_open_parts, lib.logctl_window_close, log, parts,
                        len(parts), tick, tick) as window:
                lib.logctl_window_next(window, byref(POINTER(_raw.Batch)()))
                for i, table in enumerate(tables):
                    state[table.name] = copy_batch(lib.logctl_window_batch(window, i)[0], table)
                    if table.shape:
                        shape_as_grid(state[table.name], table)
        return state

    def window(self, t0: int | None = None, t1: int | None = None, table: str | None = None,
               keys: Names = None, *, rids: Iterable[Rid] | None = None, having: Names = None,
               without: Names = None, where: str | None = None, every: int = 1,
               start_at_t0: bool = False, batch_bytes: int = 1 << 20) -> Window:
        """A table's live rows at each recorded tick from `t0` to `t1`, both included.

        The table may be left out if only one has the keys, or only one is no event table. `rids`
        keeps those rows, `having` and `without` the rows that have all or none of some keys, and
        `where` those that meet a condition, such as "x > 20". `every` keeps every Nth recorded
        tick, and `start_at_t0` adds the world at `t0` even if that tick was not recorded.

        If pruning takes `t0` before the window is read, reading raises. But without `start_at_t0`,
        a `t0` that is left out, or was before the log's first tick, means the first that is left.
        """
        if every == 0:
            raise Error("every must be at least 1")
        handle = self._handle
        with handle as log:
            condition = None if where is None else _abi.c_string(where)
            if table is None and condition is not None:
                table = self._tested_table(log, condition, name_list(keys))
            source, columns = self._choose(table, keys)
            first, last = self.first_tick or 0, self.last_tick or 0
            is_asked = t0 is not None
            t0 = unsigned(t0, "a tick") if t0 is not None else first if start_at_t0 else 0
            t1 = unsigned(t1, "a tick") if t1 is not None else _LAST_TICK
            is_recorded = self.tick_count > 0 and t0 <= t1 and t0 <= last
            query = Query(
                self.path, replace(source, columns=columns), t0, t1,
                None if rids is None else _rids_of(source, rids),
                self._key_numbers(source, having), self._key_numbers(source, without),
                unsigned(every, "every"), bool(start_at_t0), unsigned(batch_bytes, "batch_bytes"),
                self._show, condition)
            # Have the library check the arguments now, in such a way that opening replays nothing.
            would_seek = start_at_t0 and is_recorded and t0 >= first
            with (replace(query, start_at_t0=False) if would_seek else query).open(log):
                pass
            # Ticks that a live writer has stored since are left out.
            t1 = max(t0, min(t1, last))
            if len(_held) < _MOST_HELD:
                _held.add(handle)
            return Window(replace(query, t1=t1, held=handle if handle in _held else None,
                                  needed=t0 if is_asked and is_recorded and t0 >= first else None,
                                  anchor=hash_at(log, t1) if is_recorded else None))

    def history(self, rid: Rid, table: str | None = None, keys: Names = None, *, t0: int = 0,
                t1: int | None = None, phases: bool = False,
                all_tables: bool = False) -> list[Change]:
        """Every Change to one row, by tick and then in the order of the keys.

        With `phases`, they are each phase's. With `all_tables`, the rid is followed through
        every table that has its kind of rid, except event tables.
        """
        if all_tables and table is not None:
            raise Error("give a table or all_tables=True, not both")
        span = unsigned(t0, "a tick"), _LAST_TICK if t1 is None else unsigned(t1, "a tick")
        changes = []
        lent = POINTER(_raw.Change)()
        meter = Progress("history", max(t0, self.first_tick or 0),
                         min(span[1], self.last_tick or 0), self._show)
        with self._handle as log, meter:
            if all_tables:
                row_id = plain_rid(rid, ())
                number, known = _ALL_TABLES, self._keys_in_all_tables(row_id, keys)
            else:
                source, columns = self._choose(table, keys)
                number, row_id = source.number, plain_rid(rid, source.shape)
                known = {f"{source.name}.{name}": key for name, key in columns.items()}
            if isinstance(row_id, bytes):
                text = _convert.strings([row_id])
                row = _abi.value_of("str", *text[0].tolist())
            else:
                row = _abi.value_of("u64", row_id)
            names = {key.number: (name, key.is_binary) for name, key in known.items()}
            options = _raw.HistoryOptions(sizeof(_raw.HistoryOptions), _abi.array(c_uint32, names),
                                          len(names), bool(phases))
            meter.attach(options)
            with opened(lib.logctl_history_open, lib.logctl_history_close, log, number, row, *span,
                        byref(options)) as history:
                while lib.logctl_history_next(history, byref(lent)) != _raw.END:
                    changes.append(_copy_change(lent[0], *names[lent[0].key]))
        return changes

    def changes(self, t0: int, t1: int, table: str | None = None, keys: Names = None) -> NetChange:
        """The net change from the world at `t0` to that at `t1`, in one table or in all."""
        with self._handle as log:
            if table is None and keys is None:
                chosen = list(self._tables.values())
            else:
                source, columns = self._choose(table, keys)
                chosen = [replace(source, columns=columns)]
            return net_change(log, unsigned(t0, "a tick"), unsigned(t1, "a tick"), chosen)

    def _tested_table(self, log: c_void_p, condition: bytes, keys: list[str]) -> str | None:
        """The one table that the condition is about; None if the keys must choose instead."""
        number, count = c_uint32(), c_uint32()
        try:
            lib.logctl_condition_table(lib.logctl_log_codebook(log), condition, byref(number),
                                       byref(count))
        except Error:
            if keys:
                return None
            raise
        table = list(self._tables.values())[number.value]
        fits = count.value == 1 and all(_matching(table, key) for key in keys)
        return table.name if fits else None

    def _choose(self, table: str | None, keys: Names) -> tuple[Table, dict[str, Key]]:
        names = name_list(keys)
        source = self._table(table, names)
        if keys is None:
            return source, dict(source.columns)
        return source, {column: key for name in names
                        for column, key in self._keys(source, name).items()}

    def _keys_in_all_tables(self, rid: int | bytes, keys: Names) -> dict[str, Key]:
        tables = [table for table in self._tables.values()
                  if table.string_rids == isinstance(rid, bytes) and not table.events]
        known: dict[str, Key] = {}
        names: list[str | None] = [None] if keys is None else [*name_list(keys)]
        for name in names:
            found = {f"{table.name}.{column}": key for table in tables for column, key in
                     (table.columns if name is None else _matching(table, name)).items()}
            if not found:
                raise Error(f"{self.path} has no key {'' if name is None else f'{name!r} '}in a "
                            "table with that kind of rid", _raw.E_MISSING)
            known |= found
        return known

    def _table(self, name: str | None, keys: list[str]) -> Table:
        """Unless named, the table is the one that has the keys, preferring state to events."""
        known = ", ".join(self._tables) or "none"
        if name is not None:
            if name not in self._tables:
                raise Error(f"{self.path} has no table {name!r}; it has {known}", _raw.E_MISSING)
            return self._tables[name]
        tables = list(self._tables.values())
        tables = [table for table in tables if all(_matching(table, key) for key in keys)] or tables
        tables = [table for table in tables if not table.events] or tables
        if len(tables) != 1:
            raise Error(f"say which table with table=; {self.path} has {known}", _raw.E_MISSING)
        return tables[0]

    def _keys(self, table: Table, name: str) -> dict[str, Key]:
        if not (found := _matching(table, name)):
            raise Error(f"{self.path} has no key {name!r} in {table.name}; it has "
                        f"{', '.join(fields_of(table.columns)) or 'none'}", _raw.E_MISSING)
        return found

    def _key_numbers(self, table: Table, names: Names) -> dict[str, int]:
        numbers: dict[str, int] = {}
        for name in name_list(names):
            owner = table if _matching(table, name) else self._tables.get(name.split(".")[0], table)
            numbers |= {f"{owner.name}.{column}": key.number
                        for column, key in self._keys(owner, name).items()}
        return numbers


def _matching(table: Table, name: str) -> dict[str, Key]:
    """The key of that name, or the components of that vector."""
    names = name, name.removeprefix(table.name + ".")
    for column in names:
        if column in table.columns:
            return {column: table.columns[column]}
    return {column: key for column, key in table.columns.items() if key.vector in names}


def _rids_of(table: Table, given: Iterable[Any]) -> list[int | bytes]:
    rids = [plain_rid(rid, table.shape) for rid in given]
    if any(isinstance(rid, bytes) != table.string_rids for rid in rids):
        raise Error(f"the rids of {table.name} are {'strings' if table.string_rids else 'numbers'}")
    return rids


def open(path: Path, *, workers: int = 0, progress: Show = None) -> Log:
    """Opens a log for reading. It may have a live writer. `workers` threads decode it.

    A read of over a second draws its progress in a terminal or notebook. `progress` may be False,
    True to draw it anywhere, or a function that is given each tick reached and may raise. Ctrl-C
    stops a read, unless another library is reading it as an Arrow stream.

    The log and its windows keep to the file that was opened, even if it is renamed or deleted.
    Reading a window whose last tick has been rewritten raises.
    """
    return Log(path, workers=workers, progress=progress)
