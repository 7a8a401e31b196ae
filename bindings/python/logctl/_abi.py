"""The public header, restated for ctypes. Every call through it releases the GIL."""

import ctypes
import operator
import os
import struct
from ctypes import (POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32,
                    c_uint64, c_void_p)
from typing import Any, Iterable, SupportsIndex

import numpy as np

END, DISCARDED, AGAIN = 1, 2, 3
INVALID, MISSING, DAMAGED, CHANGED, RANGE = -1, -5, -8, -9, -10
FORMAT = -6
STRING_RIDS, EVENTS = 1, 2

# In the order of logctl_type, which counts from 1.
TYPES = ("", "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "str",
         "tag")
DTYPES: dict[str, "np.dtype[Any]"] = dict(zip(TYPES[1:], map(np.dtype, "?bhiqBHIQfdO?")))

Cell = bool | int | float | str | None


class Error(Exception):
    """A failure, with the library's message. `status` is its logctl_status."""

    def __init__(self, message: str, status: int = INVALID) -> None:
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


class Str(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t)]


class Payload(ctypes.Structure):
    """The union in logctl_value, as its larger member: ctypes cannot pass a union by value."""
    _fields_ = [("bits", c_uint64), ("size", c_size_t)]


class Value(ctypes.Structure):
    _fields_ = [("type", c_int), ("present", c_bool), ("payload", Payload)]

    def get(self) -> Cell:
        if not self.present:
            return None
        name = TYPES[self.type]
        if name == "str":
            return decode(ctypes.string_at(self.payload.bits, self.payload.size))
        if name == "tag":
            return True
        value: Cell = struct.unpack_from(DTYPES[name].char, bytes(self.payload))[0]
        return value


class TableInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("flags", c_uint32), ("key_count", c_uint32),
                ("keys", POINTER(c_uint32)), ("rank", c_uint32), ("shape", POINTER(c_uint64))]


class Label(ctypes.Structure):
    _fields_ = [("value", c_int64), ("name", c_char_p)]


class KeyInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("column", c_char_p), ("table", c_uint32), ("type", c_int),
                ("system", c_char_p), ("system_order", c_uint32), ("precision", c_double),
                ("is_cosmetic", c_bool), ("vector", c_char_p), ("component", c_uint32),
                ("rank", c_uint32), ("shape", POINTER(c_uint64)), ("label_count", c_size_t),
                ("labels", c_void_p), ("is_binary", c_bool), ("is_half", c_bool),
                ("scale", c_uint64), ("is_reference", c_bool), ("refers_to", c_char_p)]


class Build(ctypes.Structure):
    _fields_ = [("first", c_uint64), ("last", c_uint64), ("facts", Str)]


class Precision(ctypes.Structure):
    _fields_ = [("keys", c_char_p), ("step", c_double)]


class WriterOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("buffer_bytes", c_size_t), ("flush_ms", c_uint32),
                ("keyframe_spacing", c_uint32), ("segment_values", c_uint64),
                ("keep_ticks", c_uint64), ("workers", c_uint32), ("rollback_ticks", c_uint32),
                ("keep_hashes", c_bool), ("unused", c_bool * 7), ("overwrite", c_bool),
                ("all_or_nothing", c_bool), ("resume", c_bool), ("in_memory", c_bool),
                ("has_keep_until", c_bool), ("keep_until", c_uint64)]


class LogInfo(ctypes.Structure):
    _fields_ = [("path", c_char_p), ("format_version", c_uint32), ("writer", c_int),
                ("tick_count", c_uint64), ("first_tick", c_uint64), ("last_tick", c_uint64),
                ("file_bytes", c_uint64), ("first_hashed_tick", c_uint64),
                ("first_unconfirmed", c_uint64), ("last_unconfirmed", c_uint64),
                ("refusal", c_char_p), ("refusal_tick", c_uint64), ("is_stale", c_bool),
                ("has_trail", c_bool), ("last_hashed_tick", c_uint64),
                ("part_count", c_size_t), ("parts", POINTER(c_char_p)), ("is_uneven", c_bool)]


class Hashes(ctypes.Structure):
    _fields_ = [("count", c_size_t), ("ticks", c_void_p), ("hashes", c_void_p)]


class Sizes(ctypes.Structure):
    _fields_ = [("key_bytes", c_void_p), ("table_bytes", c_void_p), ("tick_bytes", c_uint64),
                ("keyframe_count", c_size_t), ("keyframe_ticks", POINTER(c_uint64))]


class Rows(ctypes.Structure):
    _fields_ = [("count", c_size_t), ("rids", c_void_p), ("names", c_void_p)]


class Column(ctypes.Structure):
    _fields_ = [("key", c_uint32), ("type", c_int), ("count", c_size_t), ("values", c_void_p),
                ("mask", c_void_p)]


class WindowOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("keys", POINTER(c_uint32)), ("key_count", c_size_t),
                ("rids", POINTER(c_uint64)), ("names", POINTER(Str)), ("rid_count", c_size_t),
                ("having", POINTER(c_uint32)), ("having_count", c_size_t),
                ("without", POINTER(c_uint32)), ("without_count", c_size_t),
                ("start_at_from", c_bool), ("every", c_uint64), ("batch_bytes", c_size_t),
                ("progress", c_void_p), ("context", c_void_p), ("where", c_char_p)]


class WindowPart(ctypes.Structure):
    _fields_ = [("table", c_uint32), ("options", POINTER(WindowOptions))]


class ArrowField(ctypes.Structure):
    """From arrow_stream.c."""
    _fields_ = [("name", c_char_p), ("type", c_int), ("is_binary", c_bool), ("rank", c_uint32),
                ("shape", c_uint64 * 8)]


class Batch(ctypes.Structure):
    _fields_ = [("tick_count", c_size_t), ("ticks", c_void_p), ("offsets", c_void_p),
                ("row_ticks", c_void_p), ("rows", POINTER(Rows)), ("column_count", c_size_t),
                ("columns", POINTER(POINTER(Column)))]


class HistoryOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("keys", POINTER(c_uint32)), ("key_count", c_size_t),
                ("phases", c_bool), ("progress", c_void_p), ("context", c_void_p)]


class Change(ctypes.Structure):
    _fields_ = [("tick", c_uint64), ("kind", c_int), ("key", c_uint32), ("before", Value),
                ("after", Value), ("phase", c_char_p)]


class CursorOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("keys", POINTER(c_uint32)), ("key_count", c_size_t)]


class KeyChanges(ctypes.Structure):
    _fields_ = [("rows", Rows), ("before", Column), ("after", Column)]


class TableChanges(ctypes.Structure):
    _fields_ = [("table", c_uint32), ("born", Rows), ("deleted", Rows)]


class Changes(ctypes.Structure):
    _fields_ = [("key_count", c_size_t), ("keys", POINTER(KeyChanges)),
                ("table_count", c_size_t), ("tables", POINTER(TableChanges))]


class FinderOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("condition", c_char_p), ("nan", c_bool), ("table", c_char_p),
                ("keys", POINTER(c_char_p)), ("key_count", c_size_t), ("limit", c_size_t),
                ("progress", c_void_p), ("context", c_void_p)]


class TableRows(ctypes.Structure):
    _fields_ = [("table", c_uint32), ("rows", Rows)]


class FoundCell(ctypes.Structure):
    _fields_ = [("table", c_uint32), ("key", c_uint32), ("rid", Value), ("value", Value)]


class Finding(ctypes.Structure):
    _fields_ = [("tick", c_uint64), ("row_count", c_uint64), ("table_count", c_size_t),
                ("tables", POINTER(TableRows)), ("cell_count", c_size_t),
                ("cells", POINTER(FoundCell))]


class Tolerance(ctypes.Structure):
    _fields_ = [("keys", c_char_p), ("kind", c_int), ("bound", c_double)]


class CompareOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("t0", c_uint64), ("t1", c_uint64), ("has_t1", c_bool),
                ("overlap", c_bool), ("common_ticks", c_bool), ("limit", c_size_t),
                ("progress", c_void_p), ("context", c_void_p),
                ("keys", POINTER(c_char_p)), ("key_count", c_size_t),
                ("ignore", POINTER(c_char_p)), ("ignore_count", c_size_t),
                ("tolerances", POINTER(Tolerance)), ("tolerance_count", c_size_t),
                ("offset", c_int64), ("follow", c_bool), ("cosmetic", c_bool),
                ("kept_hashes", c_bool), ("rids", POINTER(Value)), ("rid_count", c_size_t),
                ("sort", c_int)]


class Run(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("log", c_void_p), ("name", c_char_p), ("count", c_size_t),
                ("ticks", POINTER(c_uint64)), ("hashes", POINTER(c_uint64)), ("keys", c_void_p),
                ("key_count", c_size_t), ("ignore", c_void_p), ("ignore_count", c_size_t),
                ("events_sorted", c_bool)]


class ReportOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("format", c_int), ("hex_rids", c_bool), ("terminal", c_bool),
                ("typed", c_bool), ("has_limit", c_bool), ("limit", c_size_t)]


class CopyOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("resume", c_bool), ("progress", c_void_p),
                ("context", c_void_p), ("overlay", c_void_p), ("trail", c_bool)]


class Damage(ctypes.Structure):
    _fields_ = [("message", c_char_p), ("loses_ticks", c_bool), ("first_tick", c_uint64),
                ("last_tick", c_uint64)]


class CheckOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("report", c_void_p), ("progress", c_void_p),
                ("context", c_void_p)]


lib = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "liblogctl-python.so"))


def _check(status: Any, *_: Any) -> Any:
    if status < 0:
        raise Error(lib.logctl_error().decode(errors="replace"), status)
    return status


