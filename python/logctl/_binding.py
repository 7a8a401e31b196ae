"""Recording the same arrays at every tick, in one call of C."""

from ctypes import c_char_p, c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _abi, _columns, _native
from ._abi import Error, lib, unsigned

if TYPE_CHECKING:
    from ._writer import Writer


class Binding:
    """Arrays that a simulation updates in place, and the tables that they are recorded in."""

    def __init__(self, writer: "Writer") -> None:
        self._writer = writer
        self._tables: list[tuple[str, Any, dict[str, Any], bool]] = []
        self._prepare()

    def bind(self, table: str, rids: Any = None, /, **arrays: Any) -> "Binding":
        """Adds a table, as Writer.bind does, and returns this binding."""
        for name, array in arrays.items():
            if not isinstance(array, np.ndarray):
                raise Error(f"{table}.{name} is a {type(array).__name__}, whose changes bind "
                            "cannot see; give a numpy array, or call set before each tick")
        if isinstance(rids, (int, np.integer, str, bytes)):
            rids, arrays = [rids], {name: array[None] for name, array in arrays.items()
                                    if array.size}
        with self._writer._handle:
            is_grid = rids is None and bool(self._writer._declared.grid_shape(table))
        if not is_grid and len({array.shape[:1] for array in arrays.values()}) > 1:
            shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
            raise Error(f"the arrays of {table} differ in length: {shapes}; bind each to a table "
                        f"of its own, or to one row with bind({table!r}, 0, ...)")
        if isinstance(rids, (list, range)):
            rows = _columns.rids(table, rids).values
            rids = list(rids) if rows.dtype == _native.STRINGS else rows
        with self._writer._handle:
            self._tables.append((table, rids, arrays, is_grid))
            self._prepare()
        return self

    def write(self) -> None:
        """Sets the columns from the arrays as they are now, and leaves the tick open."""
        with self._writer._handle as writer:
            self._write(writer, 0)

    def tick(self, t: int) -> None:
        """Sets the columns from the arrays as they are now, and ends tick `t`."""
        tick = unsigned(t, "a tick")
        with self._writer._handle as writer:
            written = _native.tick(writer, self._plans, self._arguments, tick)
            if written < 0:
                raise _native.failure(written)
            if written < len(self._arguments):
                self._write(writer, written)
                self._prepare()
                lib.logctl_end_tick(writer, tick)

    def _prepare(self) -> None:
        """A table has a plan once it has been written, and so its keys are declared."""
        self._plans = _abi.array(c_char_p, (
            None if is_grid else self._writer._plans.get((table, False, *arrays))
            for table, _, arrays, is_grid in self._tables))
        self._arguments = tuple((rids, tuple(arrays.values()))
                                for _, rids, arrays, _ in self._tables)

    def _write(self, writer: c_void_p, first: int) -> None:
        for table, rids, arrays, is_grid in self._tables[first:]:
            if is_grid:
                self._writer._write_grid(writer, table, arrays)
            else:
                self._writer._write(writer, table, rids, arrays, False)
