"""Recording a run. Each call converts all its values before it writes any."""

import os
import platform
import sys
from ctypes import byref, c_uint64, c_void_p, sizeof
from typing import Any, Mapping, NoReturn, Sequence

import numpy as np

from . import _abi, _columns, _convert, _native, _raw
from ._abi import Error, c_string, lib, unsigned
from ._binding import Binding
from ._block import write_block
from ._convert import Column, Target
from ._declarations import Declarations, Labels
from ._handle import Path
from ._writer_handle import WriterHandle

Rid = int | str | tuple[int | str, ...]
_Cells = list[tuple[str, Target, bytes | None]]
_MOST_PLANS = 4096


class Writer:
    """Creates the log at `path`, or continues it. The options are logctl_writer_options.

    A log that was there stays as it is until the first new tick, or until a close with no failure.
    `precision` maps globs of float keys to the steps that their values are rounded to.

    An undeclared key takes an array's dtype, or else bool, i64, f64 or str. A tag is set by True
    and unset by False. Among strings a NaN is absent. A rid may be a pair, which is stored as
    "0,4", so order matters: give one as a tuple, and many as an (N, 2) array, a list of tuples or a
    tuple of two columns. In a grid, a tuple is a place.
    """

    _facts: bytes | None = (f"python={sys.implementation.name} {platform.python_version()};"
                            f"numpy={np.__version__};").encode()

    def __init__(self, path: Path, *, buffer_bytes: int = 0, flush_ms: int = 0,
                 keyframe_spacing: int = 0, segment_values: int = 0, keep_ticks: int = 0,
                 workers: int = 0, rollback_ticks: int = 0, keep_hashes: bool = False,
                 overwrite: bool = False, all_or_nothing: bool = False, resume: bool = False,
                 in_memory: bool = False, keep_until: int | None = None,
                 precision: Mapping[str, float] | None = None) -> None:
        steps = _abi.array(_raw.Precision, (_raw.Precision(c_string(keys), step)
                                            for keys, step in (precision or {}).items()))
        options = _raw.WriterOptions(
            sizeof(_raw.WriterOptions), unsigned(buffer_bytes, "buffer_bytes"),
            unsigned(flush_ms, "flush_ms", 32), unsigned(keyframe_spacing, "keyframe_spacing", 32),
            unsigned(segment_values, "segment_values"), unsigned(keep_ticks, "keep_ticks"),
            unsigned(workers, "workers", 32), unsigned(rollback_ticks, "rollback_ticks", 32),
            bool(keep_hashes), overwrite=bool(overwrite), all_or_nothing=bool(all_or_nothing),
            resume=bool(resume), in_memory=bool(in_memory), has_keep_until=keep_until is not None,
            keep_until=unsigned(keep_until or 0, "keep_until"))
        self.path = os.fspath(path)
        # By the table, whether it is replaced, and the columns' names.
        self._plans: dict[tuple[object, ...], bytes] = {}
        self._bound_names: dict[object, Any] = {}
        self._handle = WriterHandle(self.path, options, self._facts)
        try:
            with self._handle as writer:
                lib.logctl_set_precisions(writer, steps, len(steps))
                self._declared = Declarations(writer)
        except BaseException:
            self._handle.abandon()
            raise

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"the writer of {self.path} cannot be pickled or copied, because a log has "
                        "one writer at a time; pass the path, and open a Writer where it is used")

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._handle.finish()
        else:
            self._handle.abandon()

    def close(self) -> None:
        """Stores all finished ticks, and warns of anything else that is not stored."""
        self._handle.finish()

    @property
    def last_tick(self) -> int | None:
        """The last finished tick, which may be one that an earlier writer stored."""
        tick = c_uint64()
        with self._handle as writer:
            return tick.value if lib.logctl_writer_last_tick(writer, byref(tick)) else None

    def declare_table(self, name: str, string_rids: bool = False, events: bool = False, *,
                      shape: Sequence[int] = ()) -> None:
        """Fixes a table's kind. With a `shape` it is a grid."""
        with self._handle:
            self._declared.declare_table(name, string_rids, events, shape)

    def declare_key(self, name: str, type: str, system: str | None = None, order: int = 0, *,
                    shape: int | Sequence[int] = (), labels: Labels | None = None,
                    cosmetic: bool = False, reference: bool | str = False,
                    scale: int | None = None) -> None:
        """Fixes the type of "table.column". Bisect blames `system`, the lowest `order` first.

        The type "bytes" is a str that is not text. With a `shape` the key is a vector, and with
        `labels` an enum. A `cosmetic` key is outside the world hash. Floats are rounded for an f32
        key only if this call has declared it. A `reference` holds rids, of the table that it names
        or, if True, of any. With a `scale`, an integer is fixed-point, and that number means 1.

        `labels` is an Enum, a list of names or a dict of them by value. A label may then be written
        in place of its value.
        """
        with self._handle:
            target = Target(None, "str" if type == "bytes" else type,
                            tuple(np.atleast_1d(shape).tolist()), type == "bytes", is_chosen=True)
            self._declared.declare_key(name, target, system, order, labels, cosmetic, reference,
                                       scale)

    def set_meta(self, name: str, value: object) -> None:
        """Stores str(value), with every digit of any array in it."""
        with self._handle as writer, np.printoptions(threshold=sys.maxsize, floatmode="unique"):
            lib.logctl_set_meta(writer, c_string(name), c_string(str(value)))
            self._handle.ending.has_changes = True

    def set(self, table: str, rid: Rid, /, **values: object) -> None:
        """Sets cells of one row. None unsets, and an array is a vector."""
        with self._handle as writer:
            plain = self._plain_rid(table, rid)
            cells = self._cells(table, values)
            if cells is None:
                return self._write(writer, table, [plain], _columns.one_row(values), False)
            row = self._rid(writer, table, plain)
            self._declared.table(table, isinstance(plain, (str, bytes)))
            self._write_row(writer, row, cells)

    def emit(self, table: str, /, **values: object) -> None:
        """Adds one record to an event table."""
        row = c_uint64()
        with self._handle as writer:
            if all(value is None for value in values.values()):
                raise _no_values(table)
            cells = self._cells(table, values)
            target = self._declared.table(table, events=True)
            if not target.events:
                raise Error(f"{table} is not an event table; use set, or emit to another table")
            if cells is None:
                return self._write(writer, table, None, _columns.one_row(values), False)
            lib.logctl_emit(writer, target.number, 1, byref(row))
            self._write_row(writer, row.value, cells)

    def set_columns(self, table: str, rids: Any, /, **arrays: Any) -> None:
        """Sets whole columns; what is masked, null or None is unset. An (N, 3) array is a vector.

        `rids` None means the rows 0, 1, 2... or, in an event table, as many new records.

        Of a repeated rid the last wins. A column or the rids may have Arrow's C interface. A 16-bit
        float is then widened, a dictionary gives its values, and a list of fixed size or a tensor
        is a vector. Times and durations are i64 nanoseconds, and a date counts its own unit.
        Decimals, structs, maps, periods and other lists must be cast first. Arrow has no tags, so
        declare those. A pandas column with a numpy dtype is numpy's, and its NaNs are values.
        """
        with self._handle as writer:
            self._write(writer, table, rids, arrays, False)

    def replace(self, table: str, rids: Any, /, **arrays: Any) -> None:
        """Like set_columns, but these become the table's only rows. No rid may come twice."""
        with self._handle as writer:
            self._write(writer, table, rids, arrays, True)

    def set_grid(self, table: str, /, **fields: Any) -> None:
        """Sets whole fields of a grid, whose shape is at first that of the field of least rank.

        A field with further dimensions is a vector at each place.
        """
        with self._handle as writer:
            self._write_grid(writer, table, fields)

    def set_block(self, table: str, start: Sequence[int], /, **fields: Any) -> None:
        """Sets a box of a declared grid, from the index `start` on. A view, such as an array
        without its halo, is read where it lies."""
        with self._handle as writer:
            write_block(writer, self._declared, table, start, fields)

    def bind(self, table: str, rids: Any = None, /, **arrays: Any) -> Binding:
        """Takes arrays that are updated in place, for the result's `tick` to record.

        That raises once the program has left such an array for another. A function, as in
        x=lambda: sim.x, is called at every tick, and so may give a new array each time.

        `rids` is as for set_columns, or else one rid, whose row has each array as a vector.
        """
        return Binding(self).bind(table, rids, **arrays)

    def delete(self, table: str, rid: Rid) -> None:
        """Removes a row. It is no error if the row or the table does not exist."""
        with self._handle as writer:
            if found := self._declared.tables.get(table):
                row = self._rid(writer, table, self._plain_rid(table, rid))
                lib.logctl_delete(writer, found.number, row)

    def clear(self, table: str) -> None:
        """Removes all rows. If they are then set again, only the cells that changed are stored."""
        with self._handle as writer:
            if found := self._declared.tables.get(table):
                lib.logctl_clear(writer, found.number)

    def end_phase(self, system: str) -> None:
        """Says that the writes since the previous phase, or the tick's start, were `system`'s."""
        with self._handle as writer:
            lib.logctl_end_phase(writer, c_string(system))

    def end_tick(self, t: int) -> None:
        """Makes the writes since the previous call tick `t`, which must be later than the last.

        With `resume`, a tick that the log has is checked against it instead, and skipped.
        """
        with self._handle as writer:
            lib.logctl_end_tick(writer, unsigned(t, "a tick"))

    def discard_tick(self) -> None:
        """Forgets the writes since the last end_tick."""
        with self._handle as writer:
            lib.logctl_discard_tick(writer)

    def flush(self) -> None:
        """Returns when all finished ticks are durable."""
        self._handle.flush()

    def try_flush(self) -> bool:
        """A flush that never waits. Call it at each tick until it returns True."""
        with self._handle as writer:
            return bool(lib.logctl_try_flush(writer) != _raw.AGAIN)

    def rewind(self, t: int) -> None:
        """Permanently drops the ticks after `t`. Later writes apply to the world at `t`."""
        with self._handle as writer:
            lib.logctl_rewind(writer, unsigned(t, "a tick"))
            self._handle.ending.has_changes = True

    def confirm(self, t: int) -> None:
        """Confirms the ticks up to `t` sooner than `rollback_ticks` would."""
        with self._handle as writer:
            lib.logctl_confirm(writer, unsigned(t, "a tick"))

    def hash(self, t: int, wait: bool = True) -> int | None:
        """A recent confirmed tick's world hash; None if it is not ready and `wait` is false."""
        tick, found = unsigned(t, "a tick"), c_uint64()
        with self._handle as writer:
            status = lib.logctl_writer_hash(writer, tick, wait, byref(found))
        return None if status == _raw.AGAIN else found.value

    def _write(self, writer: c_void_p, table: str, rids: Any, arrays: dict[str, Any],
               replaces: bool) -> None:
        """Once its keys are known, C takes the arrays as they are if it can."""
        plan = self._plans.get((table, replaces, *arrays))
        status = _raw.AGAIN
        if plan:
            status = _native.write(writer, plan, rids, tuple(arrays.values()), None)
        if status == _raw.AGAIN:
            rows = None if rids is None else _columns.rids(table, rids)
            if plan and rows:
                status = _native.write(writer, plan, rows.values, tuple(arrays.values()), None)
            if status == _raw.AGAIN:
                status = self._convert_and_write(writer, table, rows, arrays, replaces)
        if status < 0:
            raise _native.failure(status)

    def _convert_and_write(self, writer: c_void_p, table: str, rows: Column | None,
                           arrays: dict[str, Any], replaces: bool) -> int:
        declared = self._declared
        count = None if rows is None else len(rows.values)
        string_rids = rows is not None and rows.values.dtype == _native.STRINGS
        if count:
            self._check_rids(table, string_rids)
        converted = {}
        for name, given in arrays.items():
            key = f"{table}.{name}"
            column = _columns.read(key, given)
            count = len(column.values) if count is None else count
            if len(column.values) != count:
                raise Error(f"{key} has {len(column.values)} values for {count} rows")
            if target := declared.find(key) or _columns.new_target(key, column):
                converted[key] = (target, *_columns.convert(key, target, column))
        if count == 0 and table not in declared.tables:
            return 0  # Without a rid, it is not yet known what kind of table to declare.
        if not converted:
            if count and replaces and not arrays:
                raise _no_values(table)
            if replaces:
                self.clear(table)
            return 0
        found = declared.table(table, string_rids)
        if count and rows is None and found.string_rids:
            raise Error(f"the rids of {table} are strings")
        targets, values, masks, _ = zip(*converted.values())
        plan = _native.plan(found.number, replaces, (
            (declared.number(key, target), len(target.shape))
            for key, target in zip(converted, targets)))
        if len(converted) == len(arrays):
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            self._plans[(table, replaces, *arrays)] = plan
        if count == 0:
            return int(lib.logctl_clear(writer, found.number)) if replaces else 0
        status: int = _native.write(writer, plan, rows and rows.values, values, masks)
        assert status != _raw.AGAIN, "converted arrays fit their keys"
        return status

    def _write_grid(self, writer: c_void_p, table: str, fields: dict[str, Any]) -> None:
        if not fields:
            return
        arrays = {name: _columns.array(f"{table}.{name}", field) for name, field in fields.items()}
        known = self._declared.grid_shape(table)
        shape = known or min((array.shape for array in arrays.values()), key=len)
        for name, array in arrays.items():
            if not shape or array.shape[:len(shape)] != shape:
                raise Error(f"{table}.{name} has the shape {array.shape}, but "
                            + (f"the grid has {shape}" if shape else "a field needs a dimension"))
            arrays[name] = array.reshape(-1, *array.shape[len(shape):])
        if not known:
            self._declared.declare_table(table, False, False, shape)
        self._write(writer, table, None, arrays, False)

    def _plain_rid(self, table: str, rid: Rid) -> int | str | bytes:
        if not isinstance(rid, tuple):
            return rid
        return _columns.plain_rid(rid, self._declared.grid_shape(table))

    def _rid(self, writer: c_void_p, table: str, rid: Any) -> int:
        is_string = isinstance(rid, (str, bytes))
        self._check_rids(table, is_string)
        if not is_string:
            return unsigned(rid, "a rid")
        data, row = _abi.encode(rid), c_uint64()
        lib.logctl_string_rid(writer, data, len(data), byref(row))
        return row.value

    def _check_rids(self, name: str, is_string: bool) -> None:
        table = self._declared.tables.get(name)
        if table and table.events:
            raise Error(f"{name} is an event table; use emit, or set_columns with rids None")
        if table and table.string_rids != is_string:
            raise Error(f"the rids of {name} are "
                        f"{'strings or pairs' if table.string_rids else 'numbers'}")

    def _cells(self, table: str, values: dict[str, object]) -> _Cells | None:
        """None if a vector is among them."""
        cells: _Cells = []
        for name, value in values.items():
            key = f"{table}.{name}"
            target = self._declared.find(key)
            if isinstance(value, np.ndarray) and value.ndim == 0:
                value = value[()]
            if target.shape if target else _columns.is_vector(value):
                return None
            if value is not None and value is not np.ma.masked and not (
                    target and _columns.is_missing_text(target, value)):
                target = target or Target(None, _convert.cell_type(key, value),
                                          is_half=type(value) is np.float16)
                data = _convert.cell(key, target, value)
                cells.append((key, target, None if target.type == "tag" and not value else data))
            elif target:
                cells.append((key, target, None))
        return cells

    def _write_row(self, writer: c_void_p, row: int, cells: _Cells) -> None:
        keys = [self._declared.number(key, target) for key, target, _ in cells]
        for key, (_, target, data) in zip(keys, cells):
            if data is None:
                lib.logctl_unset(writer, key, row)
            elif target.type == "str":
                lib.logctl_set_str(writer, key, row, data, len(data))
            else:
                lib.logctl_set(writer, key, row, data)


def _no_values(table: str) -> Error:
    return Error(f"a row of {table} exists only while it has a value; give one, such as seen=True")
