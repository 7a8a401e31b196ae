"""Python's part in `logctl check --trace`: after each statement, it looks at the element of the
array that one cell is recorded from. cli/check/trace_events.h describes what it reports."""

import ctypes
import os
import sys
import sysconfig
import threading
from types import FrameType, ModuleType
from typing import Any, Callable, Iterator, NamedTuple

import numpy as np

from ._abi import lib
from ._raw import Watch
from ._statements import Statement, resolve, statement_at

Array = np.ndarray[Any, Any]
_OWN = os.path.dirname(__file__) + os.sep
_DEEPEST, _WIDEST = 3, 1000  # of the search for an array among attributes and items


def _is_users(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package not in ("logctl", "numpy") and not file.startswith("<frozen") and not (
        package in sys.stdlib_module_names and file.startswith(sysconfig.get_path("stdlib")))


def _users_frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        if _is_users(frame):
            yield frame
        frame = frame.f_back


def _covers(array: Any, address: int) -> bool:
    if not isinstance(array, np.ndarray) or array.size == 0:
        return False
    ends = [(length - 1) * stride for length, stride in zip(array.shape, array.strides)]
    offset: int = address - array.ctypes.data
    return sum(min(end, 0) for end in ends) <= offset < array.itemsize + sum(
        max(end, 0) for end in ends)


def _holders(names: Callable[[], Any], address: int, seen: set[int],
             depth: int = 0) -> Iterator[Callable[[], Any]]:
    """Functions that give the present value of each variable, attribute or item whose array has
    the address. An attribute is held through its object, which outlives the frame it is found in.
    """
    for name, value in list(names().items())[:_WIDEST]:
        if _covers(value, address):
            yield lambda name=name: names().get(name)  # type: ignore[misc]
        elif depth < _DEEPEST and id(value) not in seen and not isinstance(value, ModuleType):
            seen.add(id(value))
            inner = value if type(value) is dict else resolve(value, ("__dict__",))
            if type(inner) is dict and not type(value).__module__.startswith("logctl"):
                yield from _holders(lambda inner=inner: inner,  # type: ignore[misc]
                                    address, seen, depth + 1)


class _Element(NamedTuple):
    array: Array  # keeps the memory alive
    address: int
    value: int


class _Running(threading.local):
    """The statement that a thread is in, and the elements that it uses."""
    frame: FrameType | None = None
    statement: Statement | None = None
    reads: set[int] = set()
    passes: set[int] = set()  # to a function, which reads them unless it is the user's or ours
    writes: set[int] = set()


class _Tracer:
    def __init__(self) -> None:
        self._watch = Watch()
        self._elements: dict[int, _Element] = {}  # by their index in the watch's addresses
        self._holders: list[tuple[Callable[[], Any], Array]] = []
        self._running = _Running()

    def __call__(self, watch: Any) -> None:
        self._watch = watch.contents
        frames = list(_users_frames(sys._getframe()))
        if self._watch.is_done:
            self._elements, self._holders = {}, []
            self._watch = Watch()
            sys.settrace(None)
            threading.settrace(None)  # type: ignore[arg-type]
            return
        self._note("caller", [(frame, frame.f_lineno) for frame in frames])
        self._find(frames)
        for frame in frames:
            frame.f_trace = self._step
        threading.settrace(self._step)
        sys.settrace(self._step)

    def _note(self, event: str, places: list[tuple[FrameType, int]] | None = None) -> None:
        lines = [event, *(f"frame {line} {frame.f_code.co_name}\t{frame.f_code.co_filename}"
                          for frame, line in places or [])]
        with open(self._watch.events, "a", errors="surrogateescape") as events:
            events.write("".join(line.replace("\n", " ") + "\n" for line in lines))

    def _element(self, array: Array, address: int) -> _Element:
        data = ctypes.string_at(address, self._watch.size)
        return _Element(array, address, int.from_bytes(data, "little"))

    def _find(self, frames: list[FrameType]) -> None:
        addresses = self._watch.addresses
        seen: set[int] = set()
        self._holders = [
            (holder, holder()) for frame in frames
            for names in (lambda frame=frame: frame.f_locals, lambda frame=frame: frame.f_globals)
            for holder in _holders(names, addresses[0], seen)]
        if not self._holders:
            self._note("temporary")
        arrays = [array for _, array in self._holders]
        arrays += [element.array for element in self._elements.values()]
        self._elements = {}
        for index, address in enumerate(addresses):
            array = next((array for array in arrays if _covers(array, address)), None)
            if array is None or (index == 1 and address == addresses[0]):
                addresses[index] = 0
            else:
                self._elements[index] = self._element(array, address)
                self._note(f"holds {index} {self._elements[index].value}")

    def _follow_new_array(self) -> bool:
        """If a holder was given a new array, the cell is now at the same place in that."""
        for at, (holder, old) in enumerate(self._holders):
            new = holder()
            if new is old or not isinstance(new, np.ndarray) or 0 not in self._elements:
                continue
            self._holders[at] = (holder, new)
            address = self._elements[0].address - old.ctypes.data + new.ctypes.data
            if (_covers(old, self._elements[0].address) and _covers(new, address)
                    and new.dtype == old.dtype and address not in self._watch.addresses):
                left = self._elements[1] = self._elements[0]  # two arrays may take turns
                self._note(f"holds 1 {left.value}")
                self._watch.addresses[:] = address, left.address
                self._elements[0] = self._elements[0]._replace(array=new, address=address)
                return True
        return False

    def _end_statement(self) -> None:
        running = self._running
        for index in running.reads | running.passes:
            self._note(f"read {index}")
        stores = running.writes | ({0} if self._follow_new_array() else set())
        for index, old in list(self._elements.items()):
            new = self._elements[index] = self._element(old.array, old.address)
            if new.value != old.value or index in stores:
                places = [(frame, frame.f_lineno) for frame in _users_frames(running.frame)]
                if running.frame is not None and running.statement is not None:
                    places[0] = (running.frame, running.statement.line)
                self._note(f"store {index} {new.value} 0", places)
        running.reads = running.passes = running.writes = set()

    def _begin_statement(self, frame: FrameType | None) -> None:
        running = self._running
        running.frame = frame
        running.statement = None if frame is None else statement_at(frame)

    def _named(self, frame: FrameType, paths: list[tuple[str, ...]]) -> set[int]:
        values = [resolve(frame.f_locals.get(path[0], frame.f_globals.get(path[0])), path[1:])
                  for path in paths]
        return {index for index, element in self._elements.items()
                if any(_covers(value, element.address) for value in values)}

    def _step(self, frame: FrameType, event: str, _: object) -> Any:
        running = self._running
        if not self._watch.events:
            return None
        if event == "call" and not _is_users(frame):
            if frame.f_code.co_filename.startswith(_OWN):
                running.reads = running.passes = set()
                self._end_statement()
            return None
        if event == "line" and frame is running.frame and statement_at(frame) is running.statement:
            return self._step
        running.passes = set() if event == "call" else running.passes
        self._end_statement()
        self._begin_statement(next(_users_frames(frame.f_back), None) if event == "return"
                              else frame)
        if event == "line" and (statement := running.statement):
            running.reads = self._named(frame, statement.reads)
            running.passes = self._named(frame, statement.passes)
            running.writes = self._named(frame, statement.writes)
        return self._step


_callback = ctypes.CFUNCTYPE(None, ctypes.POINTER(Watch))(_Tracer())


def offer() -> None:
    """The library calls it only in a run that is traced."""
    lib.logctl_set_tracer(_callback)
