"""Rows that the library lends, copied into numpy arrays."""

import ctypes
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Iterable

import numpy as np

from . import _abi, _raw
from ._abi import DTYPES, Error
from ._codebook import Field, Key, Table, fields_of
from ._convert import Array

_INTEGER = re.compile("0|-?[1-9][0-9]{0,19}")
_ESCAPED_PART = r"(?:[^\\,]|\\[\\,])*"
_ESCAPED_RID = re.compile(f"{_ESCAPED_PART}(?:,{_ESCAPED_PART})+")


def copy_array(address: Any, count: int, type_: str, is_binary: bool = False) -> Array:
    """Copies what the library lends, so that no array depends on a handle."""
    if type_ == "str":
        sizes = copy_array(address, 2 * count, "u64")[1::2]
        ends = np.cumsum(sizes).tolist()
        text = b""
        if address and count and ends[-1]:
            first = ctypes.cast(address, ctypes.POINTER(_raw.Str))[0]
            text = copy_array(first.data, ends[-1], "u8").tobytes()
        pieces = [text[a:b] for a, b in zip([0, *ends], ends)]
        return np.array([piece if is_binary else _abi.decode(piece) for piece in pieces], object)
    array = np.empty(count, DTYPES[type_])
    if address and count:
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def _unpack(bits: Array, count: int) -> Array:
    return np.unpackbits(bits, count=count, bitorder="little").view(bool)


