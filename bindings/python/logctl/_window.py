"""One table over many ticks, as numpy arrays, a DataFrame or an Arrow stream."""

import ctypes
import math
from contextlib import ExitStack
from ctypes import c_char_p, c_void_p
from functools import cached_property
from typing import Any, Iterator, NoReturn

import numpy as np

from . import _abi
from ._abi import lib
from ._batch import Batch, Loaded, copy_batch, no_column, split_pairs, stack
from ._codebook import Field, fields_of
from ._convert import Array
from ._dense import Axes, find_axes, read_dense
from ._frame import to_pandas
from ._preview import window_html
from ._query import Query

_MOST_READERS = ctypes.c_int.in_dll(lib, "logctl_py_most_readers").value
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi))
_CAPSULE_NAME = c_char_p.in_dll(lib, "logctl_py_capsule_name")
lib.logctl_py_use_capsules(ctypes.pythonapi.PyCapsule_GetPointer)


def _arrow_field(name: str, type_: str, is_binary: bool = False,
                 shape: tuple[int, ...] = ()) -> _abi.ArrowField:
    return _abi.ArrowField(name.encode(errors="replace"), _abi.TYPES.index(type_), is_binary,
                           len(shape), shape)


class Window:
    """The result of Log.window or Log.at. It reads nothing until it is used.

    Its arrays own their memory. A vector's name gives all its components, an enum its numbers, and
    strings an object array, with surrogateescape for bytes that are not UTF-8.

    In Arrow, strings must be UTF-8, a vector is a list of fixed size, and a tag is true or null. A
    key called tick or rid has its whole name. An Arrow table's columns share blocks of memory, so
    to keep one column, choose it when you open the window.
    """

    def __init__(self, query: Query) -> None:
        self._query = query
        self._fields = fields_of(query.table.columns)
        self._loaded: Loaded | None = None
        self._row_count: int | None = None
        self.table = query.table.name
        self.columns = {name: key.type for name, key in query.table.columns.items()}

    def __repr__(self) -> str:
        return (f"<logctl.Window of {self.table}, ticks {self._query.t0} to {self._query.t1}: "
                f"{', '.join(self._fields)}>")

    def _repr_html_(self) -> str:
        return window_html(self._query)

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, (self._query,)

    def __contains__(self, column: object) -> bool:
        return column in self.columns or column in self._fields

    def __len__(self) -> int:
        """The number of rows, over all ticks."""
        if self._loaded is not None:
            return self._loaded.count
        if self._row_count is None:
            batches = self._query.only([]).lend("counting rows")
            self._row_count = sum(lent.rows[0].count for lent in batches)
        return self._row_count

    def __bool__(self) -> bool:
        return True  # Otherwise `if window` would count its rows.

    @property
    def tick(self) -> Array:
        return self._whole.tick

    @property
    def rid(self) -> Array:
        return self._whole.rid.joined()

    @property
    def pairs(self) -> Array:
        """The rids as pairs, of shape (rows, 2)."""
        return split_pairs(self.rid)

    def __getitem__(self, column: str) -> Array:
        field = self._field(column)
        return stack(field, [self._whole.values[name] for name in field.columns])

    def mask(self, column: str) -> Array:
        """True where the cell is present."""
        field = self._field(column)
        return stack(field, [self._whole.mask(name) for name in field.columns])

    def labels(self, column: str) -> dict[int, str]:
        """An enum's labels by value; empty for any other key."""
        return dict(self._field(column).key.labels)

    def array(self, column: str, fill: Any = None) -> Array:
        """A column of shape (ticks, rids), or (ticks, H, W) for a grid, and then a vector's shape.

        `fill` stands for absent cells, which otherwise raise. The window keeps no copy.
        """
        field = self._field(column)
        return read_dense(self._query, self._axes, column, field, fill)

    @property
    def ticks(self) -> Array:
        """Each tick once, even if it has no rows: the first axis of array()."""
        return self._axes.ticks.copy()

    @property
    def rids(self) -> Array:
        """Each rid once, in order: the second axis of array(), or a grid's axes."""
        if self._axes.rids is not None:
            return self._axes.rids.copy()
        shape = self._query.table.shape
        return np.arange(math.prod(shape), dtype=np.uint64).reshape(shape)

    def to_pandas(self, labels: bool = True) -> Any:
        """The columns tick, rid and each key. With `labels`, enums are categoricals.

        It needs no pyarrow. A vector has a column for each component, and a column with absent
        cells has a nullable type.
        """
        return to_pandas(self._load(), self._query.table, labels)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        # pandas asks for this. Without it, pandas would make a row of each batch.
        raise TypeError("a window is not one array; use window.to_pandas() for a DataFrame, or "
                        "window.array(column) for a column")

    def __iter__(self) -> Iterator[Batch]:
        """Batches of about `batch_bytes`, none of which the window keeps."""
        for lent in self._query.lend(None, row_ticks=True):
            if lent.rows[0].count:
                yield copy_batch(lent, self._query.table, self._fields)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The columns tick, rid and then the keys, with absent cells as nulls."""
        table = self._query.table
        fields = [_arrow_field("tick", "u64"), _arrow_field("rid", table.rid_type)]
        fields += [_arrow_field(table.export_name(name), field.key.type, field.key.is_binary,
                                field.shape) for name, field in self._fields.items()]
        with ExitStack() as stack:
            logs = stack.enter_context(self._query.open_logs(_MOST_READERS))
            windows = [stack.enter_context(self._query.open(log)) for log in logs]
            stream = lib.logctl_py_stream_new(
                len(logs), _abi.array(c_void_p, logs), _abi.array(c_void_p, windows), len(fields),
                _abi.array(_abi.ArrowField, fields))
            if not stream:
                raise MemoryError
            for handle in logs + windows:
                handle.value = None  # The stream closes them.
        return _new_capsule(stream, _CAPSULE_NAME, lib.logctl_py_capsule_free)

    def _field(self, column: str) -> Field:
        if column in self.columns:
            return Field([column], self._query.table.columns[column])
        if column not in self._fields:
            raise no_column(column, self._fields)
        return self._fields[column]

    def _load(self) -> Loaded:
        return Loaded(self._query.lend(f"reading {self.table}"), self._query.table)

    @cached_property
    def _axes(self) -> Axes:
        return find_axes(self._query)

    @property
    def _whole(self) -> Loaded:
        if self._loaded is None:
            self._loaded = self._load()
        return self._loaded
