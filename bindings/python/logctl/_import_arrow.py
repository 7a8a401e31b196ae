"""Making a log from a table of rows in any order.

The input is read once. Each piece of it is sorted by tick and written to a scratch file in small
blocks. The blocks are read back in the order of their first ticks, so every tick before the next
block's first is complete. Only the pieces in hand and one block of each other piece are in memory.
"""

import importlib
import itertools
import os
import re
import tempfile
from typing import IO, Any, Iterable, Iterator, Mapping, Sequence

import numpy as np

from . import _columns, _import
from ._abi import Error
from ._handle import Path
from ._progress import Progress, Show
from ._writer import Writer

_BLOCKS_PER_PIECE = 256
_BATCH_OVERHEAD_BYTES = 1024


def from_arrow(path: Path, data: Any, *, tick: str = "tick", rid: str | Sequence[str] | None = None,
               keys: Iterable[str] | None = None, types: Mapping[str, str] | None = None,
               table: str = "data", overwrite: bool = False, progress: Show = None,
               **options: Any) -> None:
    """Makes a log from a table that lists, in any order, all the rows that live at each tick.

    `data` is a DataFrame or any other Arrow stream, an iterable of them, a ParquetFile, or the path
    of a Parquet or Arrow file. `tick` names a column, and `rid` one or a pair; by default it is the
    column "rid", and without that a tick has one row. `keys` chooses among the other columns, and
    `types` changes their types, as in {"alive": "tag"}. The other options are those of Writer.

    Nulls are absent cells, and NaN is a value. It needs pyarrow, and memory for about a dozen
    pieces of 16 MiB, the largest tick and a few 256ths of the data. The rows are sorted in a
    scratch file beside the log, as large as the data uncompressed. The log appears only once it is
    whole, and replaces another only with `overwrite`.
    """
    with _import.new_log(path, overwrite, options) as writer:
        batches = _read(data)
        first = next(batches, None)
        if first is None:
            return
        layout = _Layout(first.schema.names, tick, rid, keys)
        _declare(writer, table, layout, layout.arrange(first.slice(0, 1)), types or {})
        # Beside the log, since /tmp may be held in memory.
        folder = os.path.dirname(os.path.realpath(path))
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            with Progress("from_arrow", show=progress, unit="row") as meter:
                pieces = _pieces(layout, itertools.chain([first], batches), meter)
                del first
                starts, last = _spill(pieces, file)
            with Progress("from_arrow", min(starts), last, progress) as meter:
                for rows in _merge(file, starts):
                    _write(writer, table, layout, rows, meter)


def _arrow(module: str = "") -> Any:
    try:
        return importlib.import_module("pyarrow" + module)
    except ImportError as error:
        raise Error("from_arrow needs pyarrow; pip install pyarrow") from error


def _read(data: Any) -> Iterator[Any]:
    failures = _arrow().ArrowException, OSError, OverflowError
    try:
        yield from _batches(data)
    except failures as error:
        what = data if isinstance(data, (str, os.PathLike)) else "the data"
        raise Error(f"cannot read {what}: {'; '.join(map(str, error.args))}") from error


def _batches(data: Any) -> Iterator[Any]:
    """The record batches that have rows."""
    pa = _arrow()
    if isinstance(data, (str, os.PathLike)):
        start = _import.first_bytes(data)
        if start.startswith(b"PAR1"):
            # Unless told otherwise, the reader holds a row group's bytes whole.
            data = _arrow(".parquet").ParquetFile(data, buffer_size=1 << 18, pre_buffer=False)
        elif start.startswith(b"ARROW1"):
            file = pa.ipc.open_file(pa.OSFile(os.fspath(data)))
            data = map(file.get_batch, range(file.num_record_batches))
        elif start.startswith(b"\xff\xff\xff\xff"):
            data = pa.ipc.open_stream(pa.OSFile(os.fspath(data)))
        else:
            raise Error(f"{data} is not a Parquet or Arrow file; from_arrays reads HDF5 and npz, "
                        "and `logctl append` reads text")
    if isinstance(data, pa.RecordBatch):
        yield from [data] if data.num_rows else []
        return
    if isinstance(data, Mapping):
        if any(np.isscalar(column) for column in data.values()):
            raise Error("a dict must hold columns; make a DataFrame of single rows")
        parts = pa.table(data).to_batches()
    elif hasattr(data, "iloc") and hasattr(data, "columns"):
        parts = _from_pandas(data).to_batches()
    elif hasattr(data, "__arrow_c_stream__"):
        parts = pa.RecordBatchReader.from_stream(data)
    else:
        # A ParquetFile, a pyarrow Dataset and a Polars LazyFrame are not streams, but give one.
        ways = [way for way in ("iter_batches", "to_batches", "collect_batches")
                if hasattr(data, way)]
        parts = getattr(data, ways[0])() if ways else data
        if isinstance(parts, np.ndarray) or not isinstance(parts, Iterable):
            raise Error("from_arrow takes a DataFrame, an Arrow stream or a path, not a "
                        f"{type(data).__name__}; from_arrays takes arrays")
    for part in parts:
        yield from _batches(part)