def copy_column(lent: _raw.Column, key: Key) -> tuple[Array, Array]:
    """The values and the mask."""
    mask = _unpack(copy_array(lent.mask, (lent.count + 7) // 8, "u8"), lent.count)
    if key.type == "tag":
        return mask.copy(), mask
    return copy_array(lent.values, lent.count, key.type, key.is_binary), mask


def absent(key: Key) -> object:
    """What an absent cell reads as."""
    return 0 if key.type != "str" else b"" if key.is_binary else ""


def no_column(column: str, known: Iterable[str]) -> KeyError:
    return KeyError(f"no column {column!r}; there are {', '.join(known) or 'none'}")


def _split_rid(rid: str, count: int) -> list[str]:
    """Undoes joined_rid. A rid with escapes has more commas than one of `count` parts needs."""
    parts = rid.split(",")
    if len(parts) > count and "\\," in rid and _ESCAPED_RID.fullmatch(rid):
        escaped = re.findall(f"({_ESCAPED_PART}),", rid + ",")
        return [re.sub(r"\\(.)", r"\1", part) for part in escaped]
    return parts


def split_pairs(rids: Array) -> Array:
    """A pair is stored as the string "a,b". A part that is spelt as an integer becomes one."""
    if len(rids) == 0:
        return np.empty((0, 2), np.int64)
    texts = [str(rid) for rid in rids.tolist()]
    count = max(len(_split_rid(text, 2)) for text in texts)
    parts = [_split_rid(text, count) for text in texts]
    for rid, row in zip(rids, parts):
        if len(row) < 2 or len(row) != len(parts[0]):
            raise Error(f"these rids are not all pairs: one is {rid}")
    cells = np.array([[int(part) if _INTEGER.fullmatch(part) else part for part in row]
                      for row in parts], object)
    if not any(isinstance(part, str) for part in cells.flat):
        for dtype, low, high in (np.int64, -2**63, 2**63), (np.uint64, 0, 2**64):
            if low <= cells.min() and cells.max() < high:
                return cells.astype(dtype)
    return cells


def stack(field: Field, components: list[Array]) -> Array:
    if not field.shape:
        return components[0]
    joined: Array = np.stack(components, axis=-1)
    return joined.reshape(joined.shape[:-1] + field.shape)


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows of whole ticks, by tick and then by rid. An absent cell reads as 0 or ""."""

    tick: Array
    rid: Array
    _values: dict[str, Array]
    _masks: dict[str, Array]
    _fields: dict[str, Field] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.tick)

    def __contains__(self, column: object) -> bool:
        return column in self._values or column in self._fields

    def __getitem__(self, column: str) -> Array:
        return self._join(self._values, column)

    def keys(self) -> list[str]:
        """The columns, with a vector as one."""
        return list(self._fields)

    def mask(self, column: str) -> Array:
        """True where the cell is present."""
        return self._join(self._masks, column)

    @property
    def pairs(self) -> Array:
        """The rids as pairs, of shape (rows, 2)."""
        return split_pairs(self.rid)

    def _join(self, arrays: dict[str, Array], column: str) -> Array:
        if column in arrays:
            return arrays[column]
        if column not in self._fields:
            raise no_column(column, self._fields)
        vector = self._fields[column]
        return stack(vector, [arrays[name] for name in vector.columns])


def copy_batch(lent: _raw.Batch, table: Table, fields: dict[str, Field] | None = None) -> Batch:
    rows = lent.rows[0]
    values, masks = {}, {}
    for i, (name, key) in enumerate(table.columns.items()):
        values[name], masks[name] = copy_column(lent.columns[i][0], key)
    return Batch(copy_array(lent.row_ticks, rows.count, "u64"),
                 copy_array(rows.rids or rows.names, rows.count, table.rid_type), values, masks,
                 fields or fields_of(table.columns))


class _Repeats:
    """Parts of an array that are joined on first use. A part that repeats is stored once."""

    def __init__(self, type_: str) -> None:
        self._parts = [np.empty(0, DTYPES[type_])]

    def add(self, part: Array) -> None:
        last = self._parts[-1]
        self._parts.append(last if np.array_equal(part[-1:], last[-1:])
                           and np.array_equal(part, last) else part)

    def joined(self) -> Array:
        if len(parts := self._parts) > 1:
            self._parts = parts = [np.concatenate(parts)]
        return parts[0]


class Loaded:
    """All the batches of a window. Ticks, rids and masks take little room until they are used."""

    def __init__(self, batches: Iterable[_raw.Batch], table: Table) -> None:
        self.count = 0
        self.rid = _Repeats(table.rid_type)
        self.values = {name: np.empty(0, DTYPES[key.type]) for name, key in table.columns.items()}
        self._ticks, self._counts = _Repeats("u64"), _Repeats("i64")  # of rows in each tick
        self._bits: dict[str, list[tuple[bytes, int]]] = {name: [] for name in table.columns}
        self._masks: dict[str, Array] = {}
        for lent in batches:
            if (rows := lent.rows[0]).count:
                self._ticks.add(copy_array(lent.ticks, lent.tick_count, "u64"))
                self._counts.add(np.diff(copy_array(lent.offsets, lent.tick_count + 1, "i64")))
                self.rid.add(copy_array(rows.rids or rows.names, rows.count, table.rid_type))
                for i, (name, key) in enumerate(table.columns.items()):
                    self._add(name, key, lent.columns[i][0])
                self.count += rows.count
        for values in self.values.values():
            values.resize(self.count, refcheck=False)

    def _add(self, name: str, key: Key, lent: _raw.Column) -> None:
        values, end = self.values[name], self.count + lent.count
        if end > len(values):  # A new array gets large pages, and one that is resized none.
            self.values[name] = np.empty(end * (2 if values.dtype == object else 4), values.dtype)
            self.values[name][:self.count] = values[:self.count]
        part = self.values[name][self.count:end]
        if key.type in ("str", "tag"):
            part[:] = copy_column(lent, key)[0]
        else:
            ctypes.memmove(part.ctypes.data, lent.values, part.nbytes)
        masks, bits = self._bits[name], (ctypes.string_at(lent.mask, (lent.count + 7) // 8),
                                         lent.count)
        masks.append(masks[-1] if masks and masks[-1] == bits else bits)

    @cached_property
    def tick(self) -> Array:
        return np.repeat(self._ticks.joined(), self._counts.joined())

    def mask(self, name: str) -> Array:
        if name not in self._masks:
            parts = [_unpack(np.frombuffer(bits, np.uint8), n) for bits, n in self._bits[name]]
            self._masks[name] = np.concatenate([np.empty(0, bool), *parts])
        return self._masks[name]


def shape_as_grid(batch: Batch, table: Table) -> None:
    """Gives the columns of one tick's rows their grid's shape."""
    size = int(np.prod(table.shape))
    if len(batch) and batch.rid[-1] >= size:
        raise Error(f"{table.name} has rid {batch.rid[-1]}, which is outside its grid of shape "
                    f"{table.shape}; read its rows with at()")
    for name, key in table.columns.items():
        for arrays, fill in (batch._values, absent(key)), (batch._masks, False):
            cells = arrays[name]
            if len(cells) < size:
                cells = np.full(size, fill, cells.dtype)
                cells[batch.rid] = arrays[name]
            arrays[name] = cells.reshape(table.shape)
