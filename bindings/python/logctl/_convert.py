"""Python and numpy values as cells of a key's type.

A value must fit its key exactly. Only if the user chose the key's type is a float rounded for an
f32 key, or -0.0 taken for an integer's 0.
"""

import struct
from typing import Any, Callable, Iterable, Mapping, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._abi import DTYPES, Error, encode
from ._native import STRINGS

Array = NDArray[Any]
masked: Callable[[Array, Any], Array] = np.ma.MaskedArray

MAX_STRING_BYTES = 1 << 24
_NUMBERS = (int, float, np.bool_, np.integer, np.float16, np.float32)
_DOUBLE = struct.Struct("d").pack
_NUMBER_TYPES = {(dtype.kind, dtype.itemsize): name for name, dtype in DTYPES.items()
                 if name not in ("str", "tag")} | {("f", 2): "f32"}


class Column(NamedTuple):
    """What was given for a key. `present` has the values' shape, and is None if all are."""
    values: Array
    present: Array | None = None
    is_binary: bool = False
    owner: object = None  # of the memory that an array of STRINGS points into


class Target(NamedTuple):
    """A key, or a vector by its first key. `number` is None until it is declared."""
    number: int | None
    type: str
    shape: tuple[int, ...] = ()
    is_binary: bool = False
    labels: Mapping[str, int] = {}
    is_chosen: bool = False  # its type was declared through this writer, not taken from a value
    is_half: bool = False


def _misfit(key: str, type_: str, value: object) -> Error:
    return Error(f"{value!r:.60} does not fit {key} ({type_}); convert it, or choose the key's "
                 "type with declare_key before its first write")


def _narrowed(key: str, type_: str, value: object) -> Error:
    return Error(f"{value!r} would be rounded to fit {key} ({type_}); before its first write, "
                 f'call declare_key("{key}", "f64") to keep every bit, or declare it "{type_}" to '
                 "allow the rounding")


def _dtype_type(key: str, dtype: "np.dtype[Any]") -> str:
    name = "str" if dtype.kind in "SUT" else _NUMBER_TYPES.get((dtype.kind, dtype.itemsize))
    if name is None:
        raise Error(f"{key} cannot hold {dtype}; convert it to numbers or strings")
    return name


def cell_type(key: str, value: object) -> str:
    if isinstance(value, np.generic):
        return _dtype_type(key, value.dtype)
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int):
        return "i64" if value < 1 << 63 else "u64"
    if isinstance(value, float):
        return "f64"
    if isinstance(value, (str, bytes)):
        return "str"
    raise Error(f"{key} cannot hold a {type(value).__name__}; convert it to a number or a string")


def cell(key: str, target: Target, value: Any) -> bytes:
    """A string's bytes, or a number as C holds it. A tag is held as a bool."""
    type_ = target.type
    if target.labels and isinstance(value, str):
        if value not in target.labels:
            raise Error(f"{key} has no label {value!r:.60}; it has {', '.join(target.labels):.200}")
        value = target.labels[value]
    if type_ == "str":
        if isinstance(value, (str, bytes)) and len(data := encode(value)) <= MAX_STRING_BYTES:
            return data
    elif isinstance(value, _NUMBERS):
        dtype = DTYPES[type_]
        if isinstance(value, np.generic) and value.dtype == dtype:
            return value.tobytes()
        number = value.item() if isinstance(value, np.generic) else value
        try:
            data = struct.pack(dtype.char, number if dtype.kind == "f" else int(number))
            (stored,) = struct.unpack(dtype.char, data)
        except (struct.error, OverflowError, ValueError):
            raise _misfit(key, type_, value) from None
        is_float = isinstance(number, float)
        if stored == number or (is_float and dtype.kind == "f" and abs(stored) != np.inf):
            if is_float and not target.is_chosen and _DOUBLE(stored) != _DOUBLE(number):
                raise _narrowed(key, type_, number)
            return data
    raise _misfit(key, type_, value)


def column_type(key: str, values: Array, present: Array | None) -> str | None:
    """The type for a new key, or None if no value is present."""
    if values.dtype != object:
        return _dtype_type(key, values.dtype)
    given = values.ravel() if present is None else values[present]
    found = {cell_type(key, value) for value in given}
    if len(found) <= 1:
        return next(iter(found), None)
    if found & {"f32", "f64"}:
        return "f64"
    return "u64" if "u64" in found else "i64"


def _cast(key: str, target: Target, values: Array) -> Array:
    with np.errstate(all="ignore"):
        stored = values.astype(DTYPES[target.type])
        back = stored.astype(values.dtype)
        if stored.dtype.kind == values.dtype.kind == "f":
            wrong = np.isinf(stored) & ~np.isinf(values)
        else:
            wrong = (back != values) | (stored != values)
            # Where a cast saturates, as on Arm, a float just past the integers comes back equal.
            for floats, integers in (stored, values), (values, stored):
                if floats.dtype.kind == "f" and integers.dtype.kind in "iu":
                    wrong |= floats >= np.float64(np.iinfo(integers.dtype).max + 1)
    if wrong.any():
        raise _misfit(key, target.type, values[wrong][0].item())
    if values.dtype.kind == "f" and not target.is_chosen and (
            values.itemsize > stored.itemsize or stored.dtype.kind != "f"):
        bits = f"u{values.itemsize}"
        for value in values[back.view(bits) != values.view(bits)][:1]:
            raise _narrowed(key, target.type, value.item())
    return stored


def strings(items: Iterable[bytes]) -> Array:
    """An array of logctl_str. The bytes lie behind it in one allocation, which it keeps alive."""
    items = list(items)
    sizes = np.array([len(item) for item in items], np.uintp)
    head = 2 * sizes.nbytes
    memory = np.frombuffer(bytearray(head) + b"".join(items), np.uint8)
    pairs: Array = memory[:head].view(np.uintp).reshape(-1, 2)
    pairs[:, 0] = np.cumsum(sizes) - sizes + np.uintp(memory.ctypes.data + head)
    pairs[:, 1] = sizes
    return pairs


def column(key: str, target: Target, values: Array, present: Array | None) -> Array:
    """Values of one dimension, as logctl_set_column takes them."""
    type_ = target.type
    if present is not None and values.dtype != DTYPES[type_]:
        kept = values[present]
        values = np.zeros(len(values), object if type_ == "str" else values.dtype)
        values[present] = kept
    if type_ == "str":
        pairs = strings(cell(key, target, value) if present is None or present[i] else b""
                        for i, value in enumerate(values.tolist()))
        return pairs.reshape(-1).view(STRINGS)
    if values.dtype == object or _dtype_type(key, values.dtype) == "str":
        cells = (cell(key, target, value if present is None or present[i] else 0)
                 for i, value in enumerate(values))
        return np.frombuffer(b"".join(cells), DTYPES[type_])
    if values.dtype != DTYPES[type_]:
        values = _cast(key, target, values)
    return np.require(values, requirements=["C", "A"]).view(DTYPES[type_])
