"""A column that comes through Arrow's C interface, as values and presence."""

import ctypes
import json
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_void_p, py_object
from typing import Any

import numpy as np

from ._abi import Error, lib
from ._convert import MAX_STRING_BYTES, Array, Column
from ._native import STRINGS

_TEXT, _BINARY = ("u", "U", "vu"), ("z", "Z", "vz", "w")
# By the part of the format before any colon. A date is a count of its unit.
_DTYPES: dict[str, "np.dtype[Any]"] = {
    **dict(zip("bcsilCSILefg", map(np.dtype, "?bhiqBHIQefd"))),
    **dict.fromkeys(_TEXT + _BINARY, STRINGS),
    **dict.fromkeys(("tdD", "tts", "ttm"), np.dtype("i")),
    **dict.fromkeys("tdm ttu ttn tss tsm tsu tsn tDs tDm tDu tDn".split(), np.dtype("q"))}
# Times become nanoseconds, so that 5 s is neither 5 ms nor other than 5000 ms.
_NANOSECONDS = {f"t{kind}{unit}": factor for kind in "tsD"
                for unit, factor in zip("smu", (10**9, 10**6, 10**3))}
_REFUSED = {"+l": "lists", "+L": "lists", "+s": "structs", "+m": "maps", "d": "decimals"}

_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))


class _Released(ctypes.Structure):
    """Releases what a producer has put in it, unless it only views another's memory."""

    def __del__(self) -> None:
        if self._b_needsfree_ and self.release:
            self.release(ctypes.addressof(self))


class _Schema(_Released):
    pass


class _Array(_Released):
    pass


_OWNERSHIP: Any = [("release", CFUNCTYPE(None, c_void_p)), ("private_data", c_void_p)]
_Schema._fields_ = [("format", c_char_p), ("name", c_char_p), ("metadata", c_void_p),
                    ("flags", c_int64), ("n_children", c_int64),
                    ("children", POINTER(POINTER(_Schema))), ("dictionary", POINTER(_Schema)),
                    *_OWNERSHIP]
_Array._fields_ = [("length", c_int64), ("null_count", c_int64), ("offset", c_int64),
                   ("n_buffers", c_int64), ("n_children", c_int64), ("buffers", c_void_p),
                   ("children", POINTER(POINTER(_Array))), ("dictionary", POINTER(_Array)),
                   *_OWNERSHIP]


class _Stream(ctypes.Structure):
    _fields_ = [("get_schema", CFUNCTYPE(c_int, c_void_p, c_void_p)),
                ("get_next", CFUNCTYPE(c_int, c_void_p, c_void_p)),
                ("get_last_error", CFUNCTYPE(c_char_p, c_void_p))]


def read(key: str, given: Any) -> Column:
    """`given` has __arrow_c_array__ or __arrow_c_stream__."""
    if hasattr(given, "__arrow_c_array__"):
        owner = given.__arrow_c_array__()
        schema = _Schema.from_address(_capsule_pointer(owner[0], b"arrow_schema"))
        chunks = [_Array.from_address(_capsule_pointer(owner[1], b"arrow_array"))]
    else:
        owner = given.__arrow_c_stream__()
        schema, chunks = _drain(key, _capsule_pointer(owner, b"arrow_array_stream"))
    parts = [_read_array(key, schema, chunk) for chunk in chunks or [_Array()]]
    values, present = parts[0].values, parts[0].present
    if len(parts) > 1:
        values = np.concatenate([part.values for part in parts])
        present = np.concatenate([np.ones(part.values.shape, bool) if part.present is None
                                  else part.present for part in parts])
    if values.dtype == STRINGS and values["size"].max(initial=0) > MAX_STRING_BYTES:
        raise Error(f"{key} has a string that is over the limit of {MAX_STRING_BYTES} bytes")
    return Column(values, None if present is None or present.all() else present,
                  parts[0].is_binary, (owner, chunks))


