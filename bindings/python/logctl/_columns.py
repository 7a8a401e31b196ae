"""Whatever is given as a column or as rids, as arrays that C can take."""

import ctypes
from contextlib import suppress
from typing import Any

import numpy as np
import numpy.ma  # now, since NumPy would otherwise load it in the middle of the first tick

from . import _arrow_column, _convert, _native, _packed
from ._abi import DTYPES, Error, decode, encode, unsigned
from ._convert import Array, Column, Target, masked
from ._native import STRINGS

_ARROW = ("__arrow_c_array__", "__arrow_c_stream__")


def read(key: str, given: Any) -> Column:
    """The values as they are, with a row at each index of their first dimension."""
    if (unpacked := _packed.unpacked(key, given)) is not given:
        given = unpacked[...]
    dtype = getattr(given, "dtype", None)
    # A pandas column of a numpy dtype is numpy's: on the way to Arrow its NaNs would become nulls.
    if not isinstance(dtype, np.dtype):
        if type(given) is list and (column := _python_strings(given)):
            return column
        if any(hasattr(given, name) for name in _ARROW) and str(dtype) != "Object":
            try:
                return _arrow_column.read(key, given)
            except ImportError:
                pass  # pandas without pyarrow
        if hasattr(given, "isna") and dtype is not None:
            plain = getattr(dtype, "numpy_dtype", None)
            if plain is not None and plain.kind in "biuf":
                known = ~np.asarray(given.isna())
                return Column(given.to_numpy(plain, na_value=plain.type(0)),
                              None if known.all() else known)
            given = np.where(given.isna(), np.array(None), np.asarray(given.astype(object)))
    whole = _as_numpy(given)
    if whole.ndim == 0:
        raise Error(f"{key} needs one dimension or more: a value for each row")
    values = np.asarray(whole)
    if isinstance(whole, numpy.ma.MaskedArray) and whole.mask.any():
        present = ~np.broadcast_to(whole.mask, values.shape)
    elif values.ndim == 1 and (column := _numpy_strings(values)):
        return column
    else:
        present = None
    if values.dtype == object:
        has_text = any(isinstance(value, (str, bytes)) for value in values.flat)
        known = np.array([value is not None and not (has_text and _is_nan(value))
                          for value in values.flat], bool).reshape(values.shape)
        if not known.all():
            present = known if present is None else present & known
    return Column(values, present)


def array(key: str, given: Any) -> Array:
    """What `read` gives, as one array whose absent values are masked."""
    if type(given) is np.ndarray:
        return given
    column = read(key, _as_numpy(given) if hasattr(given, "columns") else given)  # a DataFrame
    values = _objects(column)
    return values if column.present is None else masked(values, ~column.present)


def _as_numpy(given: Any) -> Array:
    """Left to itself, numpy would turn a list of mixed values into floats or text."""
    if hasattr(given, "dtype"):
        return np.asanyarray(given)
    if isinstance(given, (list, tuple)) and given and all(
            isinstance(row, np.ndarray) and row.shape == given[0].shape for row in given):
        is_mixed = any(row.dtype != given[0].dtype for row in given)
        stacked: Array = numpy.ma.stack([row.astype(object) for row in given] if is_mixed
                                        else given)
        return stacked
    objects = np.asanyarray(given, object)
    if (kinds := set(map(type, objects.flat))) in ({float}, {int}, {bool}):
        with suppress(OverflowError):
            return objects.astype(kinds.pop())
    return objects


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and value != value


def is_missing_text(target: Target, value: object) -> bool:
    """pandas gives a missing string as NaN."""
    return (target.type == "str" or bool(target.labels)) and _is_nan(value)


def is_vector(value: object) -> bool:
    return isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim > 0)


def one_row(values: dict[str, Any]) -> dict[str, Any]:
    """A row's values as columns."""
    return {name: [None] if value is np.ma.masked else value[None] if isinstance(value, np.ndarray)
            else [value] for name, value in values.items()}


def _python_strings(items: list[Any]) -> Column | None:
    if not isinstance(next((item for item in items if item is not None), None), str):
        return None
    owner = tuple(items)
    strings = np.empty(len(owner), STRINGS)
    absent = _native.point_at_strings(owner, strings.ctypes.data)
    if absent < 0:
        return None
    return Column(strings, strings["logctl_str"] != 0 if absent else None, False, owner)


def _numpy_strings(values: Array) -> Column | None:
    if values.dtype.kind in "OT":
        return _python_strings(values.tolist())
    if values.dtype.kind != "U" or not values.dtype.isnative:
        return None
    codes = np.require(values, requirements=["C", "A"])
    text, strings = np.empty(codes.nbytes, np.uint8), np.empty(len(codes), STRINGS)
    done = _native.encode_strings(codes.ctypes.data, len(codes), codes.itemsize // 4,
                                  text.ctypes.data, strings.ctypes.data)
    return Column(strings, None, False, text) if done else None


def _objects(column: Column) -> Array:
    """The values, with strings as Python's own."""
    if column.values.dtype != STRINGS:
        return column.values
    texts = [decode(ctypes.string_at(*string)) for string in column.values.ravel().tolist()]
    return np.array(texts, object).reshape(column.values.shape)


