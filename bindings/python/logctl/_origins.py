"""Where bound arrays came from, so that a binding notices when the program leaves one behind.

Two signs are watched. Each name in the call of bind, such as `sim.x`, must go on meaning the same
memory, which catches buffers that are swapped. And something besides the binding must hold that
memory, which catches a copy, and an array that was reached in any other way.
"""

import dis
import operator
import sys
import weakref
from collections import Counter
from types import FrameType
from typing import Any, Callable, Iterable, Mapping

import numpy as np

from ._abi import Error
from ._convert import Array

_LOADS = ("LOAD_FAST", "LOAD_NAME", "LOAD_GLOBAL", "LOAD_DEREF")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_NOTHING = object()

# Each is getattr or getitem, and what it takes.
_Steps = tuple[tuple[Callable[[Any, Any], Any], Any], ...]


def _follow(value: Any, steps: _Steps) -> Any:
    try:
        for take, step in steps:
            value = take(value, step)
    except (AttributeError, LookupError, TypeError):
        return _NOTHING
    return value


def _arguments(frame: FrameType) -> tuple[list[list[str]], set[str], bool]:
    """The dotted names and the strings in the frame's call of bind, and whether its result is used
    once, as in bind(...).tick(t). They come from the bytecode: source is not always to be had."""
    names: list[list[str]] = []
    strings: set[str] = set()
    in_call = in_name = False
    codes = [code for code in dis.get_instructions(frame.f_code) if code.opname != "EXTENDED_ARG"]
    for code in (code for code in codes if code.offset < frame.f_lasti):
        words = code.argval if isinstance(code.argval, tuple) else (code.argval,)
        if code.opname in _ATTRIBUTES and code.argval == "bind":
            names, strings, in_call, in_name = [], set(), True, False
        elif code.opname in _ATTRIBUTES and in_name:
            names[-1].append(code.argval)
        elif in_call:
            in_name = code.opname.startswith(_LOADS)
            names += [[word] for word in words] if in_name else []
            strings.update(word for word in words if isinstance(word, str))
    after = [code for code in codes if code.offset > frame.f_lasti]
    # A method that is loaded to be called has an instruction of its own, or since 3.12 a flag.
    is_used_once = after[0].argval in ("tick", "write") and (
        after[0].opname == "LOAD_METHOD" or "self" in after[0].argrepr)
    return names, strings, is_used_once


def _ways(value: Any, array: Array, strings: set[str]) -> list[_Steps]:
    """The steps from an argument to the array's memory, as in state["x"] or **vars(sim)."""
    entries: Iterable[tuple[Any, Any]]
    take: Callable[[Any, Any], Any] = operator.getitem
    if isinstance(value, np.ndarray):
        return [()] if value is array or np.may_share_memory(value, array) else []
    if isinstance(value, (dict, list, tuple)):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
    else:
        take, entries = getattr, getattr(value, "__dict__", {}).items()
    found = [step for step, entry in entries
             if isinstance(entry, np.ndarray) and _ways(entry, array, strings)]
    return [((take, step),) for step in [step for step in found if step in strings] or found]


def _bases(array: Array) -> list[Array]:
    """The array, the one that it views, and so on."""
    return [array, *(_bases(array.base) if isinstance(array.base, np.ndarray) else ())]


def _place(array: Array) -> object:
    return array.__array_interface__["data"], array.shape, array.strides, array.dtype


class _Name:
    """A variable, and steps from it to an array. It keeps neither that array nor a frame alive."""

    def __init__(self, key: str, frame: FrameType, variable: str, start: Any,
                 steps: _Steps) -> None:
        self.key, self.variable, self.steps = key, variable, steps
        is_local = frame.f_locals is not frame.f_globals and variable in frame.f_locals
        self.frame = (id(frame), frame.f_code) if is_local else None
        self.globals: Mapping[str, Any] = {} if is_local else frame.f_globals
        self.is_reused = self.was_checked = False
        array = _follow(start, steps)
        self.array, self._place, self._rank = weakref.ref(array), _place(array), array.ndim
        # Once the variable is out of sight, the steps begin at what it held.
        self._start: Callable[[], Any]
        try:
            self._start = weakref.ref(start)
        except TypeError:
            self._start = lambda: start

    def has_moved(self, variables: Mapping[str, Any]) -> bool:
        start = _NOTHING if self.is_reused else variables.get(self.variable, _NOTHING)
        value = _follow(self._start() if start is _NOTHING else start, self.steps)
        if value is self.array() or getattr(value, "ndim", None) != self._rank:
            return False
        return not isinstance(value, np.ndarray) or _place(value) != self._place

    def __str__(self) -> str:
        return self.variable + "".join(f".{step}" if take is getattr else f"[{step!r}]"
                                       for take, step in self.steps)


