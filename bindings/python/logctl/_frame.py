"""Rows as a pandas DataFrame. It needs no Arrow."""
# mypy: disable-error-code="import"

from typing import Any

import numpy as np

from ._batch import Loaded
from ._codebook import Key, Table
from ._convert import Array


def to_pandas(rows: Loaded, table: Table, labels: bool) -> Any:
    import pandas

    columns = {"tick": rows.tick, "rid": rows.rid.joined()}
    for name, key in table.columns.items():
        convert = _labelled if labels and key.labels else _nullable
        columns[table.export_name(name)] = convert(pandas, key, rows.values[name], rows.mask(name))
    return pandas.DataFrame({name: _with_text(pandas.Series, column)
                             for name, column in columns.items()}, copy=False)


def _with_text(make: Any, values: Any) -> Any:
    """pandas 3 takes strings for Arrow's, which must be UTF-8. Others stay Python's."""
    try:
        return make(values, copy=False)
    except UnicodeEncodeError:
        return make(values, dtype=object, copy=False)


def _nullable(pandas: Any, key: Key, values: Array, mask: Array) -> Any:
    if mask.all() or key.type == "tag":
        return values
    if key.type == "str":
        cells = values.copy()
        cells[~mask] = None
        return cells
    kinds = {"b": pandas.arrays.BooleanArray, "f": pandas.arrays.FloatingArray}
    return kinds.get(values.dtype.kind, pandas.arrays.IntegerArray)(values, ~mask)


def _labelled(pandas: Any, key: Key, values: Array, mask: Array) -> Any:
    """A value that has no label is its number, as text."""
    numbers, which = np.unique(values[mask], return_inverse=True)
    names = [key.labels.get(number, str(number)) for number in numbers.tolist()]
    order = {name: i for i, name in enumerate(dict.fromkeys([*key.labels.values(), *names]))}
    codes = np.full(len(values), -1)
    codes[mask] = np.array([order[name] for name in names], int)[which]
    return pandas.Categorical.from_codes(codes, _with_text(pandas.Index, list(order)))
