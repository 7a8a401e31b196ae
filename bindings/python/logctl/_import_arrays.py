"""Making a log from arrays whose first axis is time, a slab of ticks at a time."""

import importlib
import math
import os
import zipfile
from contextlib import ExitStack
from typing import IO, Any, Iterable, Mapping

import numpy as np

from . import _columns, _convert, _import, _import_mixed, _packed
from ._abi import Error
from ._convert import Array, masked
from ._handle import Path
from ._progress import Progress, Show
from ._writer import Writer

_SCALARS = "globals"


def from_arrays(path: Path, data: Mapping[str, Any] | Path, *, tick: Any = None, rid: Any = None,
                keys: Iterable[str] | None = None, table: str = "data", grid: bool = False,
                overwrite: bool = False, progress: Show = None, **options: Any) -> None:
    """Makes a log from arrays of shape (T, N, ...), or (T, H, W) if `grid`.

    `data` maps names to arrays, or is the path of an HDF5, NetCDF-4, npz or npy file. `keys`
    chooses among them. `tick`, of shape (T,), and `rid`, of shape (N,) or (T, N), are arrays or
    their names; both count from 0 by default. Arrays of shape (T,) go to the one-row table
    `globals`. The other options are those of Writer.

    An xarray Dataset, or an HDF5 group whose arrays do not fit one table, gets a grid for each
    shape of array. Those without the time axis are set once.

    Where axes have no names, time is that of `tick` or else the first that most cells share, and a
    grid is named after its shape, as data_64x32. `rid`, `table` or `grid` asks for one table
    instead.

    Masked values are absent, as is a _FillValue or missing_value other than NaN. scale_factor and
    add_offset are applied. Memory holds a slab of 16 MiB or one tick, but an npz member in
    Fortran's order is read whole. The log appears as from_arrow's does.
    """
    with ExitStack() as stack:
        source = _open(data, stack)
        if rid is None and _import_mixed.is_mixed(source, keys, tick, table != "data", grid):
            variables = _import_mixed.variables(source, keys)
            count = _import_mixed.mark_time(source, variables, tick)
            given = variables[tick].array if isinstance(tick, str) else tick
            ticks = _ticks(None if given is None else _sliceable("tick", given), count)
            writer = stack.enter_context(_import.new_log(path, overwrite, options))
            meter = stack.enter_context(Progress("from_arrays", 0, count, progress))
            return _import_mixed.record(writer, source, variables, ticks, table, meter)
        if keys is None:
            named = [name for name in (tick, rid) if isinstance(name, str)]
            keys = [name for name in source if name not in named]
        arrays: dict[str, Any] = {}
        for name in [keys] if isinstance(keys, str) else keys:
            column = name.rpartition("/")[2]
            if column in arrays:
                raise Error(f"two arrays are called {column}; pass a dict that names them apart")
            arrays[column] = _sliceable(name, _find(source, name, stack))
        tick, rid = (None if given is None else
                     _sliceable(what, _find(source, given, stack) if isinstance(given, str)
                                else given) for what, given in (("tick", tick), ("rid", rid)))
        ticks = _ticks(tick, _count_ticks(arrays, grid))
        rows = {name: array for name, array in arrays.items() if len(array.shape) > 1}
        if rid is not None:
            if grid or not rows:
                raise Error("rid is for arrays of shape (T, N, ...), without grid=True")
            shape = next(iter(rows.values())).shape[:2]
            if rid.shape not in (shape, shape[1:]):
                raise Error(f"rid has the shape {rid.shape}, not {shape[1:]} or {shape}")
        moving = rid is not None and len(rid.shape) == 2
        rids = None if rid is None or moving else _rids(rid[:], "rid")

        tick_bytes = sum(math.prod(array.shape[1:]) * array.dtype.itemsize
                         for array in arrays.values())
        step = max(1, _import.PIECE_BYTES // max(1, tick_bytes))
        writer = stack.enter_context(_import.new_log(path, overwrite, options))
        for name, array in arrays.items():
            _declare_enum(writer, f"{table if name in rows else _SCALARS}.{name}", array,
                          () if grid else array.shape[2:])
        meter = stack.enter_context(Progress("from_arrays", 0, len(ticks), progress))
        for start in range(0, len(ticks), step):
            span = slice(start, start + step)
            slabs = {name: np.asanyarray(array[span]) for name, array in arrays.items()}
            rid_slab = np.asanyarray(rid[span]) if moving else np.empty(0)
            for i, t in enumerate(ticks[span].tolist()):
                columns = {name: slabs[name][i] for name in rows}
                if grid and rows:
                    writer.set_grid(table, **columns)
                elif moving:
                    writer.replace(table, _rids(rid_slab[i], f"rid at tick {t}"), **columns)
                elif rows:
                    writer.set_columns(table, rids, **columns)
                if len(rows) < len(slabs):
                    writer.set_columns(_SCALARS, None, **{
                        name: slab[i:i + 1] for name, slab in slabs.items() if name not in rows})
                writer.end_tick(t)
                meter.update(start + i)


def _declare_enum(writer: Writer, key: str, array: Any, shape: tuple[int, ...]) -> None:
    """h5py keeps the labels of an enum in its dtype."""
    if values := (array.dtype.metadata or {}).get("enum"):
        writer.declare_key(key, _convert.cell_type(key, array.dtype.type(0)), shape=shape,
                           labels={value: name for name, value in values.items()})


def _count_ticks(arrays: dict[str, Any], grid: bool) -> int:
    shapes = [array.shape for array in arrays.values()]
    if not shapes:
        raise Error("the data has no arrays to record")
    rows = {shape[1:] if grid else shape[1] for shape in shapes if len(shape) > 1}
    if not all(shapes) or len({shape[0] for shape in shapes}) > 1 or len(rows) > 1:
        found = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise Error(f"the arrays must share {'one shape' if grid else 'T and N in (T, N, ...)'}, "
                    f"but are {found}; choose some with keys=")
    return int(shapes[0][0])


def _ticks(given: Any, count: int) -> Array:
    if given is None:
        return np.arange(count)
    if given.shape != (count,):
        raise Error(f"tick has the shape {given.shape}, but the arrays have {count} ticks")
    ticks = _import.as_ticks("tick", _unmasked(given[:], "tick"))
    for i in np.flatnonzero(ticks[1:] <= ticks[:-1])[:1]:
        raise Error(f"ticks must rise, but {ticks[i + 1]} follows {ticks[i]} at index {i + 1}")
    return ticks


def _rids(given: Any, what: str) -> Array:
    rids = _unmasked(given, what)
    if rids.dtype.kind in "iuf":
        rids = _import.whole_numbers(what, rids, "convert the rids to strings")
    distinct, counts = np.unique(rids, return_counts=True)
    if len(distinct) < len(rids):
        raise Error(f"{what} holds {distinct[counts > 1][0]} more than once")
    return rids


def _unmasked(given: Any, what: str) -> Array:
    if isinstance(given, np.ma.MaskedArray) and given.mask.any():
        raise Error(f"{what} may not be masked")
    return np.asarray(given)


def _open(data: Any, stack: ExitStack) -> Any:
    if not isinstance(data, (str, os.PathLike)):
        if not isinstance(data, Mapping):
            raise Error('from_arrays takes a path, or names and arrays as in {"pos": array}, not '
                        f"a {type(data).__name__}")
        return data
    start = _import.first_bytes(data)
    try:
        if start.startswith(b"\x93NUMPY"):
            return {os.path.splitext(os.path.basename(data))[0]: np.load(data, mmap_mode="r")}
        if start.startswith(b"PK"):
            return stack.enter_context(np.load(data))
        if start.startswith(b"\x89HDF"):
            return stack.enter_context(importlib.import_module("h5py").File(data, "r"))
    except (ImportError, OSError, ValueError, zipfile.BadZipFile) as error:
        raise Error(f"cannot read {data}: {error}") from error
    if start.startswith(b"CDF"):
        raise Error(f"{data} is in NetCDF's classic format; pass xarray.open_dataset(path)")
    raise Error(f"{data} is not an HDF5, npz or npy file; for a table, use from_arrow")


def _sliceable(name: str, given: Any) -> Any:
    """Something with a shape and a dtype that gives slices. What is in a file is not read yet."""
    if isinstance(getattr(given, "dtype", None), np.dtype):
        return _packed.unpacked(name, given)
    array = np.asarray(given) if np.isscalar(given) else _columns.array(name, given)
    if array.dtype == object:  # All its ticks choose its type, not the first alone.
        column = _columns.read(name, array)
        if (target := _columns.new_target(name, column)) and target.type != "str":
            return masked(_columns.convert(name, target, column)[0], getattr(array, "mask", False))
    return array


def _find(source: Any, name: str, stack: ExitStack) -> Any:
    archive = getattr(source, "zip", None)
    if isinstance(archive, zipfile.ZipFile) and f"{name}.npy" in archive.namelist():
        member = _Member(stack.enter_context(archive.open(f"{name}.npy")))
        if member.dtype.hasobject:
            raise Error(f"{name} holds pickled objects; leave it out with keys=")
        if not member.is_fortran:
            return member
    if name not in source:
        raise Error(f"the data has no array {name}, only {', '.join(source)}")
    array = source[name]
    if isinstance(array, Mapping):
        raise Error(f'{name} is a group; pass it as the data, or pass keys=["{name}/NAME", ...]')
    return array


class _Member:
    """An array in an npz file, which numpy would read whole. Slices must come in order."""

    def __init__(self, file: IO[bytes]) -> None:
        npy: Any = np.lib.format
        is_first_version = npy.read_magic(file) == (1, 0)
        header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        self.shape, self.is_fortran, self.dtype = header(file)
        self._file = file

    def __getitem__(self, span: slice) -> Array:
        shape = (len(range(self.shape[0])[span]), *self.shape[1:])
        data = self._file.read(math.prod(shape) * self.dtype.itemsize)
        return np.frombuffer(data, self.dtype).reshape(shape)
