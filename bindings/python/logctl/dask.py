"""Many runs and long logs on Dask. Workers get paths and tick ranges, and do all the decoding."""
# mypy: disable-error-code="import"

import glob
import os
from typing import Any, Iterable, NamedTuple

import dask
import dask.dataframe
import pandas
import pyarrow

from ._abi import Error
from ._raw import E_CHANGED
from ._bisect import Verdict, bisect
from ._handle import Path
from ._log import Log, _matching, name_list
from ._query import hash_at


class _Part(NamedTuple):
    run: str
    path: str
    first: int
    last: int
    hash: object  # of the last tick, so that parts of two runs are never joined
    modified: int  # makes Dask's name for the task differ once the log is rewritten


def read_dask(paths: Path | Iterable[Path], table: str | None = None,
              keys: str | list[str] | None = None, *, t0: int = 0, t1: int = 2**64 - 1,
              keyframes_per_partition: int = 1) -> Any:
    """A Dask DataFrame of `run`, `tick`, `rid` and one table's columns, from `t0` to `t1`.

    `paths` is a glob pattern or a list, and `run` is the path as given. A partition is one run from
    a keyframe up to a later one, so that no tick is decoded twice. Columns have Arrow dtypes, in
    which an absent cell is null. Without `keys`, a column that a run lacks is null there. The
    parts of a folder have partitions of their own, except in an event table.

    If partitions are too small, raise `keyframes_per_partition`. A column whose type differs
    between runs is an error. The client reads only each log's description, except that it follows
    the rows of a folder's parts, to see that none is in two.
    """
    if keyframes_per_partition < 1:
        raise Error("keyframes_per_partition must be at least 1")
    parts: list[_Part] = []
    fields: dict[str, Any] = {}
    for run in _runs(paths):
        with Log(run) as log:
            first, last = max(t0, log.first_tick or 0), min(t1, log.last_tick or 0)
            if not log.tick_count or first > last:
                continue
            window = log.window(first, last, table, keys)
            table = window.table
            _add_fields(fields, run, pyarrow.RecordBatchReader.from_stream(window).schema)
            for path in _files(log, table):
                parts += _partitions(run, path, table, first, last, keyframes_per_partition)
    if not parts:
        raise Error(f"none of the logs has a tick from {t0} to {t1}")
    schema = pyarrow.schema(fields.values())
    return dask.dataframe.from_map(_read_part, parts, args=[table, keys, schema],
                                   meta=_frame("", schema.empty_table()), label="read-logctl")


def bisect_ensemble(golden: Path, paths: Path | Iterable[Path],
                    **options: Any) -> dict[str, Verdict | Error]:
    """Bisects each run against `golden`, a task per run, and gives the results by path.

    `options` go to `logctl.bisect`. A run that cannot be compared has its `logctl.Error` as its
    result, so that one bad file does not cost the other answers.
    """
    Log(golden).close()
    runs = _runs(paths)
    tasks = [dask.delayed(_bisect)(os.path.abspath(golden), os.path.abspath(run), options)
             for run in runs]
    return dict(zip(runs, dask.compute(*tasks)))


def _files(log: Log, table: str | None) -> list[str]:
    """Only the folder can number its events, and show that no row is in two parts."""
    if not log.parts or log._table(table, []).events:
        return [log.path]
    log.hashes()
    return [os.path.join(log.path, name) for name in log.parts]


def _partitions(run: str, path: str, table: str | None, first: int, last: int,
                keyframes: int) -> list[_Part]:
    with Log(path) as log:
        later = [tick for tick in log.keyframes() if first < tick <= last]
        starts = [first, *later][::keyframes] if table in log.tables else []
        return [_Part(run, path, start, end - 1, _hash(log, end - 1), os.stat(path).st_mtime_ns)
                for start, end in zip(starts, [*starts[1:], last + 1])]


def _runs(paths: Path | Iterable[Path]) -> list[str]:
    if isinstance(paths, (str, os.PathLike)):
        pattern = os.fspath(paths)
        runs = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern))
    else:
        runs = [os.fspath(path) for path in paths]
    if not runs:
        raise Error(f"there is no log in {paths!r}")
    return runs


def _add_fields(fields: dict[str, Any], run: str, schema: Any) -> None:
    for field in schema:
        known = fields.setdefault(field.name, field.with_nullable(True))
        if known.type != field.type:
            raise Error(f"{run}: {field.name} is {field.type}, but {known.type} in an earlier run; "
                        "read them separately, or leave it out with `keys`")


def _frame(run: str, rows: Any) -> Any:
    name = "run"
    while name in rows.column_names:
        name += "_"
    rows = rows.add_column(0, name, pyarrow.repeat(run, rows.num_rows))
    return rows.to_pandas(types_mapper=pandas.ArrowDtype)


def _hash(log: Log, tick: int) -> object:
    with log._handle as handle:
        return hash_at(handle, tick)


def _read_part(part: _Part, table: str | None, keys: str | list[str] | None, schema: Any) -> Any:
    with Log(part.path) as log:
        if (log.first_tick or 0) > part.first or _hash(log, part.last) != part.hash:
            raise Error(f"{part.run} was rewritten or pruned after read_dask; call it again",
                        E_CHANGED)
        own = log._table(table, [])
        chosen = keys and [key for key in name_list(keys) if _matching(own, key)]
        rows = pyarrow.table(log.window(part.first, part.last, table, chosen))
    columns = [rows[field.name] if field.name in rows.column_names
               else pyarrow.nulls(rows.num_rows, field.type) for field in schema]
    return _frame(part.run, pyarrow.table(columns, schema=schema))


def _bisect(golden: str, run: str, options: dict[str, Any]) -> Verdict | Error:
    try:
        return bisect(golden, run, **options)
    except Error as error:
        return error
