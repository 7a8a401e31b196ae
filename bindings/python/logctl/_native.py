"""The calls of write_arrays.c. They look at Python's objects, so they are entered with the GIL."""

import ctypes
import struct
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_ssize_t, c_uint64, c_void_p, py_object
from typing import Any, Iterable

import numpy as np

from ._abi import Error, array, lib

# An array of logctl_str. C knows it by the first field's name.
STRINGS = np.dtype([("logctl_str", np.uintp), ("size", np.uintp)])

# The functions of struct py_api, in its order.
_API = ("PyObject_Type", "Py_DecRef", "PyTuple_Size", "PyTuple_GetItem", "PyUnicode_AsUTF8AndSize",
        "PyObject_GetBuffer", "PyBuffer_Release", "PyErr_Clear", "PyEval_SaveThread",
        "PyEval_RestoreThread")


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)(("logctl_py_" + name, lib))


_function("use_api", None, c_void_p)(array(c_void_p, [
    id(None), id(np.ndarray), *(ctypes.cast(ctypes.pythonapi[name], c_void_p) for name in _API)]))
point_at_strings = _function("point_at_strings", c_ssize_t, py_object, c_void_p)
encode_strings = _function("encode_strings", c_bool, c_void_p, c_size_t, c_size_t, c_void_p,
                           c_void_p)
write = _function("write", c_int, c_void_p, c_char_p, py_object, py_object, py_object)
tick = _function("tick", c_ssize_t, c_void_p, c_void_p, py_object, c_uint64)


def plan(table: int, replaces: bool, keys_and_ranks: Iterable[tuple[int, int]]) -> bytes:
    """A struct write_plan."""
    columns = [struct.pack("II", *column) for column in keys_and_ranks]
    return struct.pack("III", table, replaces, len(columns)) + b"".join(columns)


def failure(status: int) -> Error:
    """Why `write` or `tick` gave this status. They set no message for their own want of memory."""
    text = "out of memory" if status == -3 else lib.logctl_error().decode(errors="replace")
    return Error(text, status)
