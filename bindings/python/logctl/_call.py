"""Calls a function in a new process, which is the only place where conditions can be set."""

import dataclasses
import functools
import importlib.util
import inspect
import os
import pickle
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Set
from datetime import date, time, timedelta
from enum import Enum
from numbers import Number
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any
from uuid import UUID

import numpy as np

from ._abi import Error
from ._writer import Writer

_START = ("import pickle, sys; sys.path[:], *call = pickle.load(open(sys.argv[1], \"rb\")); "
          "from logctl._call import main; main(*call, sys.argv[2])")

# Another type's repr may round its numbers, leave some out, or show its address.
_SHOWN_IN_FULL = (type(None), Number, str, bytes, bytearray, Enum, date, time, timedelta, PurePath,
                  UUID)


def _needs_writer(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    return False


def command_for(function: Callable[..., Any], folder: str) -> list[str]:
    """The command reads a file that this leaves in `folder`."""
    inner = function
    while isinstance(inner, functools.partial):
        inner = inner.func
    name = inner.__module__
    file = getattr(sys.modules.get(name), "__file__", None)
    try:
        if name == "__main__" and file is None:
            raise pickle.PicklingError("it was not defined in a file")
        call = pickle.dumps(function)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise Error(f"{function!r} cannot be called in a new process: {error}; define it at the "
                    "top level of a module") from None
    path = os.path.join(folder, "call.pickle")
    with open(path, "wb") as saved:
        pickle.dump((sys.path, name, file, call), saved)
    return [sys.executable, "-c", _START, path, "{}"]


def _load(name: str, file: str | None) -> None:
    """A script, and a test that pytest loaded by its path, cannot be imported by name."""
    try:
        spec = None if name == "__main__" else importlib.util.find_spec(name)
    except ImportError:
        spec = None
    if file is not None and (spec is None or spec.origin != file):
        spec = importlib.util.spec_from_file_location("__checked__" if name == "__main__" else name,
                                                      file)
        assert spec is not None and spec.loader is not None
        module = sys.modules[name] = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        while name := name.rpartition(".")[0]:
            sys.modules.setdefault(name, type(sys)(name))
        spec.loader.exec_module(module)


def _lines(name: str, value: Any) -> Iterator[str]:
    """Every part of a value in full. Sets and mappings that are equal give the same lines."""
    if hasattr(value, "iloc"):  # pandas, whose labels may repeat
        yield from _lines(f"{name}.index", value.index)
    if hasattr(value, "columns") and hasattr(value, "iloc"):
        for label, column in value.items():
            yield from _lines(f"{name}[{label!r}]", column.array)
        return
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        value = value.to_dict()
    if hasattr(value, "__array__"):
        value = np.asanyarray(value).tolist()
    if isinstance(value, _SHOWN_IN_FULL):
        yield f"{name} = {value!r}\n"
    elif dataclasses.is_dataclass(value):
        for member in dataclasses.fields(value):
            yield from _lines(f"{name}.{member.name}", getattr(value, member.name))
    elif isinstance(value, SimpleNamespace):
        yield from _lines(name, vars(value))
    elif not isinstance(value, Collection):
        raise TypeError(f"{name} is a {type(value).__name__}, which may not show all its value; "
                        "return numbers, text, arrays or containers of them")
    elif len(value) == 0:
        yield f"{name} is an empty {type(value).__name__}\n"
    elif isinstance(value, Mapping):
        for key in sorted(value, key=repr):
            yield from _lines(f"{name}[{key!r}]", value[key])
    elif isinstance(value, Set):
        yield from sorted(line for item in value for line in _lines(f"{name} has item", item))
    else:
        for index, item in enumerate(value):
            yield from _lines(f"{name}[{index}]", item)


def main(name: str, file: str | None, call: bytes, run: str) -> None:
    _load(name, file)
    function = pickle.loads(call)
    if _needs_writer(function):
        with Writer(run) as log:
            function(log)
    elif (result := function()) is None:
        sys.exit("the function returns None; return its result, or take a Writer and record it")
    else:
        with open(run, "w", encoding="utf-8", errors="backslashreplace") as text:
            text.writelines(_lines("result", result))
