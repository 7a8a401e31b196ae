"""The results of bisect and diff are the library's JSON, as dataclasses with its members' names."""

import html
import json
from ctypes import byref, c_char_p, sizeof
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, Callable, TypeVar

from . import _abi, _raw
from ._abi import lib

Members = dict[str, Any]
_Self = TypeVar("_Self", bound="Result")

# In the order of logctl_report_format.
_TEXT, _JSON = 0, 1


def _typed(members: Members) -> Any:
    if "bits" not in members:
        return members
    return _abi.cell_of(_abi.value_of(members["type"], members["bits"]))


def parse_report(text: str) -> Members:
    members: Members = json.loads(text, object_hook=_typed)
    return members


def with_text(members: Members, text: str) -> Members:
    refused = {run["run"]: (run["tick"], run["message"]) for run in members["refused"]}
    return {**members, "refused": refused, "text": text}


def read_report(call: Callable[..., int], subject: Any, limit: int | None = None) -> Members:
    """The JSON that one of the logctl_report calls gives, with the text as one more member."""
    def write(form: int) -> str:
        text = c_char_p()
        options = _raw.ReportOptions(sizeof(_raw.ReportOptions), form, typed=True,
                                     has_limit=limit is not None, limit=limit or 0)
        try:
            call(subject, byref(options), byref(text))
            return (text.value or b"").decode().removesuffix("\n")
        finally:
            lib.logctl_report_free(text)

    return with_text(parse_report(write(_JSON)), write(_TEXT))


@dataclass(frozen=True, repr=False)
class Result:
    @classmethod
    def _of(cls: type[_Self], members: Members, **reshaped: Any) -> _Self:
        """Each field takes the member of its name, or its default if that is null."""
        members = {**members, **reshaped}
        return cls(**{known.name: members[known.name] for known in fields(cls)
                      if members[known.name] is not None or known.default is MISSING})

    def __repr__(self) -> str:
        """Leaves out the fields that have their defaults, and so do not apply."""
        shown = []
        for known in fields(self):
            value = getattr(self, known.name)
            default = known.default if known.default_factory is MISSING else known.default_factory()
            if known.repr and value != default:
                shown.append(f"{known.name}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True, repr=False)
class Report(Result):
    """It is true if the runs diverged, and prints as the command's does.

    `reason` is "cells", "span" if one run has ticks beyond the other, or None if they agree.

    The runs are named "a" and "b". The first tick that differs may be cut short in the runs of
    `may_be_cut`, and a misprediction in those of `unconfirmed`. `refused` has the tick and message
    of a run's first refused write.
    """

    diverged: bool
    reason: str | None = None
    tick: int | None = None
    may_be_cut: list[str] = field(default_factory=list, kw_only=True)
    unconfirmed: list[str] = field(default_factory=list, kw_only=True)
    refused: dict[str, tuple[int, str]] = field(default_factory=dict, kw_only=True)
    undecided_from: int | None = field(default=None, kw_only=True)
    rids_not_found: int = field(default=0, kw_only=True)
    # It names the files, and equal results may be of other files.
    text: str = field(default="", kw_only=True, compare=False, repr=False)

    def __bool__(self) -> bool:
        return self.diverged

    def __str__(self) -> str:
        return self.text or repr(self)

    def _repr_html_(self) -> str:
        color = "#d55e00" if self.diverged else "#009e73"
        return (f'<pre style="border-left: 4px solid {color}; padding-left: 1em; overflow-x: auto">'
                f"{html.escape(str(self))}</pre>")
