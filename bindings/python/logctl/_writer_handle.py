"""How a writer ends. Only a close that the program reaches without failing keeps what is not yet a
tick, such as metadata, a rewind or the option overwrite."""

import sys
import warnings
from ctypes import byref, c_void_p, sizeof
from typing import Any

from . import _abi, _raw
from ._abi import Error, lib
from ._handle import Handle, Path, c_path, close_once


def _library_message() -> str:
    return str(lib.logctl_error().decode(errors="replace"))


def _has_new_ticks(writer: c_void_p) -> bool:
    counters = _raw.Counters(sizeof(_raw.Counters))
    lib.logctl_writer_counters(writer, byref(counters))
    return bool(counters.ticks)


class _Ending:
    """Apart from the handle, so that it can run once the handle is garbage."""

    def __init__(self, path: Path, is_all_or_nothing: bool) -> None:
        self._path, self._is_all_or_nothing = path, is_all_or_nothing
        self.failure: str | None = "its writer was never closed"  # "" if it needs no telling
        self.has_changes = False

    def __call__(self, writer: c_void_p) -> str | None:
        """Frees the writer, and gives a warning if something was not stored."""
        if self.failure is None:
            status = close_once(lib.logctl_writer_close, writer)
            return _library_message() if status == _raw.DISCARDED else None
        loses = self._is_all_or_nothing or (self.has_changes and not _has_new_ticks(writer))
        close_once(lib.logctl_writer_close_or_remove, writer)
        if self.failure and loses:
            warnings.warn(f"{self._path} is left as it was, since {self.failure}", RuntimeWarning)
        return None


class WriterHandle(Handle):
    """An exception that leaves `with` counts as a refused write, as the library's own do."""

    def __init__(self, path: Path, options: _raw.WriterOptions, facts: bytes | None) -> None:
        self.ending = _Ending(path, options.all_or_nothing)
        self._handled_at_first = id(sys.exc_info()[1])
        try:
            super().__init__(f"the writer of {path}", lib.logctl_writer_open_built, self.ending,
                             facts, c_path(path), byref(options))
        except Error as error:
            raise Error(str(error).replace("(--overwrite)", "with overwrite=True"),
                        error.status) from None

    def __exit__(self, _: object = None, error: Any = None, *__: object) -> None:
        try:
            if error is not None and self.pointer and str(error) != _library_message():
                lib.logctl_refuse(self.pointer, _abi.encode(str(error) or repr(error)))
        finally:
            self._lock.release()

    def _failure(self) -> str | None:
        """In a `finally` or an `except`, the run has failed."""
        error = sys.exc_info()[1]
        is_failing = error is not None and id(error) != self._handled_at_first
        return f"it was closed after {error!r:.80}" if is_failing else None

    def flush(self) -> None:
        with self as writer:
            if self._failure() is None or _has_new_ticks(writer):
                lib.logctl_flush(writer)
                self.ending.has_changes = False

    def finish(self) -> None:
        self.ending.failure = self._failure()
        if warning := self.close():
            warnings.warn(warning, RuntimeWarning, stacklevel=3)

    def abandon(self) -> None:
        self.ending.failure = ""
        self.close()
