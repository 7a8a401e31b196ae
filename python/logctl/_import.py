"""What from_arrow and from_arrays share: a log that appears whole or not at all, and its ticks."""

import os
import tempfile
from contextlib import contextmanager
from typing import Any, Iterator

import numpy as np

from ._abi import Error
from ._convert import Array
from ._handle import Path
from ._writer import Writer

# About how much of the input is worked on at once.
PIECE_BYTES = 16 << 20


@contextmanager
def new_log(path: Path, overwrite: bool, options: dict[str, Any]) -> Iterator[tuple[Writer, str]]:
    """A writer whose log moves to `path` if the block succeeds, and a folder for scratch files."""
    def check_free() -> None:
        if os.path.lexists(path) and not overwrite:
            raise Error(f"{path} exists; pass overwrite=True to replace it")

    check_free()
    folder, name = os.path.split(os.path.realpath(path))
    try:
        # Beside the log, since a rename cannot cross filesystems, and /tmp may be held in memory.
        scratch = tempfile.TemporaryDirectory(prefix=f".{name[:40]}.", dir=folder)
    except OSError as error:
        raise Error(f"cannot create {path}: {error.strerror}") from None
    with scratch:
        draft = os.path.join(scratch.name, name)
        with Writer(draft, **options) as writer:
            yield writer, scratch.name
            if writer.last_tick is None:
                raise Error(f"the data has no rows, so {path} was not made")
        check_free()
        # A writer refuses to replace what is not a log, or is still being written.
        Writer(path, overwrite=overwrite).close()
        os.replace(draft, os.path.join(folder, name))


def whole_numbers(what: str, values: Array, advice: str) -> Array:
    """Ticks or rids as uint64. Floats pass if they are whole, as after a join in pandas."""
    if values.dtype.kind not in "iuf":
        raise Error(f"{what} must hold whole numbers, not {values.dtype}; {advice}")
    with np.errstate(invalid="ignore"):
        numbers = values.astype(np.uint64)
        wrong = values < 0
        if values.dtype.kind == "f":
            wrong |= (numbers != values) | (values >= np.float64(2.0 ** 64))
    if wrong.any():
        raise Error(f"{what} holds {values[wrong][0]}, not a whole number from 0; {advice}")
    return numbers


def as_ticks(what: str, values: Array) -> Array:
    return whole_numbers(what, values, "count steps instead, as in round((time - start) / dt)")


def first_bytes(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(8)
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