def _from_pandas(frame: Any) -> Any:
    """NaN stays a value, as in a Writer's columns. Arrow would make it a null."""
    pa = _arrow()
    table = pa.Table.from_pandas(frame)
    for i, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, np.dtype) and dtype.kind == "f" and table.column(i).null_count:
            table = table.set_column(i, table.field(i), pa.array(frame.iloc[:, i].to_numpy()))
    return table


class _Layout:
    """Which columns are used, in the order tick, rids, keys."""

    def __init__(self, names: list[str], tick: str, rid: str | Sequence[str] | None,
                 keys: Iterable[str] | None) -> None:
        if rid is None:
            rid = ["rid"] if "rid" in names else []
        self.tick = tick
        self.rids = [rid] if isinstance(rid, str) else list(rid)
        if len(self.rids) > 2:
            raise Error(f"rid names one column or a pair, not {len(self.rids)}")
        self._takes_all = keys is None
        self.keys = ([keys] if isinstance(keys, str) else self._others(names) if keys is None
                     else list(keys))
        self._names = [tick, *self.rids, *self.keys]
        for name in self._names:
            if name not in names:
                option = "tick" if name == tick else "rid" if name in self.rids else "keys"
                raise Error(f"the data has no column {name}, only {', '.join(names)}; name the "
                            f"right one with {option}=")
            if names.count(name) > 1 or self._names.count(name) > 1:
                raise Error(f"the column {name} comes twice; use each once")
        if not self.keys:
            raise Error("the data has no column of values, and a row exists only while it has one")
        self._types: list[Any] | None = None

    def _others(self, names: list[str]) -> list[str]:
        """pandas adds a column for an index that has no name."""
        return [name for name in names if name not in (self.tick, *self.rids)
                and not re.fullmatch(r"__index_level_\d+__", name)]

    def arrange(self, batch: Any, before: int = 0) -> Any:
        """The used columns in plain types, checked. `before` rows came ahead of the batch."""
        pa = _arrow()
        for name in self._names:
            if name not in batch.schema.names:
                raise Error(f"the data has no column {name} from row {before} on")
        for name in set(self._others(batch.schema.names)) - {*self.keys} if self._takes_all else ():
            raise Error(f"the column {name} begins at row {before}; give it to every part of the "
                        "data, or choose the columns with keys=")
        columns = [_plain(batch.column(name)) for name in self._names]
        for i, name in enumerate([self.tick, *self.rids]):
            column, what = columns[i], f"the {'rid' if i else 'tick'} column {name}"
            if column.null_count:
                row = before + column.is_null().index(True).as_py()
                raise Error(f"{what} is null in row {row}; drop or fill such rows")
            if i and column.type in (pa.large_string(), pa.large_binary()):
                continue
            values = column.to_numpy(zero_copy_only=False)
            columns[i] = pa.array(_import.whole_numbers(what, values, "cast the column to strings")
                                  if i else _import.as_ticks(what, values))
        self._types = self._types or [column.type for column in columns]
        for name, column, type_ in zip(self._names, columns, self._types):
            if column.type != type_:
                raise Error(f"the column {name} changes from {type_} to {column.type} at row "
                            f"{before}; give it one type")
        return pa.RecordBatch.from_arrays(columns, self._names)


def _plain(column: Any) -> Any:
    """The column in a type that pyarrow can sort and join, whatever its size."""
    pa = _arrow()
    if pa.types.is_dictionary(column.type):
        return _plain(column.dictionary).take(column.indices)
    return column.cast(_plain_type(column.type))


def _plain_type(type_: Any) -> Any:
    pa = _arrow()
    if pa.types.is_fixed_size_list(type_):
        return pa.list_(_plain_type(type_.value_type), type_.list_size)
    wider = {"string": pa.large_string, "string_view": pa.large_string,
             "binary": pa.large_binary, "binary_view": pa.large_binary}.get(str(type_))
    return wider() if wider else type_


