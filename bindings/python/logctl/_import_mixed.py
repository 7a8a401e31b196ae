"""An xarray Dataset or an HDF5 group as the command records NetCDF: a grid for each shape."""

import importlib
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, Iterable, Iterator, Mapping

import numpy as np

from . import _import, _packed
from ._abi import Error
from ._convert import Array
from ._progress import Progress
from ._writer import Writer


@dataclass
class Variable:
    array: Any
    axes: list[str | None]  # None where the axis has no name
    time_axis: int | None = None


def _is_dataset(source: Any) -> bool:
    return hasattr(source, "data_vars")


def _walk(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, member in group.items():
        if isinstance(member, Mapping):
            yield from _walk(member, f"{prefix}{name}/")
        elif getattr(member, "shape", None) is not None:
            # NetCDF-4 stores a dimension without coordinates as an array that holds nothing.
            if "is a netCDF dimension but not" not in str(member.attrs.get("NAME")):
                yield prefix + name, member


def is_mixed(source: Any, keys: Any, tick: Any, names_table: bool, grid: bool) -> bool:
    """Whether the source is to be recorded here, and not as one table."""
    if _is_dataset(source):
        if not (names_table or grid):
            return True
        arrays = dict(source.data_vars)
    elif hasattr(source, "visititems"):
        arrays = dict(_walk(source))
    else:
        return False
    shapes = [array.shape for name, array in arrays.items()
              if not (isinstance(tick, str) and name == tick)]
    return keys is None and (
        any("/" in str(name) for name in arrays) or not all(shapes)
        or len({shape[0] for shape in shapes}) > 1
        or len({shape[1:] if grid else shape[1] for shape in shapes if len(shape) > 1}) > 1)


def _of_xarray(name: str, variable: Any) -> Variable:
    """Times become the numbers that a file would hold."""
    is_date = variable.dtype == object and variable.size and hasattr(variable.values.flat[0], "day")
    if variable.dtype.kind in "mM" or is_date:
        encode = importlib.import_module("xarray.conventions").encode_cf_variable
        variable = encode(variable, name=name)
    return Variable(variable, [str(axis) for axis in variable.dims])


def _of_hdf5(name: str, array: Any) -> Variable:
    if array.is_scale and len(array.shape) == 1:
        return Variable(array, [name])
    return Variable(array, [axis[0].name.lstrip("/") if len(axis) else axis.label or None
                            for axis in array.dims])


def variables(source: Any, keys: Iterable[str] | None) -> dict[str, Variable]:
    if not _is_dataset(source):
        return {name: _of_hdf5(name, array) for name, array in _walk(source)}
    if keys is not None:
        names = [keys] if isinstance(keys, str) else list(keys)
        for name in set(names) - set(source.variables):
            raise Error(f"the data has no array {name}, only {', '.join(map(str, source))}")
        source = source[names]
    return {str(name): _of_xarray(name, array) for name, array in source.variables.items()}


def _time_name(source: Any, found: dict[str, Variable]) -> str | None:
    unlimited = set(getattr(source, "encoding", {}).get("unlimited_dims", ()))
    for variable in found.values():
        limits = getattr(variable.array, "maxshape", ())
        unlimited |= {axis for axis, limit in zip(variable.axes, limits) if limit is None}

    def likeness(axis: str) -> int:
        attributes = found[axis].array.attrs if axis in found else {}
        return 2 * (axis in unlimited) + (axis in ("time", "Time") or attributes.get("axis") == "T"
                                          or " since " in str(attributes.get("units")))

    axes = [axis for variable in found.values() for axis in variable.axes if axis]
    return max(axes, key=likeness) if any(map(likeness, axes)) else None


def mark_time(source: Any, found: dict[str, Variable], tick: Any) -> int:
    """Sets each variable's time axis, and gives the number of ticks."""
    if not found:
        raise Error("the data has no arrays to record")
    if isinstance(tick, str) and (tick not in found or len(found[tick].axes) != 1):
        raise Error(f"the data has no array {tick} of shape (T,), only {', '.join(found)}")
    name = found[tick].axes[0] if isinstance(tick, str) else _time_name(source, found)
    if name is not None or (tick is None and _is_dataset(source)):
        for variable in found.values():
            variable.time_axis = variable.axes.index(name) if name in variable.axes else None
    else:
        # With no name to go by, time is the first axis that most of the cells share.
        cells: Counter[int] = Counter()
        for variable in found.values():
            if shape := variable.array.shape:
                cells[shape[0]] += math.prod(shape)
        given = found[tick].array if isinstance(tick, str) else tick
        count = len(given) if given is not None else max(cells, key=cells.__getitem__, default=1)
        for variable in found.values():
            variable.time_axis = 0 if variable.array.shape[:1] == (count,) else None
    return max((int(variable.array.shape[variable.time_axis]) for variable in found.values()
                if variable.time_axis is not None), default=1)


def _table(variable: Variable, stem: str) -> str:
    axes = [(name, size) for axis, (name, size)
            in enumerate(zip(variable.axes, variable.array.shape)) if axis != variable.time_axis]
    if all(name for name, _ in axes):
        return "_".join(str(name) for name, _ in axes).replace(".", "_") or "globals"
    return f"{stem}_" + "x".join(str(size) for _, size in axes)


def _describe(writer: Writer, source: Any, found: dict[str, Variable], stem: str) -> None:
    for owner, holder in [("", source), *((name, each.array) for name, each in found.items())]:
        for name, value in holder.attrs.items():
            if name not in ("DIMENSION_LIST", "REFERENCE_LIST"):
                writer.set_meta(f"{owner}:{name}", ", ".join(map(str, np.ravel(value))))
    keys = {name: f"{_table(variable, stem)}.{name}" for name, variable in found.items()
            if variable.axes == [name]}
    time = [keys[name] for name in keys if found[name].time_axis == 0]
    for variable in found.values():
        listed = [keys.get(name or "", "") for axis, name in enumerate(variable.axes)
                  if axis != variable.time_axis] + time
        if any(listed):
            writer.set_meta(f"coordinates.{_table(variable, stem)}", ",".join(listed))


def _write(writer: Writer, table: str, name: str, cells: Array) -> None:
    if cells.ndim == 0:
        writer.set_columns(table, None, **{name: cells.reshape(1)})
    elif cells.size > 0:
        writer.set_grid(table, **{name: cells})


def record(writer: Writer, source: Any, found: dict[str, Variable], ticks: Array, stem: str,
           meter: Progress) -> None:
    _describe(writer, source, found, stem)
    tables = {name: _table(variable, stem) for name, variable in found.items()}
    arrays = {name: _packed.unpacked(name, variable.array) for name, variable in found.items()}
    timed = {name: each.time_axis for name, each in found.items() if each.time_axis is not None}
    for name in found:
        if name not in timed:
            _write(writer, tables[name], name, np.asanyarray(arrays[name][...]))
    size = sum(math.prod(arrays[name].shape) * arrays[name].dtype.itemsize for name in timed)
    step = max(1, _import.PIECE_BYTES * len(ticks) // max(1, size))
    for start in range(0, len(ticks), step):
        span = slice(start, start + step)
        slabs = {name: np.moveaxis(np.asanyarray(arrays[name][(slice(None),) * axis + (span,)]),
                                   axis, 0) for name, axis in timed.items()}
        for i, tick in enumerate(ticks[span].tolist()):
            for name, slab in slabs.items():
                _write(writer, tables[name], name, slab[i, ...])
            writer.end_tick(tick)
            meter.update(start + i)