class Origins:
    """Those of one binding's arrays. `latest` is shared by all the bindings of a writer."""

    def __init__(self, latest: dict[object, Any]) -> None:
        self._latest = latest
        self._names: list[_Name] = []
        self._watched: dict[str, Array] = {}
        self._groups: list[tuple[str, list[Array], int]] = []

    def add(self, frame: FrameType, arrays: dict[str, Array], rids: Any, table: str) -> None:
        """`frame` is calling bind. The arrays are by their keys."""
        names, strings, is_used_once = _arguments(frame)
        if is_used_once:
            return
        variables = {**frame.f_globals, **frame.f_locals}
        wanted = arrays | ({table: rids} if isinstance(rids, np.ndarray) else {})
        named: set[str] = set()
        may_be_copy = not names and not strings  # bind was called by another name
        for variable, *attributes in names:
            value = start = variables.get(variable, _NOTHING)
            steps: _Steps = ()
            for attribute in attributes:
                if not isinstance(value, np.ndarray):
                    steps += ((getattr, attribute),)
                    value = _follow(value, steps[-1:])
            ways = [(key, way) for key, array in wanted.items()
                    for way in _ways(value, array, strings)]
            for key, way in ways:
                self._note(_Name(key, frame, variable, start, steps + way), variables)
            is_fixed = (value is _NOTHING or value is rids or start is np
                        or isinstance(value, (int, str, tuple, type, np.dtype)))
            may_be_copy |= not is_fixed and all(key in named for key, _ in ways)
            named.update(key for key, _ in ways)
        # What is made from nothing that can change, such as np.ones(count), is a constant.
        self._watched |= {key: array for key, array in arrays.items()
                          if may_be_copy or key in named}

    def _note(self, name: _Name, variables: Mapping[str, Any]) -> None:
        """A variable that gives bind one array after another, as a loop's does, is not watched."""
        spelling = name.frame, name.variable, name.steps
        earlier, origins = self._latest.get(spelling, (None, None))
        if earlier is not None and (earlier.is_reused or earlier.has_moved(variables)):
            name.is_reused = origins() is self or not earlier.was_checked
            earlier.is_reused = True
            if earlier.has_moved(variables) and origins() is not None:
                origins()._names.remove(earlier)
        self._latest[spelling] = name, weakref.ref(self)
        self._names.append(name)

    def count_holders(self, own: list[Any]) -> None:
        """`own` has an item for each reference that the binding holds."""
        held = Counter(map(id, [*own, *self._watched.values()]))
        sharing: dict[int, dict[int, Array]] = {}
        for chain in (_bases(array) for array in own if isinstance(array, np.ndarray)):
            sharing.setdefault(id(chain[-1]), {}).update((id(link), link) for link in chain)
        # Who holds an engine's own memory cannot be seen.
        keys = {id(owner): key for key, array in self._watched.items()
                if (owner := _bases(array)[-1]).flags.owndata}
        # Each view holds its base, and the counting itself holds each array.
        counting = sum(map(sys.getrefcount, [object()]))
        self._groups = [(key, list(sharing[owner].values()),
                         sum(held[link] + counting + 1 for link in sharing[owner]) - 1)
                        for owner, key in keys.items()]

    def check(self) -> None:
        seen: object = None
        local_variables: Mapping[str, Any] = {}
        for name in self._names:
            if name.frame is not None and name.frame != seen:
                seen, local_variables = name.frame, _variables(*name.frame)
            name.was_checked = True
            variables = name.globals if name.frame is None else local_variables
            is_in_place = not name.steps and variables.get(name.variable) is name.array()
            if not is_in_place and name.has_moved(variables):
                raise _left_behind(name.key, f"{name} now means another array", str(name))
        for key, group, own in self._groups:
            if sum(map(sys.getrefcount, group)) <= own:
                raise _left_behind(key, "nothing else holds its array, which is a copy or has been "
                                   "replaced", "...")


def _variables(frame_id: int, code: object) -> Mapping[str, Any]:
    """Those of the frame, if it is among the callers."""
    frame: FrameType | None = sys._getframe(3)
    while frame is not None and (id(frame) != frame_id or frame.f_code is not code):
        frame = frame.f_back
    return {} if frame is None else frame.f_locals


def _left_behind(key: str, why: str, expression: str) -> Error:
    if "." not in key:
        return Error(f"the rids of {key} are bound, but {why}; for rows that change, call replace "
                     "at each tick")
    return Error(f"{key} is bound, but {why}; update the array in place, as with x[...] = new, or "
                 f"bind a function that gives it: {key.partition('.')[2]}=lambda: {expression}")
