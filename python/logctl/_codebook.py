"""A copy of a log's tables and keys, by name."""

from dataclasses import dataclass, field

from ._abi import EVENTS, STRING_RIDS, TYPES, decode, lib


@dataclass(frozen=True)
class Key:
    number: int
    type: str
    precision: float = 0


@dataclass
class Table:
    name: str
    number: int
    string_rids: bool
    events: bool
    columns: dict[str, Key] = field(default_factory=dict)


def read_tables(codebook: int) -> dict[str, Table]:
    tables = []
    for number in range(lib.logctl_table_count(codebook)):
        info = lib.logctl_table_at(codebook, number).contents
        tables.append(Table(decode(info.name), number, bool(info.flags & STRING_RIDS),
                            bool(info.flags & EVENTS)))
    for number in range(lib.logctl_key_count(codebook)):
        info = lib.logctl_key_at(codebook, number).contents
        tables[info.table].columns[decode(info.column)] = Key(number, TYPES[info.type],
                                                              info.precision)
    return {table.name: table for table in tables}


def read_meta(codebook: int) -> dict[str, str]:
    meta: dict[str, str] = {}
    while (name := lib.logctl_meta_name(codebook, len(meta))) is not None:
        meta[decode(name)] = decode(lib.logctl_meta(codebook, name))
    return meta
