"""One table over many ticks, as numpy arrays or as an Arrow stream.

Each pass over a window has its own handle on the log's file. So passes share nothing, and Arrow's
consumers may read on threads of their own, without the GIL, for as long as they like.
"""

import ctypes
from contextlib import ExitStack, contextmanager
from ctypes import POINTER, byref, c_char_p, c_int, c_void_p
from dataclasses import dataclass
from typing import Any, Iterator

import numpy as np

from . import _abi
from ._abi import DTYPES, Error, lib
from ._convert import Array
from ._handle import Handle, open_again, opened

_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi))
_CAPSULE_NAME = c_char_p.in_dll(lib, "logctl_py_capsule_name")
lib.logctl_py_use_capsules(ctypes.pythonapi.PyCapsule_GetPointer)


def copy_array(address: int | None, count: int, type_: str) -> Array:
    """Copies what the library lends, so that no array depends on a handle."""
    if type_ == "str":
        sizes = copy_array(address, 2 * count, "u64")[1::2]
        ends = np.cumsum(sizes).tolist()
        text = b""
        if address and count and ends[-1]:
            text = copy_array(_abi.Str.from_address(address).data, ends[-1], "u8").tobytes()
        return np.array([_abi.decode(text[a:b]) for a, b in zip([0, *ends], ends)], object)
    array = np.empty(count, DTYPES[type_])
    if address and count:
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def hash_at(log: c_void_p, tick: int) -> tuple[int, int] | None:
    """The first recorded tick from `tick` on, and its hash."""
    run = POINTER(_abi.Hashes)()
    if lib.logctl_read_hashes(log, tick, byref(run)) == _abi.END:
        return None
    return int(copy_array(run[0].ticks, 1, "u64")[0]), int(copy_array(run[0].hashes, 1, "u64")[0])


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows of whole ticks, by tick and then by rid. An absent cell reads as 0 or ""."""

    tick: Array
    rid: Array
    _values: dict[str, Array]
    _masks: dict[str, Array]

    def __len__(self) -> int:
        return len(self.tick)

    def __getitem__(self, column: str) -> Array:
        return self._values[self._known(column)]

    def mask(self, column: str) -> Array:
        """True where the cell is present."""
        return self._masks[self._known(column)]

    def _known(self, column: str) -> str:
        if column not in self._values:
            raise KeyError(f"no column {column!r}; there are {', '.join(self._values) or 'none'}")
        return column


@dataclass(frozen=True)
class Query:
    held: Handle | None
    path: str
    table: int
    t0: int
    t1: int
    options: _abi.WindowOptions
    anchor: tuple[int, int] | None  # a tick and its hash, which show a rewritten log

    def open(self, log: c_void_p) -> Any:
        return opened(lib.logctl_window_open, lib.logctl_window_close, log, self.table, self.t0,
                      self.t1, byref(self.options))


class Window:
    """The result of Log.window or Log.at. It reads nothing until it is used."""

    def __init__(self, query: Query, table: str, rid_type: str, columns: dict[str, str]) -> None:
        self._query = query
        self._rid_type = rid_type
        self._loaded: Batch | None = None
        self.table = table
        self.columns = columns

    def __repr__(self) -> str:
        return (f"<logctl.Window of {self.table}, ticks {self._query.t0} to {self._query.t1}: "
                f"{', '.join(self.columns)}>")

    @property
    def tick(self) -> Array:
        return self._whole.tick

    @property
    def rid(self) -> Array:
        return self._whole.rid

    def __getitem__(self, column: str) -> Array:
        return self._whole[column]

    def mask(self, column: str) -> Array:
        """True where the cell is present."""
        return self._whole.mask(column)

    def __iter__(self) -> Iterator[Batch]:
        """Batches of about `batch_bytes`, none of which the window keeps."""
        if self._query.anchor is None:
            return
        lent = POINTER(_abi.Batch)()
        with self._open_log() as log, self._query.open(log) as window:
            while lib.logctl_window_next(window, byref(lent)) != _abi.END:
                if lent[0].rows[0].count:
                    yield self._copy(lent[0])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The columns tick, rid and then the keys, with absent cells as nulls."""
        names = ["tick", "rid"]
        names += [f"{self.table}.{name}" if name in names else name for name in self.columns]
        types = ["u64", self._rid_type, *self.columns.values()]
        c_names = _abi.array(c_char_p, (name.encode(errors="replace") for name in names))
        c_types = _abi.array(c_int, map(_abi.TYPES.index, types))
        with ExitStack() as stack:
            log, window = c_void_p(), c_void_p()
            if self._query.anchor is not None:
                log = stack.enter_context(self._open_log())
                window = stack.enter_context(self._query.open(log))
            stream = lib.logctl_py_stream_new(log, window, len(names), c_names, c_types)
            if not stream:
                raise MemoryError
            log.value = window.value = None  # The stream closes them.
        return _new_capsule(stream, _CAPSULE_NAME, lib.logctl_py_capsule_free)

    @contextmanager
    def _open_log(self) -> Iterator[c_void_p]:
        path, anchor = self._query.path, self._query.anchor
        with open_again(self._query.held, path) as log:
            if anchor and hash_at(log, anchor[0]) != anchor:
                raise Error(f"{path} was rewound, pruned or replaced after it was opened; "
                            "open it again", _abi.CHANGED)
            yield log

    def _copy(self, lent: _abi.Batch) -> Batch:
        rows = lent.rows[0]
        values, masks = {}, {}
        for i, (name, type_) in enumerate(self.columns.items()):
            column = lent.columns[i][0]
            bits = copy_array(column.mask, (rows.count + 7) // 8, "u8")
            masks[name] = np.unpackbits(bits, count=rows.count, bitorder="little").view(bool)
            values[name] = (masks[name].copy() if type_ == "tag"
                            else copy_array(column.values, rows.count, type_))
        return Batch(copy_array(lent.row_ticks, rows.count, "u64"),
                     copy_array(rows.rids or rows.names, rows.count, self._rid_type), values, masks)

    @property
    def _whole(self) -> Batch:
        if self._loaded is None:
            self._loaded = self._load()
        return self._loaded

    def _load(self) -> Batch:
        def join(type_: str, parts: list[Array]) -> Array:
            return np.concatenate([np.empty(0, DTYPES[type_]), *parts])

        # Popping frees each column's parts as soon as they are joined.
        batches = list(self)
        return Batch(
            join("u64", [batch.tick for batch in batches]),
            join(self._rid_type, [batch.rid for batch in batches]),
            {name: join(type_, [batch._values.pop(name) for batch in batches])
             for name, type_ in self.columns.items()},
            {name: join("bool", [batch._masks.pop(name) for batch in batches])
             for name in self.columns})