def new_target(key: str, column: Column) -> Target | None:
    """What a new key would be, or None if the column does not say."""
    values = column.values
    type_ = "str" if values.dtype == STRINGS else _convert.column_type(key, values, column.present)
    if type_ is None:
        return None
    is_half = type_ == "f32" and np.float16 in (values.dtype.type, *map(type, values.flat[:1]))
    return Target(None, type_, values.shape[1:], column.is_binary, is_half=is_half)


def convert(key: str, target: Target, column: Column) -> tuple[Array, Array | None, object]:
    """The values and masks as logctl_py_write takes them, and what keeps their strings alive."""
    values, present, owner = column.values, column.present, column.owner
    shape = (len(values), *target.shape)
    if values.dtype.kind in "fO" and values.size and all(
            is_missing_text(target, value) for value in values.flat):
        present = np.zeros(values.shape, bool)
    if values.shape != shape:
        if len(values) and (values.ndim > 1 or present is None or present.any()):
            needed = f"the shape {shape}" if target.shape else "one dimension"
            raise Error(f"{key} needs {needed}, not the shape {values.shape}")
        values, present = np.full(shape, None), np.zeros(shape, bool)
    if values.dtype == STRINGS and target.type == "str":
        values = np.ascontiguousarray(values)
    else:
        flat = _objects(Column(values, present)).reshape(-1)
        flat = _convert.column(key, target, flat, None if present is None else present.reshape(-1))
        values, owner = flat.reshape(shape), flat
    if target.type == "tag":
        present = values if present is None else values & present
    if present is None or present.size == 0:
        return values, None if present is None else np.zeros(1, np.uint8), owner
    masks = np.packbits(present.reshape(len(present), -1).T, axis=1, bitorder="little")
    return values, np.ascontiguousarray(masks), owner


def joined_rid(parts: Any) -> str:
    """The string that stands for a pair, or for a rid of more parts.

    As in `append --rid-column`, commas and backslashes are escaped only if some part has a comma.
    """
    texts = []
    for part in parts:
        if isinstance(part, (int, np.integer)):
            texts.append(str(int(part)))
        elif isinstance(part, (str, bytes)):
            texts.append(decode(encode(part)))
        else:
            raise Error(f"a part of a rid must be an integer or a string, not {part!r:.60}")
    if any("," in text for text in texts):
        texts = [text.replace("\\", "\\\\").replace(",", "\\,") for text in texts]
    return ",".join(texts)


def plain_rid(rid: Any, grid: tuple[int, ...]) -> int | bytes:
    """Several parts are a grid's coordinates, or else a pair."""
    if isinstance(rid, (str, bytes)):
        return encode(rid)
    if not isinstance(rid, (tuple, list, np.ndarray)) or np.ndim(rid) == 0:
        return unsigned(rid, "a rid")
    if not grid:
        return encode(joined_rid(rid))
    if len(rid) != len(grid) or not all(0 <= part < size for part, size in zip(rid, grid)):
        raise Error(f"{rid} is no place in a grid of shape {grid}")
    return int(np.ravel_multi_index(tuple(rid), grid))


def _whole(what: str, given: Any) -> Column:
    column = read(what, given)
    if column.present is not None:
        raise Error(f"{what} may not be masked or None")
    return column


def rids(table: str, given: Any) -> Column:
    """An array of u64, or of strings."""
    what = f"the rids of {table}"
    if isinstance(given, tuple) and given and all(
            hasattr(part, "__len__") and not isinstance(part, (str, bytes, tuple))
            for part in given):
        parts = [_objects(_whole(what, part)).tolist() for part in given]
        if len(set(map(len, parts))) > 1:
            raise Error(f"{what} have parts of different lengths")
        given = [joined_rid(row) for row in zip(*parts)]
    elif type(given) in (list, range) and set(map(type, given)) == {int} and min(given) >= 0:
        unsigned(max(given), "a rid")
        return Column(np.array(given, np.uint64))
    column = _whole(what, given)
    if column.values.ndim > 2 or column.values.shape[1:] in ((0,), (1,)):
        raise Error(f"{what} need one dimension, or two for pairs, not the shape "
                    f"{column.values.shape}")
    if column.values.ndim == 2 or (column.values.dtype == object and len(column.values)
                                   and all(isinstance(rid, tuple) for rid in column.values)):
        column = read(what, [joined_rid(row) for row in _objects(column).tolist()])
    values = column.values
    if len(values) == 0:
        return Column(np.empty(0, np.uint64))
    if values.dtype == STRINGS:
        return column
    if values.dtype.kind not in "iu":
        kinds = {isinstance(rid, (str, bytes)) for rid in values}
        if len(kinds) > 1:
            raise Error(f"{what} mix strings and numbers")
        if kinds == {True}:
            return Column(_convert.column(what, Target(None, "str"), values, None))
        return Column(np.array([unsigned(rid, "a rid") for rid in values], np.uint64))
    if values.dtype.kind == "i":
        unsigned(values.min(), "a rid")
    return Column(np.require(values, DTYPES["u64"], ["C", "A"]))


def distinct_rids(table: str, given: Any) -> Column:
    column = rids(table, given)
    distinct, counts = np.unique(_objects(column), return_counts=True)
    for rid in distinct[counts > 1][:1].tolist():
        raise Error(f"the rids of {table} hold {rid!r} more than once, so a row would be lost")
    return column
