"""The library, through ctypes. Every call through it releases the GIL."""

import ctypes
import operator
import os
import struct
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, Iterable, SupportsIndex

import numpy as np

from . import _raw

# In the order of logctl_type, which counts from 1.
TYPES = ("", "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "str",
         "tag")
DTYPES: dict[str, "np.dtype[Any]"] = dict(zip(TYPES[1:], map(np.dtype, "?bhiqBHIQfdO?")))

Cell = bool | int | float | str | None


class Error(Exception):
    """A failure, with the library's message. `status` is its logctl_status."""

    def __init__(self, message: str, status: int = _raw.E_INVALID) -> None:
        super().__init__(message)
        self.status = status


def decode(data: bytes) -> str:
    """A log's strings are any bytes. Those that are not UTF-8 are restored by encode."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else str.encode(text, "utf-8", "surrogateescape")


def c_string(text: str | bytes) -> bytes:
    data = encode(text)
    if b"\0" in data:
        raise Error(f"{text!r} has a NUL character, which only values and rids may have")
    return data


def unsigned(number: SupportsIndex, what: str, bits: int = 64) -> int:
    """Checks the range, since ctypes would silently wrap a number outside it."""
    value = operator.index(number)
    if not 0 <= value < 1 << bits:
        raise Error(f"{what} must be from 0 to 2^{bits} - 1, not {value}")
    return value


def array(element: Any, values: Iterable[Any]) -> Any:
    items = list(values)
    return (element * len(items))(*items)


def value_of(type_: str, bits: int, size: int = 0) -> _raw.Value:
    """For a str, `bits` is its address."""
    return _raw.Value(TYPES.index(type_), True, _raw.Str(bits, size))


def cell_of(value: _raw.Value) -> Cell:
    if not value.present:
        return None
    name = TYPES[value.type]
    if name == "str":
        return decode(ctypes.string_at(value.as_.data or 0, value.as_.size))
    if name == "tag":
        return True
    cell: Cell = struct.unpack_from(DTYPES[name].char, bytes(value.as_))[0]
    return cell


class ArrowField(ctypes.Structure):
    """From arrow_stream.c."""
    _fields_ = [("name", c_char_p), ("type", c_int), ("is_binary", c_bool), ("rank", c_uint32),
                ("shape", c_uint64 * 8)]


lib = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "liblogctl-python.so"))


def _check(status: Any, *_: Any) -> Any:
    if status < 0:
        raise Error(lib.logctl_error().decode(errors="replace"), status)
    return status


def _declare() -> None:
    ptr, text, size = c_void_p, c_char_p, c_size_t
    # Those of the package's own C files.
    own: dict[str, tuple[Any, ...]] = {
        "logctl_py_arrow_present": (c_bool, ptr, ptr),
        "logctl_py_arrow_values": (None, text, ptr, ptr, size, ptr),
        "logctl_py_axis_add": (c_bool, ptr, ptr),
        "logctl_py_axis_free": (None, ptr),
        "logctl_py_is_whole": (c_bool, ptr, ptr),
        "logctl_py_place": (c_bool, ptr, ptr, ptr),
        "logctl_py_scatter": (size, ptr, ptr, ptr),
        "logctl_py_stream_new": (ptr, size, ptr, ptr, size, ptr),
        "logctl_py_use_capsules": (None, ptr),
    }
    for name, (result, *arguments) in (_raw.SIGNATURES | own).items():
        function = getattr(lib, name)
        function.restype = result
        function.argtypes = arguments
        if result is c_int:
            function.errcheck = _check


_declare()
