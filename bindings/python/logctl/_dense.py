"""One column of a window as an array of ticks by rows. The loops are in dense.c."""

import ctypes
import math
from contextlib import suppress
from ctypes import POINTER, byref
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from . import _abi, _convert, _raw
from ._abi import DTYPES, Error, lib
from ._batch import copy_array, copy_column
from ._codebook import Field
from ._convert import Array
from ._query import Query

_THREAD_TICKS = 16  # A thread's own memory is less than so many ticks of the result.


class Axes(NamedTuple):
    ticks: Array
    rids: Array | None  # None for a whole grid, whose rids are its indexes


def find_axes(query: Query) -> Axes:
    """A pass that decodes the rows, and no column."""
    is_grid = bool(query.table.shape) and query.rids is None
    ticks, axis = [np.empty(0, np.uint64)], _raw.Rows()
    try:
        for lent in (replace(query, rids=[]) if is_grid else query).only([]).lend("finding rows"):
            ticks.append(copy_array(lent.ticks, lent.tick_count, "u64"))
            if not is_grid and not lib.logctl_py_axis_add(byref(axis), byref(lent)):
                raise MemoryError
        if query.table.string_rids:
            names = axis.names[:axis.count]
            rids = np.array([_abi.decode(ctypes.string_at(n.data, n.size)) for n in names], object)
        else:
            rids = copy_array(axis.rids, axis.count, "u64")
    finally:
        lib.logctl_py_axis_free(byref(axis))
    return Axes(np.concatenate(ticks), None if is_grid else rids)


def read_dense(query: Query, axes: Axes, name: str, field: Field, fill: Any) -> Array:
    query = query.only(field.columns)
    table, width = query.table, len(field.columns)
    rows = table.shape if axes.rids is None else (len(axes.rids),)
    axis = _raw.Rows(math.prod(rows))
    if axes.rids is not None and table.string_rids:
        names = _convert.strings(map(_abi.encode, axes.rids))
        axis.names = names.ctypes.data_as(POINTER(_raw.Str))
    elif axes.rids is not None:
        axis.rids = axes.rids.ctypes.data_as(POINTER(ctypes.c_uint64))

    out = np.empty((len(axes.ticks), axis.count, width), DTYPES[field.key.type])
    fill = False if field.key.type == "tag" else fill
    if fill is not None:
        out[...] = _fitted(fill, name, field.key.type)
    counts = []

    def place(lent: _raw.Batch) -> None:
        start = int(axes.ticks.searchsorted(np.uint64(lent.ticks[0])))
        part = out[start:start + lent.tick_count]
        if len(part) < lent.tick_count or axes.ticks[start] != lent.ticks[0]:
            return  # Pruning has moved the tick from which `every` counts.
        counts.append(lent.tick_count)
        is_whole = field.key.type != "str" and lib.logctl_py_is_whole(byref(axis), byref(lent))
        places = np.empty(0 if is_whole else lent.rows[0].count, np.uintp)
        if not (is_whole or lib.logctl_py_place(byref(axis), byref(lent), places.ctypes.data)):
            raise Error(f"{query.path}: {table.name} has a row outside the shape {rows}; read its "
                        f"rows with window[{name!r}]")
        if _scatter(lent, field, places, part) < part.size and fill is None:
            raise Error(f"{query.path}: {table.name}.{name} is absent from some rows at some "
                        "ticks; say what stands for those with fill=, such as 0 or numpy.nan")

    query.share(f"reading {name}", 1 + len(out) // _THREAD_TICKS, place)
    if sum(counts) < len(out):
        raise Error(f"{query.path} was pruned after it was opened; open it again", _raw.E_CHANGED)
    return out.reshape(len(out), *rows, *field.shape)


def _fitted(fill: Any, name: str, type_: str) -> Any:
    with suppress(ValueError, TypeError, OverflowError), np.errstate(all="ignore"):
        value = np.array(fill, DTYPES[type_])
        if value.ndim == 0 and (value.dtype.kind in "fO" or value.item() == fill):
            return value
    raise Error(f"fill={fill!r} does not fit {name} ({type_})")


def _scatter(lent: _raw.Batch, field: Field, places: Array, out: Array) -> int:
    if field.key.type != "str":
        address = places.ctypes.data if len(places) else None
        return int(lib.logctl_py_scatter(byref(lent), address, out.ctypes.data))
    placed = 0
    for i in range(lent.column_count):
        values, mask = copy_column(lent.columns[i][0], field.key)
        out.reshape(-1, lent.column_count)[places[mask], i] = values[mask]
        placed += int(mask.sum())
    return placed
