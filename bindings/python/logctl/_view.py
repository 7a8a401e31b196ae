"""The viewer's offline page, for a notebook or a file."""

import html
import os
from dataclasses import dataclass, field
from typing import Iterable, Iterator, Mapping

from ._command import run_command
from ._compare import Bound
from ._handle import Path
from ._log import Log, Names, name_list


@dataclass(frozen=True)
class View:
    """A page that holds a window of ticks and loads nothing. A notebook shows it in a frame."""

    html: str = field(repr=False)
    height: int = 720

    def save(self, path: Path) -> None:
        with open(path, "w", encoding="utf-8") as file:
            file.write(self.html)

    def _repr_html_(self) -> str:
        return (f'<iframe title="logctl view" sandbox="allow-scripts" '
                f'style="width: 100%; height: {int(self.height)}px; border: 0" '
                f'srcdoc="{html.escape(self.html)}"></iframe>')


def _item(flag: str, text: str) -> str:
    return f"--{flag}=" + text.replace(",", "\\,")


def _bound_flags(flag: str, bound: Bound) -> Iterator[str]:
    if isinstance(bound, Mapping):
        yield from (_item(flag, f"{glob}={value}") for glob, value in bound.items())
    elif bound is not None:
        yield f"--{flag}={bound}"


def view(a: Log | Path, b: Log | Path | None = None, *, t0: int | None = None,
         t1: int | None = None, keys: Names = None, ignore: Names = None, abs_tol: Bound = None,
         rel_tol: Bound = None, ulp_tol: Bound = None, overlap: bool = False,
         common_ticks: bool = False, offset: int = 0, cosmetic: bool = False,
         rids: Iterable[int | str] | None = None, max_mb: int | None = None,
         height: int = 720) -> View:
    """Shows one run, or two around their first divergence, as `logctl view -o` does.

    `t0` and `t1` choose the ticks, and the options of a comparison are those of bisect.
    """
    numbers = {"from": t0, "to": t1, "offset": offset or None, "max-mb": max_mb}
    flags = [f"--{flag}={number}" for flag, number in numbers.items() if number is not None]
    switches = {"overlap": overlap, "common-ticks": common_ticks, "cosmetic": cosmetic}
    flags += [f"--{flag}" for flag, is_on in switches.items() if is_on]
    flags += [_item("rids", str(rid))
              for rid in ([] if rids is None else [rids] if isinstance(rids, str) else rids)]
    for flag, globs in ("keys", keys), ("ignore", ignore):
        flags += [_item(flag, glob) for glob in name_list(globs)]
    for flag, bound in ("abs", abs_tol), ("rel", rel_tol), ("ulp", ulp_tol):
        flags += _bound_flags(flag, bound)
    paths = [run.path if isinstance(run, Log) else os.fspath(run)
             for run in (a, b) if run is not None]
    return View(run_command("view", "-o", "-", *flags, "--", *paths).decode(), height)
