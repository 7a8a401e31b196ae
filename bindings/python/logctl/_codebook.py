"""A copy of a log's tables and keys, by name."""

import math
from ctypes import byref, string_at
from dataclasses import dataclass, field
from typing import NamedTuple

from ._abi import TYPES, decode, lib
from ._raw import EVENTS, STRING_RIDS, Build, KeyInfo


@dataclass(frozen=True)
class Key:
    number: int
    type: str
    precision: float = 0
    vector: str | None = None  # "pos" for "pos[1]", if that is a component
    shape: tuple[int, ...] = ()  # the vector's
    labels: dict[int, str] = field(default_factory=dict)
    is_binary: bool = False
    scale: int = 0
    reference: bool | str = False


@dataclass
class Table:
    name: str
    number: int
    string_rids: bool
    events: bool
    columns: dict[str, Key] = field(default_factory=dict)
    shape: tuple[int, ...] = ()  # a grid's

    @property
    def rid_type(self) -> str:
        return "str" if self.string_rids else "u64"

    def export_name(self, column: str) -> str:
        """Its name beside the columns tick and rid."""
        return f"{self.name}.{column}" if column in ("tick", "rid") else column


class Field(NamedTuple):
    """One key, or all the components of a vector."""

    columns: list[str]
    key: Key  # the first
    shape: tuple[int, ...] = ()


def fields_of(columns: dict[str, Key]) -> dict[str, Field]:
    """A vector is one field if its components are all there, in order."""
    names, fields, at = list(columns), {}, 0
    while at < len(names):
        key = columns[names[at]]
        name, found = names[at], Field([names[at]], key)
        if key.vector and key.vector not in columns and name.endswith("[0]"):
            parts = [f"{key.vector}[{i}]" for i in range(math.prod(key.shape))]
            if names[at:at + len(parts)] == parts:
                name, found = key.vector, Field(parts, key, key.shape)
        fields[name] = found
        at += len(found.columns)
    return fields


def _read_key(number: int, info: KeyInfo) -> Key:
    type_ = TYPES[info.type]
    labels: dict[int, str] = {}
    for label in info.labels[:info.label_count] if info.label_count else ():
        labels.setdefault(label.value % 2**64 if type_ == "u64" else label.value,
                          decode(label.name))
    vector = decode(info.vector).partition(".")[2] if info.vector else None
    return Key(number, type_, info.precision, vector, tuple(info.shape[:info.rank]), labels,
               info.is_binary, info.scale,
               decode(info.refers_to) if info.refers_to else info.is_reference)


def read_tables(codebook: int) -> dict[str, Table]:
    tables = []
    for number in range(lib.logctl_table_count(codebook)):
        info = lib.logctl_table_at(codebook, number).contents
        tables.append(Table(decode(info.name), number, bool(info.flags & STRING_RIDS),
                            bool(info.flags & EVENTS), shape=tuple(info.shape[:info.rank])))
    for number in range(lib.logctl_key_count(codebook)):
        info = lib.logctl_key_at(codebook, number).contents
        tables[info.table].columns[decode(info.column)] = _read_key(number, info)
    return {table.name: table for table in tables}


def read_meta(codebook: int) -> dict[str, str]:
    meta: dict[str, str] = {}
    while (name := lib.logctl_meta_name(codebook, len(meta))) is not None:
        meta[decode(name)] = decode(lib.logctl_meta(codebook, name))
    return meta


def read_builds(codebook: int, tick: int, last: int) -> dict[int, dict[str, str]]:
    """The facts of each build from `tick` to `last`, by its first tick."""
    builds, build = {}, Build()
    while tick <= last:
        lib.logctl_find_build(codebook, tick, byref(build))
        facts = decode(string_at(build.facts.data, build.facts.size)).split(";")[:-1]
        builds[tick] = {name: value for name, _, value in (fact.partition("=") for fact in facts)}
        tick = build.last + 1
    return builds if any(builds.values()) else {}
