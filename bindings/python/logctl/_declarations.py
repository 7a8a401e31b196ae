"""A writer's tables and keys. Its methods are called with the writer's handle held."""

import enum
import math
from ctypes import byref, c_int, c_uint32, c_uint64, c_void_p
from typing import Any, Mapping, NamedTuple, Sequence

from . import _abi, _raw
from ._abi import Error, c_string, decode, lib, unsigned
from ._convert import Target, cell

Labels = Mapping[int, str] | Sequence[str] | type[enum.Enum]


class TableKind(NamedTuple):
    number: int
    string_rids: bool
    events: bool


class Declarations:
    def __init__(self, writer: c_void_p) -> None:
        self._writer = writer
        self._codebook = lib.logctl_writer_codebook(writer)
        self.tables: dict[str, TableKind] = {}
        self._keys: dict[str, Target] = {}
        self._vectors: dict[str, Target] = {}
        self._chosen: set[int] = set()
        self._note_tables()
        self._note_keys(range(lib.logctl_key_count(self._codebook)))

    def find(self, key: str) -> Target | None:
        return self._keys.get(key) or self._vectors.get(key)

    def grid_shape(self, table: str) -> tuple[int, ...]:
        if table not in self.tables:
            return ()
        info = lib.logctl_table_at(self._codebook, self.tables[table].number).contents
        return tuple(info.shape[:info.rank])

    def table(self, name: str, string_rids: bool = False, events: bool = False) -> TableKind:
        """Declares it, if it is new."""
        if name not in self.tables:
            self.declare_table(name, string_rids, events, ())
        return self.tables[name]

    def number(self, key: str, target: Target) -> int:
        """Declares it, if it is new."""
        return self.declare_key(key, target) if target.number is None else target.number

    def declare_table(self, name: str, string_rids: bool, events: bool,
                      shape: Sequence[int]) -> None:
        flags = (_raw.STRING_RIDS if string_rids else 0) | (_raw.EVENTS if events else 0)
        number, sizes = c_uint32(), _sizes(shape)
        lib.logctl_declare_table(self._writer, c_string(name), flags, byref(number))
        self._note_tables()
        if len(sizes):
            lib.logctl_declare_grid(self._writer, number, sizes, len(sizes))

    def declare_key(self, name: str, target: Target, system: str | None = None, order: int = 0,
                    labels: Labels | None = None, cosmetic: bool = False,
                    reference: bool | str = False, scale: int | None = None) -> int:
        writer, code, first, sizes = self._writer, c_int(), c_uint32(), _sizes(target.shape)
        try:
            lib.logctl_type_parse(c_string(target.type), byref(code))
        except Error as error:
            raise Error(f"{name}: {error}") from None
        if name in (self._keys if target.shape else self._vectors):
            raise Error(f"{name} was already declared with another shape; use another name")
        named = None if labels is None else _labels(name, target, labels)
        refers_to = c_string(reference) if isinstance(reference, str) else None
        if isinstance(scale, float):
            raise Error(f"{name}: a scale is the integer that means 1, such as 2**16, not {scale}")
        one = None if scale is None else unsigned(scale, f"the scale of {name}")
        if target.shape:
            lib.logctl_declare_vector(writer, c_string(name), code, sizes, len(sizes), byref(first))
        else:
            lib.logctl_declare_key(writer, c_string(name), code, byref(first))
        numbers = range(first.value, first.value + math.prod(target.shape))
        self._chosen.update(numbers if target.is_chosen else ())
        try:
            for number in numbers:
                if target.is_binary:
                    lib.logctl_declare_binary(writer, number)
                if target.is_half:
                    lib.logctl_declare_half(writer, number)
                if named is not None:
                    lib.logctl_declare_labels(writer, number, named, len(named))
                if reference:
                    lib.logctl_declare_reference(writer, number, refers_to)
                if one is not None:
                    lib.logctl_declare_fixed(writer, number, one)
                if cosmetic:
                    lib.logctl_declare_cosmetic(writer, number)
                if system is not None:
                    lib.logctl_declare_system(writer, number, c_string(system),
                                              unsigned(order, "order", 32))
        finally:
            self._note_tables()
            self._note_keys(numbers)
        return first.value

    def _note_tables(self) -> None:
        for number in range(len(self.tables), lib.logctl_table_count(self._codebook)):
            info = lib.logctl_table_at(self._codebook, number).contents
            self.tables[decode(info.name)] = TableKind(
                number, bool(info.flags & _raw.STRING_RIDS), bool(info.flags & _raw.EVENTS))

    def _note_keys(self, numbers: range) -> None:
        for number in numbers:
            info = lib.logctl_key_at(self._codebook, number).contents
            type_ = _abi.TYPES[info.type]
            labels = {decode(label.name): label.value % 2**64 if type_ == "u64" else label.value
                      for label in info.labels[:info.label_count]}
            self._keys[decode(info.name)] = key = Target(number, type_, (), info.is_binary, labels,
                                                         number in self._chosen)
            if info.vector and info.component == 0:
                shape = tuple(info.shape[:info.rank])
                self._vectors[decode(info.vector)] = key._replace(
                    shape=shape,
                    is_chosen=self._chosen.issuperset(range(number, number + math.prod(shape))))


def _sizes(shape: Sequence[int]) -> Any:
    return _abi.array(c_uint64, (unsigned(size, "a shape's size") for size in shape))


def _labels(key: str, target: Target, labels: Labels) -> Any:
    if isinstance(labels, type):
        names = {member.value: member.name for member in labels}
    else:
        names = dict(labels.items() if isinstance(labels, Mapping) else enumerate(labels))
    for value in names:
        cell(key, target, value)
    return _abi.array(_raw.Label, (_raw.Label(value, c_string(name))
                                   for value, name in names.items()))
