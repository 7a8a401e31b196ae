"""Progress and Ctrl-C for long calls.

    with Progress("bisect", first, last, progress) as meter:
        meter.attach(options)
        lib.logctl_compare_next(...)

An exception that comes while the library runs stops it, and is raised at the block's end, or by
`meter.call`. A loop that is all Python calls `meter.update(tick)`.
"""

import sys
import time
from ctypes import CFUNCTYPE, addressof, c_bool, c_uint64, c_void_p, cast
from typing import Any, Callable, Generator

from ._abi import lib

# None draws a line in a terminal or notebook, True draws it anywhere, and False nowhere. A function
# is given each tick reached instead, and stops the call by raising.
Show = bool | Callable[[int], object] | None

_Sender = CFUNCTYPE(c_bool, c_uint64)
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
        self._senders: Any = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._draw("")
        self._senders = None
        self._settle()

    def _settle(self) -> None:
        if self._raised is not None:
            raise self._raised from None

    def attach(self, options: Any, report: Callable[[int], object] | None = None) -> None:
        """Sets the options' progress and context, which are valid within the block. For verify,
        `report` gets the address of each logctl_damage."""
        self._senders = (_Sender * 2)(self._sender(self.update))
        options.progress = cast(lib.logctl_py_progress, c_void_p)
        options.context = addressof(self._senders)  # A cast would keep them in a cycle.
        if report is not None:
            self._senders[1] = self._sender(report)
            options.report = cast(lib.logctl_py_report, c_void_p)

    def _sender(self, function: Callable[[int], object]) -> Any:
        """An exception cannot pass through C, so it is kept. A signal's is raised as soon as Python
        runs, before a function could enter a `try`. A generator is in one already."""
        def receive() -> Generator[bool, int, None]:
            try:
                while True:
                    function((yield True))
            except GeneratorExit:
                return
            except BaseException as error:
                self._raised = error
            while True:
                yield False

        receiver = receive()
        next(receiver)
        self._settle()
        return _Sender(receiver.send)

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Makes one call of the library, and then raises what was kept meanwhile."""
        try:
            return function(*arguments)
        finally:
            self._settle()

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