def _declare() -> None:
    ptr, text, u32, u64, size = c_void_p, c_char_p, c_uint32, c_uint64, c_size_t
    status = c_int
    # The result, then the arguments.
    signatures: dict[str, tuple[Any, ...]] = {
        "error": (text,),
        "version": (text,),
        "type_parse": (status, text, ptr),
        "table_count": (u32, ptr),
        "key_count": (u32, ptr),
        "table_at": (POINTER(TableInfo), ptr, u32),
        "key_at": (POINTER(KeyInfo), ptr, u32),
        "meta_name": (text, ptr, u32),
        "meta": (text, ptr, text),
        "find_build": (None, ptr, u64, ptr),
        "writer_open_built": (status, text, text, ptr, ptr),
        "writer_close": (status, ptr),
        "writer_codebook": (ptr, ptr),
        "writer_last_tick": (c_bool, ptr, ptr),
        "declare_table": (status, ptr, text, u32, ptr),
        "declare_key": (status, ptr, text, c_int, ptr),
        "declare_system": (status, ptr, u32, text, u32),
        "declare_vector": (status, ptr, text, c_int, ptr, u32, ptr),
        "declare_grid": (status, ptr, u32, ptr, u32),
        "declare_labels": (status, ptr, u32, ptr, size),
        "declare_binary": (status, ptr, u32),
        "declare_half": (status, ptr, u32),
        "declare_reference": (status, ptr, u32, text),
        "declare_fixed": (status, ptr, u32, u64),
        "declare_cosmetic": (status, ptr, u32),
        "py_arrow_present": (c_bool, ptr, ptr),
        "py_arrow_values": (None, text, ptr, ptr, size, ptr),
        "set_precisions": (status, ptr, ptr, size),
        "set_meta": (status, ptr, text, text),
        "set": (status, ptr, u32, u64, ptr),
        "set_block": (status, ptr, u32, ptr, ptr, ptr, ptr),
        "set_str": (status, ptr, u32, u64, text, size),
        "unset": (status, ptr, u32, u64),
        "delete": (status, ptr, u32, u64),
        "clear": (status, ptr, u32),
        "string_rid": (status, ptr, text, size, ptr),
        "emit": (status, ptr, u32, size, ptr),
        "end_phase": (status, ptr, text),
        "end_tick": (status, ptr, u64),
        "discard_tick": (None, ptr),
        "refuse": (None, ptr, text),
        "rewind": (status, ptr, u64),
        "confirm": (status, ptr, u64),
        "writer_hash": (status, ptr, u64, c_bool, ptr),
        "flush": (status, ptr),
        "try_flush": (status, ptr),
        "open": (status, text, ptr),
        "duplicate": (status, ptr, ptr),
        "close": (None, ptr),
        "refresh": (status, ptr),
        "set_workers": (None, ptr, u32),
        "info": (POINTER(LogInfo), ptr),
        "log_codebook": (ptr, ptr),
        "hasher_open": (status, ptr, ptr, POINTER(ptr)),
        "hasher_next": (status, ptr, POINTER(POINTER(Hashes))),
        "hasher_close": (None, ptr),
        "read_hashes": (status, ptr, u64, ptr),
        "measure": (status, ptr, ptr),
        "window_open": (status, ptr, u32, u64, u64, ptr, ptr),
        "window_open_parts": (status, ptr, ptr, size, u64, u64, ptr),
        "window_batch": (POINTER(Batch), ptr, size),
        "window_close": (None, ptr),
        "window_next": (status, ptr, ptr),
        "cursor_open": (status, ptr, ptr, ptr),
        "cursor_close": (None, ptr),
        "cursor_seek": (status, ptr, u64),
        "cursor_changes": (status, ptr, ptr),
        "condition_table": (status, ptr, text, ptr, ptr),
        "finder_open": (status, ptr, u64, u64, ptr, ptr),
        "finder_close": (None, ptr),
        "finder_next": (status, ptr, ptr),
        "history_open": (status, ptr, u32, Value, u64, u64, ptr, ptr),
        "history_close": (None, ptr),
        "history_next": (status, ptr, ptr),
        "compare_open": (status, ptr, ptr, ptr, ptr),
        "compare_open_runs": (status, ptr, ptr, ptr, ptr),
        "hold": (status, ptr, ptr, u64),
        "copy": (status, ptr, u64, u64, ptr, ptr),
        "verify": (status, text, ptr),
        "hash_list_read": (status, ptr, ptr, ptr),
        "hash_list_free": (None, ptr),
        "report_verdict": (status, ptr, ptr, ptr),
        "report_spread": (status, ptr, ptr, ptr),
        "report_free": (None, ptr),
        "compare_close": (None, ptr),
        "compare_verdict": (status, ptr, c_bool, ptr),
        "py_axis_add": (c_bool, ptr, ptr),
        "py_axis_free": (None, ptr),
        "py_is_whole": (c_bool, ptr, ptr),
        "py_place": (c_bool, ptr, ptr, ptr),
        "py_scatter": (size, ptr, ptr, ptr),
        "py_stream_new": (ptr, ptr, ptr, size, ptr),
        "py_use_capsules": (None, ptr),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(lib, "logctl_" + name)
        function.restype = result
        function.argtypes = arguments
        if result is status:
            function.errcheck = _check


_declare()
