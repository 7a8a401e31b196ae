"""Recording a run. Each call converts all its values before it writes any."""

import os
import warnings
from ctypes import byref, c_int, c_uint32, c_uint64, c_void_p, sizeof
from typing import Any, Mapping

import numpy as np
from numpy.typing import ArrayLike

from . import _abi, _convert
from ._abi import Error, c_string, lib, unsigned
from ._codebook import Key, Table, read_tables
from ._handle import Handle, Path, c_path


class Writer:
    """Creates the log at `path`, or continues it. The options are logctl_writer_options.

    `precision` maps globs of float keys to the steps that their values are rounded to.
    """

    def __init__(self, path: Path, *, buffer_bytes: int = 0, flush_ms: int = 0,
                 keyframe_spacing: int = 0, segment_values: int = 0, keep_ticks: int = 0,
                 workers: int = 0, rollback_ticks: int = 0,
                 precision: Mapping[str, float] | None = None) -> None:
        steps = _abi.array(_abi.Precision, (_abi.Precision(c_string(keys), step)
                                            for keys, step in (precision or {}).items()))
        options = _abi.WriterOptions(
            sizeof(_abi.WriterOptions), unsigned(buffer_bytes, "buffer_bytes"),
            unsigned(flush_ms, "flush_ms", 32), unsigned(keyframe_spacing, "keyframe_spacing", 32),
            unsigned(segment_values, "segment_values"), unsigned(keep_ticks, "keep_ticks"),
            unsigned(workers, "workers", 32), unsigned(rollback_ticks, "rollback_ticks", 32))
        self.path = os.fspath(path)
        self._handle = Handle(f"the writer of {self.path}", lib.logctl_writer_open,
                              lib.logctl_writer_close, c_path(path), byref(options))
        try:
            with self._handle as writer:
                lib.logctl_set_precisions(writer, steps, len(steps))
                self._tables = read_tables(lib.logctl_writer_codebook(writer))
        except Error:
            self._handle.close()
            raise

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.close()
        else:
            self._handle.close()

    def close(self) -> None:
        """Stores all finished ticks, and warns if there were writes after the last."""
        if self._handle.close() == _abi.DISCARDED:
            warnings.warn(f"{self.path}: the writes after the last end_tick were dropped",
                          RuntimeWarning, stacklevel=2)

    @property
    def last_tick(self) -> int | None:
        """The last finished tick, which may be one that an earlier writer stored."""
        tick = c_uint64()
        with self._handle as writer:
            return tick.value if lib.logctl_writer_last_tick(writer, byref(tick)) else None

    def declare_table(self, name: str, string_rids: bool = False, events: bool = False) -> None:
        flags = (_abi.STRING_RIDS if string_rids else 0) | (_abi.EVENTS if events else 0)
        number = c_uint32()
        with self._handle as writer:
            lib.logctl_declare_table(writer, c_string(name), flags, byref(number))
            self._tables.setdefault(name, Table(name, number.value, string_rids, events))

    def declare_key(self, name: str, type: str, system: str | None = None, order: int = 0) -> None:
        """Fixes the type of "table.column". Bisect blames `system`, the lowest `order` first."""
        code, number = c_int(), c_uint32()
        lib.logctl_type_parse(c_string(type), byref(code))
        table, _, column = name.partition(".")
        with self._handle as writer:
            lib.logctl_declare_key(writer, c_string(name), code, byref(number))
            if table not in self._tables:
                self.declare_table(table)
            self._tables[table].columns[column] = Key(number.value, _abi.TYPES[code.value])
            if system is not None:
                lib.logctl_declare_system(writer, number, c_string(system),
                                          unsigned(order, "order", 32))

    def set_meta(self, name: str, value: object) -> None:
        """Stores str(value)."""
        with self._handle as writer:
            lib.logctl_set_meta(writer, c_string(name), c_string(str(value)))

    def set(self, table: str, rid: int | str, /, **values: object) -> None:
        """Sets cells of one row. None unsets."""
        with self._handle as writer:
            cells = self._cells(table, values)
            row = self._rid(writer, table, rid)
            self._write_row(writer, self._table(table, isinstance(rid, (str, bytes))), row, cells)

    def emit(self, table: str, /, **values: object) -> None:
        """Adds one record to an event table."""
        row = c_uint64()
        with self._handle as writer:
            cells = self._cells(table, values)
            target = self._table(table, events=True)
            if not target.events:
                raise Error(f"{table} is not an event table; use set, or emit to another table")
            lib.logctl_emit(writer, target.number, 1, byref(row))
            self._write_row(writer, target, row.value, cells)

    def set_columns(self, table: str, rids: ArrayLike | None, /, **arrays: Any) -> None:
        """Sets whole columns; what is masked or None is unset.

        `rids` None means the rows 0, 1, 2... or, in an event table, as many new records.
        """
        with self._handle as writer:
            rows, string_rids = (None, False) if rids is None else self._rids(writer, table, rids)
            count = None if rows is None else len(rows)
            columns = []
            for name, given in arrays.items():
                key = f"{table}.{name}"
                values, present = _convert.split(key, given)
                count = len(values) if count is None else count
                if len(values) != count:
                    raise Error(f"{key} has {len(values)} values for {count} rows")
                type_ = self._type(table, name) or _convert.column_type(key, values, present)
                if type_ is None:
                    continue
                values = _convert.column(key, type_, values, present)
                if type_ == "tag":
                    present = values if present is None else values & present
                mask = None if present is None else np.packbits(present, bitorder="little")
                columns.append((name, type_, values, mask))
            if not columns or (count == 0 and table not in self._tables):
                return  # Without a rid, it is not yet known what kind of table to declare.
            target = self._table(table, string_rids)
            keys = [self._key(target, name, type_) for name, type_, _, _ in columns]
            if count and target.events and rows is None:
                lib.logctl_emit(writer, target.number, count, byref(c_uint64()))
            for number, (_, _, values, mask) in zip(keys, columns if count else []):
                lib.logctl_set_column(writer, number, _address(rows), _address(values),
                                      _address(mask), count)

    def delete(self, table: str, rid: int | str) -> None:
        """Removes a row. It is no error if the row or the table does not exist."""
        with self._handle as writer:
            if table in self._tables:
                lib.logctl_delete(writer, self._tables[table].number, self._rid(writer, table, rid))

    def clear(self, table: str) -> None:
        """Removes all rows. If they are then set again, only the cells that changed are stored."""
        with self._handle as writer:
            if table in self._tables:
                lib.logctl_clear(writer, self._tables[table].number)

    def end_tick(self, t: int) -> None:
        """Makes the writes since the previous call tick `t`, which must be later than the last."""
        with self._handle as writer:
            lib.logctl_end_tick(writer, unsigned(t, "a tick"))

    def discard_tick(self) -> None:
        """Forgets the writes since the last end_tick."""
        with self._handle as writer:
            lib.logctl_discard_tick(writer)

    def flush(self) -> None:
        """Returns when all finished ticks are durable."""
        with self._handle as writer:
            lib.logctl_flush(writer)

    def rewind(self, t: int) -> None:
        """Permanently drops the ticks after `t`. Later writes apply to the world at `t`."""
        with self._handle as writer:
            lib.logctl_rewind(writer, unsigned(t, "a tick"))

    def confirm(self, t: int) -> None:
        """Confirms the ticks up to `t` sooner than `rollback_ticks` would."""
        with self._handle as writer:
            lib.logctl_confirm(writer, unsigned(t, "a tick"))

    def hash(self, t: int, wait: bool = True) -> int | None:
        """A recent confirmed tick's world hash; None if it is not ready and `wait` is false."""
        found = c_uint64()
        with self._handle as writer:
            status = lib.logctl_writer_hash(writer, unsigned(t, "a tick"), wait, byref(found))
        return None if status == _abi.AGAIN else found.value

    def _table(self, name: str, string_rids: bool = False, events: bool = False) -> Table:
        if name not in self._tables:
            self.declare_table(name, string_rids, events)
        return self._tables[name]

    def _type(self, table: str, column: str) -> str | None:
        key = self._tables[table].columns.get(column) if table in self._tables else None
        return key.type if key else None

    def _key(self, table: Table, column: str, type_: str) -> int:
        if column not in table.columns:
            self.declare_key(f"{table.name}.{column}", type_)
        return table.columns[column].number

    def _rid(self, writer: c_void_p, table: str, rid: Any) -> int:
        is_string = isinstance(rid, (str, bytes))
        self._check_rids(table, is_string)
        if not is_string:
            return unsigned(rid, "a rid")
        data, row = _abi.encode(rid), c_uint64()
        lib.logctl_string_rid(writer, data, len(data), byref(row))
        return row.value

    def _rids(self, writer: c_void_p, table: str, given: Any) -> tuple[_convert.Array, bool]:
        what = f"the rids of {table}"
        rids, present = _convert.split(what, given)
        if present is not None:
            raise Error(f"{what} may not be masked or None")
        if len(rids) == 0:
            return np.empty(0, np.uint64), False
        is_string = isinstance(rids[0], (str, bytes))
        self._check_rids(table, is_string)
        if rids.dtype.kind not in "iu":
            if any(isinstance(rid, (str, bytes)) != is_string for rid in rids):
                raise Error(f"{what} mix strings and numbers")
            rids = np.array([self._rid(writer, table, rid) for rid in rids], np.uint64)
        elif rids.dtype.kind == "i":
            unsigned(rids.min(), "a rid")
        return np.require(rids, np.uint64, ["C", "A"]), is_string

    def _check_rids(self, name: str, is_string: bool) -> None:
        table = self._tables.get(name)
        if table and table.events:
            raise Error(f"{name} is an event table; use emit, or set_columns with rids None")
        if table and table.string_rids != is_string:
            raise Error(f"the rids of {name} are {'strings' if table.string_rids else 'numbers'}")

    def _cells(self, table: str, values: dict[str, object]) -> list[tuple[str, str, bytes | None]]:
        cells: list[tuple[str, str, bytes | None]] = []
        for name, value in values.items():
            type_ = self._type(table, name)
            if value is not None and value is not np.ma.masked:
                key = f"{table}.{name}"
                type_ = type_ or _convert.cell_type(key, value)
                data = _convert.cell(key, type_, value)
                cells.append((name, type_, None if type_ == "tag" and not value else data))
            elif type_:
                cells.append((name, type_, None))
        return cells

    def _write_row(self, writer: c_void_p, table: Table, row: int,
                   cells: list[tuple[str, str, bytes | None]]) -> None:
        keys = [self._key(table, name, type_) for name, type_, _ in cells]
        for key, (_, type_, data) in zip(keys, cells):
            if data is None:
                lib.logctl_unset(writer, key, row)
            elif type_ == "str":
                lib.logctl_set_str(writer, key, row, data, len(data))
            else:
                lib.logctl_set(writer, key, row, data)


def _address(array: _convert.Array | None) -> int | None:
    return None if array is None else array.ctypes.data
