"""Tests that a run repeats, or is the same as a golden one: a recording known to be right."""

import os
import pathlib
import tempfile
import warnings
from collections.abc import Callable
from typing import Any

from ._abi import Error
from ._bisect import bisect
from ._check import Command, check
from ._command import run_command
from ._compare import Run
from ._handle import Path
from ._log import Log, name_list
from ._upkeep import slice

__all__ = ["assert_deterministic", "assert_golden", "assert_same"]


def assert_deterministic(program: Command | Callable[..., Any], **options: Any) -> None:
    """Fails with the cause if the runs of a function or command differ. The arguments are check's.

    A condition that cannot be varied gives a warning.
    """
    __tracebackhide__ = True
    found = check(program, **options)
    if found:
        raise AssertionError(f"the runs differ\n{found}")
    skipped = name_list(options.get("skip"))
    for name, reason in found.not_varied.items():
        if name not in skipped:
            warnings.warn(f"{name} was not checked, because {reason}", RuntimeWarning, stacklevel=2)


def assert_same(a: Run, b: Run, **options: Any) -> None:
    """Fails with the verdict unless the runs are the same. The arguments are bisect's."""
    __tracebackhide__ = True
    verdict = bisect(a, b, **options)
    if verdict:
        raise AssertionError(f"the runs differ\n{verdict}")
    if verdict.refused or verdict.rids_not_found:
        warnings.warn(f"not all was there to compare\n{verdict}", RuntimeWarning, stacklevel=2)


def assert_golden(log: Log | Path, golden: Path, *, update: bool = False, **options: Any) -> None:
    """Like assert_same(golden, log), but `update` replaces a file that differs or is missing.

    A name that ends in .log gets a log, one in .trail its trail, one in .hashes a list of hashes,
    and any other a stream.
    """
    __tracebackhide__ = True
    file = pathlib.Path(golden)
    if not update:
        if not file.exists():
            raise AssertionError(f"the golden file {file} does not exist")
        return assert_same(file, log, **options)
    try:
        if not bisect(file, log, **options):
            return
    except Error:
        pass  # The golden file is missing or cannot be compared. Any other cause comes up again.
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        new = pathlib.Path(folder, file.name)
        _save(log.path if isinstance(log, Log) else os.path.abspath(log), new, options)
        assert_same(new, log, **options)
        new.replace(file)


def _save(log: str, file: pathlib.Path, options: dict[str, Any]) -> None:
    if file.suffix in (".log", ".trail"):
        slice(log, file, trail=file.suffix == ".trail")
    elif file.suffix == ".hashes":
        globs = [f"--{option}=" + glob.replace(",", "\\,")
                 for option in ("keys", "ignore") for glob in name_list(options.get(option))]
        file.write_bytes(run_command("hash", log, *globs))
    else:
        file.write_bytes(run_command("dump", log))
