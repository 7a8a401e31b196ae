"""Ownership of the library's handles."""

import os
import threading
import weakref
from contextlib import contextmanager
from ctypes import byref, c_void_p
from typing import Any, Callable, Iterator

from ._abi import Error, c_string, lib

Path = str | os.PathLike[str]

# This process's id, kept here because asking for it would cost each write a system call.
_process = [os.getpid()]
os.register_at_fork(after_in_child=lambda: _process.append(os.getpid()))


def c_path(path: Path) -> bytes:
    return c_string(os.fsencode(path))


def _open_or_undo(open_: Callable[..., int], undo: Callable[[], Any], *arguments: Any) -> None:
    try:
        open_(*arguments)
    except BaseException:  # A signal's is raised once the call has succeeded.
        undo()
        raise


def close_once(close: Callable[..., Any], pointer: c_void_p) -> Any:
    """`close` must be a C function, so that no signal's exception comes between the two steps."""
    address, pointer.value = pointer.value, None
    return close(address)


class opened:
    """A handle that never leaves the block, and so needs no lock.

    A signal's exception can skip `__exit__`. The handle then stays open for good, since a finaliser
    could close it after its log.
    """

    def __init__(self, open_: Callable[..., int], close: Callable[..., Any],
                 *arguments: Any) -> None:
        self._open, self._close, self._arguments = open_, close, arguments
        self._pointer = c_void_p()

    def __enter__(self) -> Any:
        _open_or_undo(self._open, self.__exit__, *self._arguments, byref(self._pointer))
        return self._pointer

    def __exit__(self, *_: object) -> None:
        self._close(self._pointer)


class Handle:
    """A handle that users hold. `with` lends it to one thread at a time, if it is still open.

    `close` gets the pointer, and passes it to `close_once`. If it is interrupted before that, it is
    tried again by the next close, or when the handle is garbage, or at exit.
    """

    def __init__(self, name: str, open_: Callable[..., int], close: Callable[..., Any],
                 *arguments: Any) -> None:
        self._name = name
        self.pointer = pointer = c_void_p()
        self._lock = lock = threading.RLock()
        self._pid = pid = os.getpid()

        def release() -> Any:
            if os.getpid() != pid:
                return None
            with lock:
                return close(pointer) if pointer else None

        self._release, self._finaliser = release, weakref.finalize(self, release)
        _open_or_undo(open_, self.close, *arguments, byref(pointer))

    def close(self) -> Any:
        result = self._release()
        self._finaliser.detach()
        return result

    def __enter__(self) -> c_void_p:
        if _process[-1] != self._pid:
            raise Error(f"{self._name} was opened before a fork; open it again in this process")
        self._lock.acquire()
        if not self.pointer:
            self._lock.release()
            raise Error(f"{self._name} is closed")
        return self.pointer

    def __exit__(self, *_: object) -> None:
        self._lock.release()


@contextmanager
def open_again(held: Handle | None, path: Path) -> Iterator[Any]:
    """A private handle on the log that `held` has open, or else on the one at `path`.

    A log may be closed late, unlike what is opened from it. So this is a generator, whose finaliser
    closes the log if a signal's exception skips the block's end.
    """
    with (opened(lib.logctl_duplicate, lib.logctl_close, held.pointer)
          if held is not None and held.pointer
          else opened(lib.logctl_open, lib.logctl_close, c_path(path))) as log:
        yield log