def _declare(writer: Writer, table: str, layout: _Layout, sample: Any,
             types: Mapping[str, str]) -> None:
    """Also refuses a column now, and not after the whole input has been sorted."""
    for name in types.keys() - layout.keys:
        raise Error(f"types names {name}, but the keys are {', '.join(layout.keys)}")
    numbered = [sample.column(name).type == _arrow().uint64() for name in layout.rids]
    writer.declare_table(table, string_rids=numbered not in ([], [True]))
    for name in layout.keys:
        try:
            values = _columns.read(f"{table}.{name}", sample.column(name)).values
        except Error as error:
            raise Error(f"{error}, or leave the column out with keys=") from None
        if name in types:
            writer.declare_key(f"{table}.{name}", types[name], shape=values.shape[1:])


def _pieces(layout: _Layout, batches: Iterator[Any], meter: Progress) -> Iterator[Any]:
    """The same rows as tables of about PIECE_BYTES."""
    held, size, count = [], 0, 0
    for batch in batches:
        step = max(1, batch.num_rows * _import.PIECE_BYTES // (4 * batch.nbytes + 1))
        for start in range(0, batch.num_rows, step):
            held.append(layout.arrange(batch.slice(start, step), count))
            size += held[-1].nbytes + _BATCH_OVERHEAD_BYTES * held[-1].num_columns
            count += held[-1].num_rows
            meter.update(count)
            if size >= _import.PIECE_BYTES:
                yield _arrow().Table.from_batches(held)
                held, size = [], 0
    if held:
        yield _arrow().Table.from_batches(held)


def _spill(pieces: Iterator[Any], file: IO[bytes]) -> tuple[list[int], int]:
    """Writes the blocks. Gives the first tick of each, and the last tick of all."""
    starts: list[int] = []
    last, out = 0, None
    for piece in pieces:
        out = out or _arrow().ipc.new_file(file, piece.schema)
        ticks = piece.column(0).to_numpy()
        order = np.argsort(ticks)
        step = -(-len(order) // _BLOCKS_PER_PIECE)
        for block in piece.take(order).combine_chunks().to_batches(step):
            starts.append(block.column(0)[0].as_py())
            out.write_batch(block)
        last = max(last, int(ticks[order[-1]]))
    assert out is not None
    out.close()
    return starts, last


def _merge(file: IO[bytes], starts: list[int]) -> Iterator[Any]:
    """Tables of whole ticks. Each has later ticks than the one before, in no order."""
    pa = _arrow()
    blocks = pa.ipc.open_file(file)
    held: list[Any] = []
    size = earliest = 0
    for i in sorted(range(len(starts)), key=starts.__getitem__):
        if size >= _import.PIECE_BYTES and starts[i] > earliest:
            rows = pa.Table.from_batches(held).combine_chunks()
            complete = rows.column(0).to_numpy() < np.uint64(starts[i])
            held, size, earliest = rows.filter(~complete).to_batches(), 0, starts[i]
            rows = rows.filter(complete)
            yield rows
        held.append(blocks.get_batch(i))
        size += held[-1].nbytes
    yield pa.Table.from_batches(held).combine_chunks()


def _write(writer: Writer, table: str, layout: _Layout, rows: Any, meter: Progress) -> None:
    if not rows.num_rows:
        return
    rows = rows.sort_by([(name, "ascending") for name in (layout.tick, *layout.rids)])
    (rows,) = rows.combine_chunks().to_batches()
    ticks = rows.column(0).to_numpy()
    same_tick = repeated = ticks[1:] == ticks[:-1]
    for name in layout.rids:
        equal = _arrow(".compute").equal(rows.column(name)[1:], rows.column(name)[:-1])
        repeated = repeated & equal.to_numpy(zero_copy_only=False)
    for i in np.flatnonzero(repeated)[:1]:
        which = " and ".join(f"{name} {rows.column(name)[i].as_py()!r}" for name in layout.rids)
        raise Error(f"tick {ticks[i]} has more than one row" + (
            f" with {which}; drop the repeats" if which else "; name the column of ids with rid="))

    edges = [0, *(np.flatnonzero(~same_tick) + 1).tolist(), len(ticks)]
    ids = [_sliceable(rows.column(name)) for name in layout.rids]
    columns = {name: _sliceable(rows.column(name)) for name in layout.keys}
    for start, end in itertools.pairwise(edges):
        rids = tuple(column[start:end] for column in ids)
        writer.replace(table, rids[0] if len(rids) == 1 else rids or None,
                       **{name: column[start:end] for name, column in columns.items()})
        writer.end_tick(tick := int(ticks[start]))
        meter.update(tick)


def _sliceable(column: Any) -> Any:
    """As numpy's array where that loses nothing, since it costs less at each tick."""
    types = _arrow().types
    is_number = types.is_integer(column.type) or types.is_floating(column.type)
    return column.to_numpy() if is_number and not column.null_count else column
