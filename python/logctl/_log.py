"""Reading a log."""

import os
import weakref
from ctypes import POINTER, byref, c_uint32, c_uint64, sizeof
from typing import Any, Iterable, NamedTuple

import numpy as np

from . import _abi, _convert
from ._abi import Cell, Error, lib, unsigned
from ._codebook import Key, Table, read_meta, read_tables
from ._handle import Handle, Path, c_path, opened
from ._window import Query, Window, copy_array, hash_at

Names = str | Iterable[str] | None

_LAST_TICK = (1 << 64) - 1
_CHANGE_KINDS = ("cell", "born", "deleted", "carried")

# A window keeps its log's file open. A program may keep windows of more logs than it may have files
# open, so past this many logs a window has only the path.
_MOST_HELD = 256
_held: "weakref.WeakSet[Handle]" = weakref.WeakSet()


def name_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else list(names)


class Change(NamedTuple):
    """One cell's change. `kind` is "born", "cell", "deleted" or, in a pruned log, "carried"."""

    tick: int
    kind: str
    key: str
    before: Cell
    after: Cell


def copy_change(lent: _abi.Change, key: str) -> Change:
    return Change(lent.tick, _CHANGE_KINDS[lent.kind], key, lent.before.get(), lent.after.get())


class Log:
    """A log as it was when opened or last refreshed.

    `first_tick` and `last_tick` are None if it has no ticks. `precision` has the step of each key
    that was rounded.
    """

    def __init__(self, path: Path, *, workers: int = 0) -> None:
        count = unsigned(workers, "workers", 32)
        self.path = os.path.join(os.getcwd(), path)
        self._handle = Handle(self.path, lib.logctl_open, lib.logctl_close, c_path(path))
        with self._handle as log:
            lib.logctl_set_workers(log, count)
        self._describe()

    def _describe(self) -> None:
        with self._handle as log:
            info = lib.logctl_info(log).contents
            codebook = lib.logctl_log_codebook(log)
            self._tables = read_tables(codebook)
            self.tick_count: int = info.tick_count
            self.first_tick: int | None = info.first_tick if info.tick_count else None
            self.last_tick: int | None = info.last_tick if info.tick_count else None
            self.meta = read_meta(codebook)
            self.tables = {name: {column: key.type for column, key in table.columns.items()}
                           for name, table in self._tables.items()}
            self.precision = {f"{name}.{column}": key.precision
                              for name, table in self._tables.items()
                              for column, key in table.columns.items() if key.precision}

    def __repr__(self) -> str:
        return f"<logctl.Log {self.path}: {self.tick_count} ticks of {', '.join(self.tables)}>"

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
        sizes = POINTER(_abi.Sizes)()
        with self._handle as log:
            lib.logctl_measure(log, byref(sizes))
            return [sizes[0].keyframe_ticks[i] for i in range(sizes[0].keyframe_count)]

    def hashes(self) -> tuple[_convert.Array, _convert.Array]:
        """The recorded ticks, and the world hash of each."""
        ticks, hashes = [np.empty(0, np.uint64)], [np.empty(0, np.uint64)]
        run, tick = POINTER(_abi.Hashes)(), 0
        with self._handle as log:
            while tick <= _LAST_TICK and lib.logctl_read_hashes(log, tick, byref(run)) != _abi.END:
                ticks.append(copy_array(run[0].ticks, run[0].count, "u64"))
                hashes.append(copy_array(run[0].hashes, run[0].count, "u64"))
                tick = int(ticks[-1][-1]) + 1
        return np.concatenate(ticks), np.concatenate(hashes)

    def at(self, t: int, table: str | None = None, keys: Names = None, **filters: Any) -> Window:
        """The world at `t`, which must lie in the recorded span. The filters are window's."""
        return self.window(t, t, table, keys, start_at_t0=True, **filters)

    def window(self, t0: int | None = None, t1: int | None = None, table: str | None = None,
               keys: Names = None, *, rids: Iterable[int | str] | None = None, having: Names = None,
               without: Names = None, every: int = 1, start_at_t0: bool = False,
               batch_bytes: int = 1 << 20) -> Window:
        """A table's live rows at each recorded tick from `t0` to `t1`, both included."""
        if every == 0:
            raise Error("every must be at least 1")
        handle = self._handle
        with handle as log:
            source, columns = self._choose(table, keys)
            options = _abi.WindowOptions(
                size=sizeof(_abi.WindowOptions), start_at_from=bool(start_at_t0),
                every=unsigned(every, "every"), batch_bytes=unsigned(batch_bytes, "batch_bytes"))
            options.keys = _abi.array(c_uint32, (key.number for key in columns.values()))
            options.key_count = len(columns)
            options.having, options.having_count = self._key_numbers(source, having)
            options.without, options.without_count = self._key_numbers(source, without)
            if rids is not None:
                _select_rows(options, source, list(rids))

            first, last = self.first_tick or 0, self.last_tick or 0
            t0 = unsigned(t0, "a tick") if t0 is not None else first if start_at_t0 else 0
            t1 = unsigned(t1, "a tick") if t1 is not None else _LAST_TICK
            is_recorded = self.tick_count > 0 and t0 <= t1 and t0 <= last
            if not (start_at_t0 and is_recorded and t0 >= first):
                # Have the library check the arguments now. In these cases opening replays nothing.
                with Query(None, "", source.number, t0, t1, options, None).open(log):
                    pass
            # Ticks that a live writer has stored since are left out.
            t1 = max(t0, min(t1, last))
            if len(_held) < _MOST_HELD:
                _held.add(handle)
            query = Query(handle if handle in _held else None, self.path, source.number, t0, t1,
                          options, hash_at(log, t1) if is_recorded else None)
        return Window(query, source.name, "str" if source.string_rids else "u64",
                      {name: key.type for name, key in columns.items()})

    def history(self, rid: int | str, table: str | None = None, keys: Names = None, *,
                t0: int = 0, t1: int | None = None) -> list[Change]:
        """Every change to one row, by tick and then in the order of the keys."""
        if isinstance(rid, (str, bytes)):
            name = _convert.strings([_abi.encode(rid)])
            row = _abi.Value(_abi.TYPES.index("str"), True, _abi.Payload(*name[0].tolist()))
        else:
            row = _abi.Value(_abi.TYPES.index("u64"), True, _abi.Payload(unsigned(rid, "a rid")))
        span = unsigned(t0, "a tick"), _LAST_TICK if t1 is None else unsigned(t1, "a tick")
        changes, lent = [], POINTER(_abi.Change)()
        with self._handle as log:
            source, columns = self._choose(table, keys)
            names = {key.number: f"{source.name}.{name}" for name, key in columns.items()}
            options = _abi.HistoryOptions(sizeof(_abi.HistoryOptions), _abi.array(c_uint32, names),
                                          len(names))
            with opened(lib.logctl_history_open, lib.logctl_history_close, log, source.number, row,
                        *span, byref(options)) as history:
                while lib.logctl_history_next(history, byref(lent)) != _abi.END:
                    changes.append(copy_change(lent[0], names[lent[0].key]))
        return changes

    def _choose(self, table: str | None, keys: Names) -> tuple[Table, dict[str, Key]]:
        names = name_list(keys)
        source = self._table(table, names)
        return source, source.columns if keys is None else dict(self._key(source, n) for n in names)

    def _table(self, name: str | None, keys: list[str]) -> Table:
        """Unless named, the table is the one that has the keys, preferring state to events."""
        known = ", ".join(self._tables) or "none"
        if name is not None:
            if name not in self._tables:
                raise Error(f"{self.path} has no table {name!r}; it has {known}", _abi.MISSING)
            return self._tables[name]
        tables = list(self._tables.values())
        tables = [table for table in tables
                  if all(_column(table, key) in table.columns for key in keys)] or tables
        tables = [table for table in tables if not table.events] or tables
        if len(tables) != 1:
            raise Error(f"say which table with table=; {self.path} has {known}", _abi.MISSING)
        return tables[0]

    def _key(self, table: Table, name: str) -> tuple[str, Key]:
        column = _column(table, name)
        if column not in table.columns:
            raise Error(f"{self.path} has no key {name!r} in {table.name}; it has "
                        f"{', '.join(table.columns) or 'none'}", _abi.MISSING)
        return column, table.columns[column]

    def _key_numbers(self, table: Table, names: Names) -> tuple[Any, int]:
        numbers = []
        for name in name_list(names):
            owner = table if name in table.columns else self._tables.get(name.split(".")[0], table)
            numbers.append(self._key(owner, name)[1].number)
        return _abi.array(c_uint32, numbers), len(numbers)


def _column(table: Table, name: str) -> str:
    return name if name in table.columns else name.removeprefix(table.name + ".")


def _select_rows(options: _abi.WindowOptions, table: Table, rids: list[Any]) -> None:
    if any(isinstance(rid, (str, bytes)) != table.string_rids for rid in rids):
        raise Error(f"the rids of {table.name} are {'strings' if table.string_rids else 'numbers'}")
    options.rid_count = len(rids)
    if table.string_rids:
        names = _convert.strings(map(_abi.encode, rids))
        options.names = names.ctypes.data_as(POINTER(_abi.Str))
        options.names_owner = names  # Not a field: it keeps the array alive.
    else:
        options.rids = _abi.array(c_uint64, (unsigned(rid, "a rid") for rid in rids))


def open(path: Path, *, workers: int = 0) -> Log:
    """Opens a log for reading. It may have a live writer. `workers` threads decode it."""
    return Log(path, workers=workers)
