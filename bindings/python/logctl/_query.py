"""What a window covers, and a pass over it.

Each pass has its own handle on the log's file. So passes share nothing, and Arrow's consumers may
read on threads of their own, without the GIL, for as long as they like.
"""

import threading
from contextlib import ExitStack, contextmanager, suppress
from ctypes import POINTER, byref, c_uint32, c_uint64, c_void_p, sizeof
from dataclasses import dataclass, replace
from typing import Any, Callable, Iterator

from . import _abi, _convert, _raw
from ._abi import Error, lib
from ._batch import copy_array
from ._codebook import Table, read_tables
from ._handle import Handle, open_again, opened
from ._progress import Progress, Show


def hash_at(log: c_void_p, tick: int) -> tuple[int, int] | None:
    """The first recorded tick from `tick` on, and its hash."""
    run = POINTER(_raw.Hashes)()
    if lib.logctl_read_hashes(log, tick, byref(run)) == _raw.END:
        return None
    return int(copy_array(run[0].ticks, 1, "u64")[0]), int(copy_array(run[0].hashes, 1, "u64")[0])


@dataclass(frozen=True)
class Query:
    path: str
    table: Table  # with the chosen columns only
    t0: int
    t1: int
    rids: list[Any] | None
    having: dict[str, int]  # keys' full names, and their numbers
    without: dict[str, int]
    every: int
    start_at_t0: bool
    batch_bytes: int
    show: Show
    where: bytes | None = None
    held: Handle | None = None
    anchor: tuple[int, int] | None = None  # a tick and its hash, which show a rewritten log
    needed: int | None = None  # the first tick that was asked for by number, which may not go

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "held": None, "show": None if callable(self.show) else self.show}

    def only(self, names: list[str]) -> "Query":
        columns = {name: self.table.columns[name] for name in names}
        return replace(self, table=replace(self.table, columns=columns))

    def open(self, log: c_void_p, meter: Progress | None = None, row_ticks: bool = False) -> Any:
        options = _raw.WindowOptions(
            size=sizeof(_raw.WindowOptions), start_at_from=self.start_at_t0, every=self.every,
            batch_bytes=self.batch_bytes, where=self.where, no_row_ticks=not row_ticks,
            keys=_abi.array(c_uint32, (key.number for key in self.table.columns.values())),
            key_count=len(self.table.columns), rid_count=len(self.rids or []),
            with_=_abi.array(c_uint32, self.having.values()), with_count=len(self.having),
            without=_abi.array(c_uint32, self.without.values()), without_count=len(self.without))
        if meter is not None:
            meter.attach(options)
        if self.rids is not None and self.table.string_rids:
            names = _convert.strings(self.rids)
            options.names = names.ctypes.data_as(POINTER(_raw.Str))
            options.names_owner = names  # Not a field: it keeps the array alive.
        elif self.rids is not None:
            options.rids = _abi.array(c_uint64, self.rids)
        return opened(lib.logctl_window_open, lib.logctl_window_close, log, self.table.number,
                      self.t0, self.t1, byref(options))

    @contextmanager
    def open_log(self) -> Iterator[c_void_p]:
        with open_again(self.held, self.path) as log:
            is_rewritten = self.anchor and hash_at(log, self.anchor[0]) != self.anchor
            is_pruned = self.needed is not None and lib.logctl_info(log)[0].first_tick > self.needed
            if is_rewritten or is_pruned or not (self.held or self._has_same_keys(log)):
                raise Error(f"{self.path} was rewound, pruned or replaced after it was opened; "
                            "open it again", _raw.E_CHANGED)
            yield log

    @contextmanager
    def open_logs(self, most: int) -> Iterator[list[c_void_p]]:
        """One for each thread that can share the pass: see logctl_window_stretch.

        Each holds a whole world. If a filter chooses the rows, that may be far more than is read.
        """
        if self.rids is not None or self.where or self.having or self.without:
            most = 1
        with ExitStack() as stack:
            logs = [] if self.anchor is None else [stack.enter_context(self.open_log())]
            for _ in range(self._count_threads(logs[0], most) - 1 if logs else 0):
                log = stack.enter_context(self.open_log())
                # One that was pruned meanwhile would leave ticks out.
                if lib.logctl_info(log)[0].first_tick == lib.logctl_info(logs[0])[0].first_tick:
                    logs.append(log)
            yield logs

    def _count_threads(self, log: c_void_p, most: int) -> int:
        info, count, keyframe = lib.logctl_info(log)[0], 1, c_uint64(self.t1)
        most = 1 if info.part_count else min(most, lib.logctl_worker_count(log))
        with suppress(Error):  # The pass bypasses a damaged keyframe.
            while (count < most
                   and lib.logctl_find_keyframe(log, keyframe, byref(keyframe)) != _raw.END
                   and keyframe.value > max(self.t0, info.first_tick)):
                count += 1
                keyframe.value -= 1
        return count

    def _has_same_keys(self, log: c_void_p) -> bool:
        """Another log at the same path may have an equal world, but number its keys otherwise."""
        tables = read_tables(lib.logctl_log_codebook(log))
        table = tables.get(self.table.name)
        numbers = {f"{name}.{column}": key.number
                   for name in tables for column, key in tables[name].columns.items()}
        return (table is not None
                and (table.number, table.string_rids) == (self.table.number, self.table.string_rids)
                and (self.having | self.without).items() <= numbers.items()
                and all((now := table.columns.get(name)) and now.number == key.number
                        and now.type == key.type for name, key in self.table.columns.items()))

    def lend(self, what: str | None, row_ticks: bool = False) -> Iterator[_raw.Batch]:
        """Each batch is valid until the next. Progress is shown under the name `what`, if any."""
        if self.anchor is None:
            return
        lent = POINTER(_raw.Batch)()
        meter = Progress(what or "", self.t0, self.t1, self.show if what else False)
        with meter, self.open_log() as log, self.open(log, meter, row_ticks) as window:
            while meter.call(lib.logctl_window_next, window, byref(lent)) != _raw.END:
                yield lent[0]

    def share(self, what: str, most: int, take: Callable[[_raw.Batch], None]) -> None:
        """Gives each batch to `take`, on up to `most` threads and so in no order. Of several
        failures, that of the earliest ticks is raised. Progress is that of the calling thread."""
        lock, stop = threading.Lock(), threading.Event()
        starts = [0]  # of the next stretch, if there is one
        failures: dict[int, Exception] = {}

        def work(log: c_void_p, window: c_void_p, call: Callable[..., int]) -> None:
            lent, last = POINTER(_raw.Batch)(), c_uint64()
            while True:
                with lock:
                    if not starts or failures or stop.is_set():
                        working.pop()
                        return
                    first = starts.pop()
                    if len(logs) > 1:
                        lib.logctl_window_stretch(window, first, byref(last))
                        starts.extend([last.value + 1] * (last.value < self.t1))
                try:
                    while not stop.is_set():
                        lib.logctl_set_workers(log, cores // len(working))
                        if call(lib.logctl_window_next, window, byref(lent)) == _raw.END:
                            break
                        take(lent[0])
                except Exception as error:
                    failures[first] = error

        def assist(*handles: c_void_p) -> None:
            """It takes its handles over, since Ctrl-C can end any wait for it."""
            with lock:
                if stop.is_set():
                    return
                log, window = (c_void_p(handle.value) for handle in handles)
                for handle in handles:
                    handle.value = None
            try:
                work(log, window, lambda function, *arguments: function(*arguments))
            finally:
                lib.logctl_window_close(window)
                lib.logctl_close(log)

        if self.anchor is None:
            return
        with ExitStack() as stack:
            meter = stack.enter_context(Progress(what, self.t0, self.t1, self.show))
            logs = stack.enter_context(self.open_logs(most))
            windows = [stack.enter_context(self.open(log, None if i else meter))
                       for i, log in enumerate(logs)]
            cores, working, threads = lib.logctl_worker_count(logs[0]), list(logs), []
            try:
                for pair in zip(logs[1:], windows[1:]):
                    thread = threading.Thread(target=assist, args=pair)
                    with suppress(RuntimeError):  # The others do its share.
                        thread.start()
                        threads.append(thread)
                work(logs[0], windows[0], meter.call)
                for thread in threads:
                    thread.join()
            finally:
                with lock:
                    stop.set()
        if failures:
            raise failures[min(failures)]
