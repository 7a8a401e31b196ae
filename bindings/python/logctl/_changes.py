"""The net change between two ticks."""

from ctypes import POINTER, byref, c_uint32, c_void_p, sizeof
from typing import Any, NamedTuple

import numpy as np

from . import _abi, _raw
from ._abi import lib
from ._batch import copy_array, copy_column
from ._codebook import Key, Table
from ._convert import Array
from ._handle import opened


class KeyChanges(NamedTuple):
    """One key's cells that differ, in rid order. Those that are absent are masked."""

    rid: Array
    before: "np.ma.MaskedArray[Any, Any]"
    after: "np.ma.MaskedArray[Any, Any]"


class NetChange(NamedTuple):
    """Rids by table, and cells by key. What did not change has no entry."""

    born: dict[str, Array]
    deleted: dict[str, Array]
    cells: dict[str, KeyChanges]


def _rids(rows: _raw.Rows, table: Table) -> Array:
    return copy_array(rows.rids or rows.names, rows.count, table.rid_type)


def _masked(column: _raw.Column, key: Key) -> Any:
    values, present = copy_column(column, key)
    masked: Any = values.view(np.ma.MaskedArray)
    masked.mask = ~present
    return masked


def net_change(log: c_void_p, t0: int, t1: int, chosen: list[Table]) -> NetChange:
    tables = {table.number: table for table in chosen}
    keys = {key.number: (table, column, key)
            for table in chosen for column, key in table.columns.items()}
    options = _raw.CursorOptions(sizeof(_raw.CursorOptions), _abi.array(c_uint32, keys), len(keys))
    lent, net = POINTER(_raw.Changes)(), NetChange({}, {}, {})
    with opened(lib.logctl_cursor_open, lib.logctl_cursor_close, log, byref(options)) as cursor:
        for tick in t0, t1:
            lib.logctl_cursor_seek(cursor, tick)
            lib.logctl_cursor_changes(cursor, byref(lent))
        for changed in lent[0].tables[:lent[0].table_count]:
            for rids, rows in (net.born, changed.born), (net.deleted, changed.deleted):
                if rows.count and changed.table in tables:
                    rids[tables[changed.table].name] = _rids(rows, tables[changed.table])
        for changed in lent[0].keys[:lent[0].key_count]:
            table, column, key = keys[changed.after.key]
            net.cells[f"{table.name}.{column}"] = KeyChanges(
                _rids(changed.rows, table), _masked(changed.before, key),
                _masked(changed.after, key))
    return net
