"""Recording the same arrays at every tick, in one call of C."""

import sys
from ctypes import c_char_p, c_void_p
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _abi, _columns, _native
from ._abi import Error, lib, unsigned
from ._origins import Origins

if TYPE_CHECKING:
    from ._writer import Writer


class _Table(NamedTuple):
    name: str
    rids: Any
    arrays: dict[str, Any]  # or functions that give them
    is_grid: bool
    is_one_row: bool
    is_direct: bool  # whether C can be given the same arrays at every tick


class Binding:
    """Arrays that a simulation updates in place, and the tables that they are recorded in."""

    def __init__(self, writer: "Writer") -> None:
        self._writer = writer
        self._tables: list[_Table] = []
        self._origins = Origins(writer._bound_names)
        self._arguments: tuple[tuple[Any, tuple[Any, ...]], ...] = ()
        self._rid_lists: list[tuple[str, list[Any], list[Any]]] = []  # as given, and a copy
        self._prepare()

    def bind(self, table: str, rids: Any = None, /, **arrays: Any) -> "Binding":
        """Adds a table, as Writer.bind does, and returns this binding."""
        caller = sys._getframe(1)
        if caller.f_globals.get("__package__") == __package__ and caller.f_back:
            caller = caller.f_back
        with self._writer._handle:
            added = self._table(table, rids, arrays)
            if isinstance(rids, list):
                self._rid_lists.append((table, rids, list(rids)))
            self._origins.add(caller, {f"{table}.{name}": array for name, array in
                                       added.arrays.items() if not callable(array)}, rids, table)
            self._tables.append(added)
            self._arguments += ((added.rids, tuple(
                array[None] if added.is_one_row else array
                for array in (added.arrays.values() if added.is_direct else ()))),)
            self._origins.count_holders(
                [array for each in self._tables for array in (each.rids, *each.arrays.values())]
                + [array for rows, given in self._arguments for array in (rows, *given)])
            self._prepare()
        return self

    def write(self) -> None:
        """Sets the columns from the arrays as they are now, and leaves the tick open."""
        with self._writer._handle as writer:
            self._check()
            self._write(writer, 0)

    def tick(self, t: int) -> None:
        """Sets the columns from the arrays as they are now, and ends tick `t`."""
        with self._writer._handle as writer:
            tick = unsigned(t, "a tick")
            self._check()
            written = _native.tick(writer, self._plans, self._arguments, tick)
            if written < 0:
                raise _native.failure(written)
            if written < len(self._arguments):
                self._write(writer, written)
                self._prepare()
                lib.logctl_end_tick(writer, tick)

    def _table(self, table: str, rids: Any, arrays: dict[str, Any]) -> _Table:
        for name, array in arrays.items():
            if not isinstance(array, np.ndarray) and not callable(array):
                raise Error(f"{table}.{name} is a {type(array).__name__}, whose changes bind "
                            f"cannot see; give a numpy array, or a function: {name}=lambda: ...")
        is_one_row = isinstance(rids, (int, np.integer, str, bytes))
        is_grid = rids is None and bool(self._writer._declared.grid_shape(table))
        shapes = {name: np.shape(array() if callable(array) else array)
                  for name, array in arrays.items()}
        lengths = {shape[:1] for shape in shapes.values()}
        if is_one_row:
            rids = [rids]
            arrays = {name: array for name, array in arrays.items()
                      if callable(array) or array.size}
        elif not is_grid and len(lengths) > 1:
            found = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
            raise Error(f"the arrays of {table} differ in length: {found}; bind each to a table "
                        f"of its own, or to one row with bind({table!r}, 0, ...)")
        kind = self._writer._declared.tables.get(table)
        if rids is None and not is_grid and not (kind and kind.events) and any(
                map(callable, arrays.values())):
            # Fixed, since an array that shrank would leave its last rows behind.
            rids = range(sum(lengths.pop()))
        if rids is not None:
            rows = _columns.distinct_rids(table, rids).values
            if isinstance(rids, (list, range)):
                rids = list(rids) if rows.dtype == _native.STRINGS else rows
        return _Table(table, rids, arrays, is_grid, is_one_row,
                      not is_grid and all(type(array) is np.ndarray for array in arrays.values()))

    def _check(self) -> None:
        self._origins.check()
        for table, given, copy in self._rid_lists:
            if given != copy:
                raise Error(f"the rids of {table} are bound, but their list has changed; for rows "
                            "that change, call replace at each tick")

    def _prepare(self) -> None:
        """A table has a plan once it has been written, and so its keys are declared."""
        self._plans = _abi.array(c_char_p, (
            self._writer._plans.get((table.name, False, *table.arrays)) if table.is_direct else None
            for table in self._tables))

    def _write(self, writer: c_void_p, first: int) -> None:
        for table in self._tables[first:]:
            arrays = {name: array() if callable(array) else array
                      for name, array in table.arrays.items()}
            if table.is_grid:
                self._writer._write_grid(writer, table.name, arrays)
            else:
                self._writer._write(writer, table.name, table.rids,
                                    _columns.one_row(arrays) if table.is_one_row else arrays, False)
