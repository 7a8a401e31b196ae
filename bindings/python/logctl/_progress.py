"""Progress and Ctrl-C for long calls.

    with Progress("bisect", first, last, progress) as meter:
        options.progress = meter.callback
        lib.logctl_compare_next(...)

A loop that makes many calls gives the library `meter.pointer`, and makes each by `meter.call`. One
that is all Python calls `meter.update(tick)`. Ctrl-C interrupts the Python in both as usual.
"""

import ctypes
import signal
import sys
import threading
import time
from typing import Any, Callable

# None draws a line in a terminal or notebook, True draws it anywhere, and False nowhere. A function
# is given each tick reached instead, and stops the call by raising.
Show = bool | Callable[[int], object] | None

_Callback = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_uint64)
_QUIET_SECONDS, _REDRAW_SECONDS = 1.0, 0.2


class Progress:
    """Reports on work from tick `first` to `last`, which is None if unknown."""

    def __init__(self, what: str, first: int | None = None, last: int | None = None,
                 show: Show = None, unit: str = "tick") -> None:
        self._what, self._first, self._last, self._unit = what, first or 0, last, unit
        self._show = show
        self._due = time.monotonic() + (0 if show else _QUIET_SECONDS)
        self._width = 0
        self._raised: BaseException | None = None
        self._callback: Any = None
        self._handlers: dict[int, Any] | None = None  # the program's, by signal
        self._is_deferring = False

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._draw("")
        self._callback = None
        self._settle()

    def _settle(self) -> None:
        if self._is_deferring:
            self._is_deferring = False
            for number, handler in (self._handlers or {}).items():
                if signal.getsignal(number) == self._handle:  # A handler may have set another.
                    signal.signal(number, handler)
        if self._raised is not None:
            raise self._raised from None

    @property
    def callback(self) -> ctypes.c_void_p:
        """A logctl_progress, valid within the block. What it caught is raised at the block's end.

        An exception cannot pass through C. So from here on one from a signal's handler, such as
        Ctrl-C's, only makes the callback return false. The block should hold little but the call.
        """
        self._defer_interrupts()
        return self.pointer

    @property
    def pointer(self) -> ctypes.c_void_p:
        """The same logctl_progress, for calls that are made by `call`."""
        if self._callback is None:
            self._callback = _Callback(lambda _, tick: self._catch(self.update, tick))
        return ctypes.c_void_p(ctypes.cast(self._callback, ctypes.c_void_p).value)

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Makes one call of the library, and then raises what the callback caught."""
        self._defer_interrupts()
        try:
            return function(*arguments)
        finally:
            self._settle()

    def _defer_interrupts(self) -> None:
        if self._is_deferring or threading.current_thread() is not threading.main_thread():
            return
        numbers = range(1, signal.NSIG) if self._handlers is None else self._handlers
        self._handlers = {number: handler for number in numbers
                          if callable(handler := signal.getsignal(number))}
        self._is_deferring = True
        for number in self._handlers:
            signal.signal(number, self._handle)

    def _handle(self, number: int, frame: object) -> None:
        handler = (self._handlers or {})[number]
        if self._is_deferring:
            self._catch(handler, number, frame)
        else:  # Another signal's exception came before this handler was put back.
            handler(number, frame)

    def update(self, tick: int) -> None:
        if self._raised is not None:
            raise self._raised
        if callable(self._show):
            self._show(tick)
        elif self._show is not False and time.monotonic() >= self._due:
            self._due = time.monotonic() + _REDRAW_SECONDS
            if self._show or "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()):
                self._draw(f"{self._what}: {self._unit} {tick}{self._share(tick)}")

    def _share(self, tick: int) -> str:
        if self._last is None or not self._first <= tick <= self._last:
            return ""
        return f" ({100 * (tick - self._first) // max(1, self._last - self._first)}%)"

    def _draw(self, line: str) -> None:
        print("\r" + line.ljust(self._width), end="" if line else "\r", file=sys.stderr, flush=True)
        self._width = len(line)

    def _catch(self, function: Callable[..., object], *arguments: object) -> bool:
        try:
            function(*arguments)
        except BaseException as error:
            self._raised = error
        return self._raised is None
