"""Finding what makes a program's runs differ. The command does the work."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from ._abi import Error, decode
from ._bisect import Verdict, _verdict
from ._call import command_for
from ._command import command_path
from ._compare import Bound
from ._handle import Path
from ._log import Names, name_list
from ._report import Members, Result, parse_report, with_text

Command = Sequence[Any]


@dataclass(frozen=True, repr=False)
class Cause(Result):
    """A condition that changes the run, or "repeat", "against" or "golden".

    `verdict` is None if one run failed, as `failure` then says, or lacks a file. The two `commands`
    give the runs again. `together_with` has the conditions without which this one does not show.
    After a trace, `line` has the guilty "file", "line" and "function", if one is known.
    """

    name: str
    verdict: Verdict | None = None
    failure: str | None = None
    together_with: list[str] = field(default_factory=list)
    commands: list[str | None] = field(default_factory=list, compare=False, repr=False)
    line: dict[str, Any] | None = None


@dataclass(frozen=True, repr=False)
class Check(Result):
    """It is true if there is a cause, and prints as the command's report.

    `not_varied` gives the reason for each condition that was not checked. The runs that differ are
    kept in `folder`.
    """

    diverged: bool
    causes: list[Cause]
    runs: int
    varied: list[str]
    not_varied: dict[str, str] = field(default_factory=dict)
    text_differs: bool = False
    refused: bool = False
    folder: str | None = None
    text: str = field(default="", compare=False, repr=False)

    def __bool__(self) -> bool:
        return self.diverged

    def __str__(self) -> str:
        return self.text.removesuffix("\n")


def _word(value: Any) -> str:
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def _item(value: Any) -> str:
    return _word(value).replace(",", "\\,")


def _vary(vary: Mapping[str, Iterable[Any]]) -> Iterator[str]:
    for name, given in vary.items():
        values = [given] if isinstance(given, str) else list(given)
        if len(values) != 2:
            raise Error(f"vary takes two values for {name}, not {given!r}")
        yield f"--vary={name}={_item(values[0])},{_item(values[1])}"


def _tolerance(option: str, bound: Bound) -> list[str]:
    if isinstance(bound, Mapping):
        return [f"--{option}={_item(glob)}={float(value)!r}" for glob, value in bound.items()]
    return [] if bound is None else [f"--{option}={float(bound)!r}"]


def _run(arguments: list[str]) -> Members:
    """After an exception, the command is asked to stop, so that it can clear up."""
    with subprocess.Popen([command_path(), "check", "--typed", *arguments],
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        try:
            output, messages = process.communicate()
        except BaseException:
            process.terminate()
            process.communicate()
            raise
    if process.returncode not in (0, 1):
        lines = [line.removeprefix("logctl: ") for line in decode(messages).splitlines()]
        raise Error("\n".join(lines) or f"logctl check ended with status {process.returncode}")
    return parse_report(output.decode())


def _cause(told: Members) -> Cause:
    verdict = told["verdict"] and _verdict(with_text(told["verdict"], told["verdict_text"]))
    return Cause._of(told, verdict=verdict, line=told.get("line"))


def check(command: Command | Callable[..., Any], *,
          vary: Mapping[str, Iterable[Any]] | None = None, skip: Names = None,
          runs: int | None = None, against: Command | Callable[..., Any] | str | None = None,
          golden: Path | None = None, timeout: int | None = None, ignore_lines: Names = None,
          keys: Names = None, ignore: Names = None, abs_tol: Bound = None, rel_tol: Bound = None,
          ulp_tol: Bound = None, trace: bool = False, options: Command = ()) -> Check:
    """Runs a command under several conditions, and names those that change its run.

    The command is a list of words, in which "{}" becomes the path of its run. It may also be a
    function at the top level of a module, which is then called in new processes. One that needs an
    argument is given a Writer; of any other, the result is compared. functools.partial fills in
    further arguments. `options` are more words for `logctl check`.

    A function's result may be numbers, text, arrays, data frames, and containers or dataclasses of
    those. A program that cannot be checked raises Error.
    """
    if isinstance(command, (str, bytes)):
        raise TypeError("a command is a list of words, such as shlex.split gives")
    with ExitStack() as stack:
        def words(program: Command | Callable[..., Any]) -> list[str]:
            if callable(program):
                folder = tempfile.mkdtemp(prefix="logctl-call-")
                stack.callback(shutil.rmtree, folder)
                return command_for(program, folder)
            return [_word(word) for word in program]

        if against is not None and not isinstance(against, str):
            against = " ".join(word if word == "{}" else shlex.quote(word)
                               for word in words(against))
        values = {"runs": runs, "against": against, "golden": golden, "timeout": timeout}
        lists = {"skip": skip, "ignore-lines": ignore_lines, "keys": keys, "ignore": ignore}
        told = _run([
            *(f"--{name}={_word(value)}" for name, value in values.items() if value is not None),
            *(f"--{name}={_item(item)}" for name in lists for item in name_list(lists[name])),
            *_vary(vary or {}), *_tolerance("abs", abs_tol), *_tolerance("rel", rel_tol),
            *_tolerance("ulp", ulp_tol), *(["--trace"] if trace else []), *words(options), "--",
            *words(command)])
        if told["folder"] is not None:
            stack.pop_all()  # The commands that give the runs again need their files.
    return Check._of(told, causes=[_cause(cause) for cause in told["causes"]],
                     not_varied={entry["name"]: entry["reason"] for entry in told["not_varied"]})
