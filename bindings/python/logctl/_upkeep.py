"""Copying a window of a log, and checking a log for damage."""

import os
from ctypes import byref, c_uint64, sizeof
from typing import NamedTuple

from . import _raw
from ._abi import Error, lib, unsigned
from ._compare import open_log, progress_over
from ._handle import Path, c_path
from ._log import Log
from ._progress import Progress, Show
from ._writer import Writer

_MOST_SHOWN = 10


class Damage(NamedTuple):
    """`lost` is the first and last of the ticks that cannot be replayed, or None if all can."""

    message: str
    lost: tuple[int, int] | None


class DamageError(Error):
    """What verify raises. `damage` lists all that it found."""

    damage: list[Damage]


def slice(log: Log | Path, path: Path, *, t0: int | None = None, t1: int | None = None,
          trail: bool = False, overwrite: bool = False, progress: Show = None) -> None:
    """Copies the ticks from `t0` to `t1`, both included, to a new log with the same hashes.

    With `trail` it copies their trail alone, and no cells.

    The log appears only when it is complete, and replaces another only with `overwrite`.
    """
    first = unsigned(t0 or 0, "a tick")
    last = (1 << 64) - 1 if t1 is None else unsigned(t1, "a tick")
    origin = log.path if isinstance(log, Log) else log
    if os.path.realpath(origin) == os.path.realpath(path):
        raise Error(f"{path} is the log that is being sliced; choose another name")
    with open_log(log) as source:
        if not trail:
            lib.logctl_hold(source, None if t0 is None else byref(c_uint64(first)), last)
        with Writer(path, overwrite=overwrite, all_or_nothing=True) as new, new._handle as writer:
            with progress_over("slice", source, first, last, progress) as meter:
                options = _raw.CopyOptions(sizeof(_raw.CopyOptions), trail=bool(trail))
                meter.attach(options)
                lib.logctl_copy(source, first, last, writer, byref(options))
            if new.last_tick is None:
                raise Error(f"the slice would be empty, so {path} was not written", _raw.E_RANGE)


def verify(log: Log | Path, *, progress: Show = None) -> None:
    """Checks the index, every checksum and every tick's hash. Raises DamageError unless sound."""
    path = log.path if isinstance(log, Log) else log
    found = []

    def report(address: int) -> None:
        damage = _raw.Damage.from_address(address)
        found.append(Damage(damage.message.decode(errors="replace"),
                            (damage.first_tick, damage.last_tick) if damage.loses_ticks else None))

    try:
        with Progress("verify", show=progress) as meter:
            options = _raw.CheckOptions(sizeof(_raw.CheckOptions))
            meter.attach(options, report)
            lib.logctl_verify(c_path(path), byref(options))
    except Error as error:
        if error.status != _raw.E_DAMAGED:
            raise
        lines = [str(error), *(damage.message for damage in found[:_MOST_SHOWN]),
                 "logctl salvage LOG -o NEW saves what is left."]
        damaged = DamageError("\n".join(lines), error.status)
        damaged.damage = found
        raise damaged from None