def _drain(key: str, address: int) -> tuple[_Schema, list[_Array]]:
    stream, schema = _Stream.from_address(address), _Schema()
    chunks: list[_Array] = []
    failed = stream.get_schema(address, byref(schema))
    while not failed:
        chunk = _Array()
        failed = stream.get_next(address, byref(chunk))
        if not failed and not chunk.release:
            return schema, chunks
        chunks.append(chunk)
    why = (stream.get_last_error(address) or b"no reason given").decode(errors="replace")
    raise Error(f"{key}: reading the Arrow stream failed: {why}")


def _read_array(key: str, schema: _Schema, array: _Array) -> Column:
    kind, _, size = schema.format.decode().partition(":")
    count = array.length
    if kind == "n":
        return Column(np.full(count, None), np.zeros(count, bool))
    if kind != "+w" and kind not in _DTYPES:
        raise Error(f"{key} cannot hold Arrow's {_REFUSED.get(kind, f'format {kind}')}; cast it to "
                    "numbers, strings or fixed-size lists of those")
    valid = np.empty(count, bool)
    has_nulls = count > 0 and lib.logctl_py_arrow_present(byref(array), valid.ctypes.data)

    if kind == "+w":
        inner = _read_array(key, schema.children[0][0], array.children[0][0] if count else _Array())
        width = int(size)
        rows = slice(array.offset * width, (array.offset + count) * width)
        shape = (count, width, *inner.values.shape[1:])
        values = inner.values[rows].reshape(shape)
        present = None if inner.present is None else inner.present[rows].reshape(shape)
    else:
        values, present = np.zeros(count, _DTYPES[kind]), None
        inner = Column(values, None, kind in _BINARY)
        if count:
            lib.logctl_py_arrow_values(schema.format, byref(array),
                                       valid.ctypes.data if has_nulls else None, values.itemsize,
                                       values.ctypes.data)
    if schema.dictionary:
        inner = _read_array(key, schema.dictionary[0], array.dictionary[0] if count else _Array())
        if len(inner.values):
            indexes = values * valid if has_nulls else values  # A null's index may be anything.
            values = inner.values[indexes]
            present = None if inner.present is None else inner.present[indexes]
        else:
            values = np.zeros((count, *inner.values.shape[1:]), inner.values.dtype)
    if has_nulls:
        outer = np.broadcast_to(valid.reshape(-1, *[1] * (values.ndim - 1)), values.shape)
        present = outer if present is None else present & outer
    if kind in _NANOSECONDS:
        values = _in_nanoseconds(key, values * valid if has_nulls else values, _NANOSECONDS[kind])
    return _extended(key, _metadata(schema), Column(values, present, inner.is_binary))


def _in_nanoseconds(key: str, counts: Array, factor: int) -> Array:
    if max(-int(counts.min(initial=0)), int(counts.max(initial=0))) * factor >= 1 << 63:
        raise Error(f"{key} has a time that 64 bits of nanoseconds cannot hold; cast it to int64")
    return counts.astype(np.int64) * factor


def _metadata(schema: _Schema) -> dict[bytes, bytes]:
    """It is a count of pairs, and then each name and value after its size."""
    if not schema.metadata:
        return {}
    texts, at = [], schema.metadata + 4
    for _ in range(2 * ctypes.c_int32.from_address(schema.metadata).value):
        texts.append(ctypes.string_at(at + 4, ctypes.c_int32.from_address(at).value))
        at += 4 + len(texts[-1])
    return dict(zip(texts[::2], texts[1::2]))


def _extended(key: str, metadata: dict[bytes, bytes], stored: Column) -> Column:
    """What an extension type's stored values mean depends on its parameters, if it has any."""
    name = metadata.get(b"ARROW:extension:name", b"").decode(errors="replace")
    parameters = metadata.get(b"ARROW:extension:metadata", b"")
    if parameters in (b"", b"{}"):
        return stored
    if name != "arrow.fixed_shape_tensor":
        raise Error(f"{key} cannot hold Arrow's {name}; cast it to numbers or strings")
    tensor = json.loads(parameters)
    shape = (len(stored.values), *tensor["shape"])
    axes = [0, *(axis + 1 for axis in tensor.get("permutation") or range(len(shape) - 1))]
    present = None if stored.present is None else stored.present.reshape(shape).transpose(axes)
    return stored._replace(values=stored.values.reshape(shape).transpose(axes), present=present)
