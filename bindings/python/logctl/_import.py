"""What from_arrow and from_arrays share: a log that appears whole or not at all, and its ticks."""

from contextlib import contextmanager
from typing import Any, Iterator

import numpy as np

from ._abi import Error
from ._convert import Array
from ._handle import Path
from ._writer import Writer

# About how much of the input is worked on at once.
PIECE_BYTES = 16 << 20


class _Importer(Writer):
    """The data is another program's, so this one's build is no fact about it."""

    _facts = None


@contextmanager
def new_log(path: Path, overwrite: bool, options: dict[str, Any]) -> Iterator[Writer]:
    options = {**options, "overwrite": overwrite, "all_or_nothing": True}
    with _Importer(path, **options) as writer:
        yield writer
        if writer.last_tick is None:
            raise Error(f"the data has no rows, so {path} was not made")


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
