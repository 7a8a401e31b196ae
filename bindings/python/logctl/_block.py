"""Writing a box of a grid."""

from ctypes import c_ssize_t, c_uint64, c_void_p
from typing import Any, Sequence

import numpy as np

from . import _abi, _columns
from ._abi import DTYPES, Error, lib, unsigned
from ._convert import Array, Column, Target
from ._declarations import Declarations


def _convert(declared: Declarations, key: str, given: Any, rank: int) -> tuple[Target, Array, Any]:
    """The values in the key's own type, and what keeps their strings alive."""
    field = _columns.array(key, given)
    target = declared.find(key)
    if target and target.type not in ("str", "tag") and type(field) is np.ndarray and (
            field.dtype == DTYPES[target.type] and field.shape[rank:] == target.shape
            and 0 not in field.strides):
        return target, field, None
    column: Column = _columns.read(key, field.reshape(-1, *field.shape[rank:]))
    target = target or _columns.new_target(key, column)
    values, absent, owner = _columns.convert(key, target, column) if target else (field, (), None)
    if target is None or absent is not None:
        raise Error(f"{key}: a block needs a value in every cell; use set_columns")
    return target, values.reshape(field.shape), owner


def write_block(writer: c_void_p, declared: Declarations, table: str, start: Sequence[int],
                fields: dict[str, Any]) -> None:
    grid = declared.grid_shape(table)
    if not grid:
        raise Error(f"{table} is no grid; first call declare_table({table!r}, shape=...)")
    first = [unsigned(index, "an index") for index in np.atleast_1d(start).tolist()]
    rank, blocks = len(grid), {}
    for name, given in fields.items():
        key, box = f"{table}.{name}", np.shape(given)[:len(grid)]
        if len(first) != rank or len(box) != rank or any(
                index + size > end for index, size, end in zip(first, box, grid)):
            raise Error(f"{key}: the shape {box} from {tuple(first)} does not fit the grid {grid}")
        if all(box):
            blocks[key] = _convert(declared, key, given, rank)
    for key, (target, values, _) in blocks.items():
        for number, component in enumerate(np.ndindex(target.shape), declared.number(key, target)):
            index: Any = (..., *component)
            cells = values[index]
            lib.logctl_set_block(writer, number, _abi.array(c_uint64, first),
                                 _abi.array(c_uint64, cells.shape), cells.ctypes.data,
                                 _abi.array(c_ssize_t, cells.strides))
