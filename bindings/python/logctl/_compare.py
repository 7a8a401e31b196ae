"""What bisect and diff share: their options, and the runs that they take."""

import glob
import os
import tempfile
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_int, c_uint64, sizeof
from typing import Any, Iterable, Mapping

from . import _abi, _raw
from ._abi import Error, c_string, lib, unsigned
from ._command import run_command
from ._handle import Path, c_path, open_again
from ._log import Log, Names, SortedHashes, name_list
from ._progress import Progress, Show

Bound = float | Mapping[str, float] | None
Rids = Iterable[int | str] | None
Run = Log | Path | Mapping[int, int] | tuple[Iterable[int], Iterable[int]]

# In the order of logctl_sort.
_SORTS = ("key", "error")


def _tolerances(bounds: Iterable[Bound]) -> Any:
    tolerances = []
    for kind, bound in enumerate(bounds):
        if isinstance(bound, Mapping):
            tolerances += [_raw.Tolerance(c_string(keys), kind, bound[keys]) for keys in bound]
        elif bound is not None:
            tolerances.append(_raw.Tolerance(None, kind, bound))
    return _abi.array(_raw.Tolerance, tolerances)


def _choose_rows(options: _raw.CompareOptions, rids: Iterable[int | str]) -> None:
    values, options.rid_texts = [], []  # Not a field: it keeps the strings alive.
    for rid in [rids] if isinstance(rids, str) else rids:
        if isinstance(rid, (str, bytes)):
            data = _abi.encode(rid)
            options.rid_texts.append(data)
            address = c_uint64.from_buffer(c_char_p(data)).value
            values.append(_abi.value_of("str", address, len(data)))
        else:
            values.append(_abi.value_of("u64", unsigned(rid, "a rid")))
    if not values:
        raise Error("rids is empty, so nothing would be compared; None means all rows")
    options.rids, options.rid_count = _abi.array(_raw.Value, values), len(values)


def compare_options(t0: int, t1: int | None, keys: Names, ignore: Names, bounds: Iterable[Bound],
                    offset: int, rids: Rids, sort: str = "key",
                    **fields: int) -> _raw.CompareOptions:
    """`bounds` are in the order of logctl_tolerance_kind. `fields` are set as they are."""
    if not -1 << 63 <= offset < 1 << 63:
        raise Error(f"the offset {offset} does not fit 64 bits")
    if sort not in _SORTS:
        raise Error(f"sort is 'key' or 'error', not {sort!r}")
    only = _abi.array(c_char_p, map(c_string, name_list(keys)))
    ignored = _abi.array(c_char_p, map(c_string, name_list(ignore)))
    tolerances = _tolerances(bounds)
    options = _raw.CompareOptions(
        size=sizeof(_raw.CompareOptions), from_=unsigned(t0, "a tick"),
        to=unsigned(t1 or 0, "a tick"), has_to=t1 is not None, offset=offset,
        keys=only, key_count=len(only), ignore=ignored,
        ignore_count=len(ignored), tolerances=tolerances, tolerance_count=len(tolerances),
        sort=_SORTS.index(sort), **fields)
    if rids is not None:
        _choose_rows(options, rids)
    return options


def open_log(log: Log | Path) -> Any:
    """A private handle, for `with`, on the log as it is stored now."""
    return open_again(log._handle, log.path) if isinstance(log, Log) else open_again(None, log)


def progress_over(what: str, log: Any, t0: int, t1: int | None, show: Show) -> Progress:
    """For a pass over a window of a log, which is None for a list of hashes."""
    if not log:
        return Progress(what, t0, t1, show)
    info = lib.logctl_info(log)[0]
    last = info.last_tick if t1 is None else min(t1, info.last_tick)
    return Progress(what, max(t0, info.first_tick), last, show)


def _list_in_memory(run: Any) -> _raw.Run:
    pair = (run.keys(), run.values()) if isinstance(run, Mapping) else run
    if not (isinstance(pair, tuple) and len(pair) == 2 and isinstance(pair[0], Iterable)):
        raise TypeError("a run is a Log, a path, a mapping from ticks to hashes, or the pair that "
                        f"Log.hashes gives, not {type(run).__name__}")
    ticks = _abi.array(c_uint64, (unsigned(tick, "a tick") for tick in pair[0]))
    hashes = _abi.array(c_uint64, (unsigned(value, "a hash") for value in pair[1]))
    if len(ticks) != len(hashes):
        raise Error(f"there are {len(ticks)} ticks but {len(hashes)} hashes")
    return _raw.Run(sizeof(_raw.Run), None, b"the given hashes", len(ticks), ticks, hashes,
                    events_sorted=isinstance(run, SortedHashes))


def _open_recorded(stack: ExitStack, run: Run) -> _raw.Run | None:
    """None for what may be an input of `logctl append`."""
    if isinstance(run, Log):
        return _raw.Run(sizeof(_raw.Run), stack.enter_context(open_log(run)))
    if not isinstance(run, (str, bytes, os.PathLike)):
        return _list_in_memory(run)
    try:
        return _raw.Run(sizeof(_raw.Run), stack.enter_context(open_log(run)), c_path(run))
    except Error as error:
        if not os.path.exists(run) and glob.glob(os.fspath(run)):
            return None
        if error.status != _raw.E_FORMAT:
            raise
    if os.path.isdir(run):
        return None
    listed = _raw.Run(sizeof(_raw.Run), None, c_path(run))
    stack.callback(lib.logctl_hash_list_free, byref(listed))
    try:
        with open(run, "rb") as file:
            lib.logctl_hash_list_read(lib.logctl_py_read, byref(c_int(file.fileno())),
                                      byref(listed))
        return listed
    except Error:
        if listed.count or not os.path.isfile(run):
            raise
    return None


def open_runs(stack: ExitStack, *given: Run) -> list[_raw.Run]:
    """The sides of a comparison, valid until the stack closes. The command records those that are
    files, with the types that it would compare them in."""
    runs = [_open_recorded(stack, run) for run in given]
    paths = {side: path for side, (run, opened) in enumerate(zip(given, runs))
             if isinstance(path := run.path if isinstance(run, Log) else run,
                           (str, bytes, os.PathLike)) and (opened is None or opened.log)}
    if None in runs:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        run_command("record-runs", "--", folder,
                    *(os.path.join(os.curdir, os.fsdecode(path)) for path in paths.values()))
        for number, (side, path) in enumerate(paths.items()):
            if runs[side] is None:
                log = stack.enter_context(open_log(os.path.join(folder, str(number))))
                runs[side] = _raw.Run(sizeof(_raw.Run), log, c_path(path))
    return [run for run in runs if run is not None]
