"""The codebook, the world hash, and the ticks of a segment or keyframe."""
from collections import namedtuple
from functools import cache
from itertools import chain, count, islice

from xxhash import xxh3_64_intdigest as xxh3

from .key import Key, stage_of
from .meanings import read_attribute, read_marks
from .records import KEY_NOTES, RESTART, Bytes, require
from .section import Section
from .table import Table
from .trail import read_trail

U64 = 2**64 - 1

# `cells` maps (key, rid) to the value's bits, or to a str's bytes.
Tick = namedtuple("Tick", "tick hash cells")


def mix(x):
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9 & U64
    x = (x ^ x >> 27) * 0x94d049bb133111eb & U64
    return x ^ x >> 31


class World:
    def __init__(self, seen):
        self.tables, self.keys, self.meta, self.seen = [], [], {}, seen
        self.version = None  # of the latest segment or keyframe
        self.phases, self.marks = [], []

    def declare(self, codebook):
        source = Bytes(codebook.sections[0])
        self.seen["addition"] += codebook.kind == b"A"

        def first():
            return source.varint() if codebook.kind == b"A" else 0

        known = len(self.tables) - first()
        tables = [(source.name(), source.varint()) for _ in range(source.varint())]
        self.tables += [Table(*table, self.seen) for table in tables[known:]]
        known = len(self.keys) - first()
        keys = [(source.name(), source.varint(), source.name(), source.varint())
                for _ in range(source.varint())]
        for name, number, system, _ in keys[known:]:
            table, = (table for table in self.tables if table.name == name.partition(".")[0])
            self.keys.append(Key(name, number, table, self.keys, self.seen))
            self.seen["system"] += bool(system)
        self.meta = dict(islice(self.meta.items(), first()))
        self.meta.update({source.name(): source.name() for _ in range(source.varint())})
        self.seen["metadata"] += len(self.meta)
        if codebook.version > 1:
            self.phases = self.phases[:first()] + [source.name() for _ in range(source.varint())]
        while codebook.version > 1 and source:
            number, is_table = divmod(source.varint(), 2)
            owner, pairs = (self.tables if is_table else self.keys)[number], Bytes(source.bytes())
            while pairs:
                name = pairs.name()
                owner.attributes[name] = read_attribute(name, pairs.bytes())
                self.seen[f"{'table' if is_table else 'key'} {name}"] += 1
        self.marks = read_marks(self.meta.get("logctl.cuts", ""))
        for _, _, inside_line in self.marks:
            self.seen["mark inside a line" if inside_line else "mark at a line's end"] += 1

    def snapshot(self, tick):
        cells, self.key_hashes = {}, [0] * len(self.keys)
        for number, key in enumerate(self.keys):
            for slot, (value, *_) in key.cells.items():
                require(slot in key.table.live, "a cell in a slot that is not live")
                rid = key.table.rids[slot]
                value = key.strings[value - 1] if key.type == "str" else value
                cells[key.name, rid] = value
                if "cosmetic" in key.attributes:
                    continue
                r = xxh3(rid) if key.table.string_rids else mix(rid)
                self.key_hashes[number] += mix(
                    (r + key.term & U64) ^ (xxh3(value) if key.type == "str" else value))
        return Tick(tick, sum(self.key_hashes) & U64, cells)

    def restart(self, sorts):
        for table in self.tables if sorts else ():
            table.compact_by_rid()
        for key in self.keys:
            key.restart()
            if sorts and key.type == "str":
                key.sweep()

    def step(self, index, tables, keys):
        """Both lists pair a table or key with its section."""
        for table in self.tables:
            table.flipped = table.selected = ()
        for key in self.keys:
            key.stage = None
        tables, keys = ([(owner, section, next(section.control))
                         for owner, section in pairs if section.due == index]
                        for pairs in (tables, keys))
        for key, _, mode in keys:
            key.stage = stage_of(mode)
        for owner, section, mode in tables + sorted(keys, key=lambda entry: entry[0].stage):
            owner.apply(section, mode)
            section.end_entry()

    def apply(self, record):
        """Yields each tick of a segment or keyframe, once it has matched its recorded hash."""
        def section(number, width=8):
            @cache
            def tile(index):
                data = record.sections.get(number | index + 1 << 18, bytes(2))
                return Section(data, record.version, width, self.seen)

            return Section(record.sections[number], record.version, width, self.seen, tile)

        self.seen[f"version {record.version}"] += 1
        if record.flags & RESTART:
            self.seen["restart"] += 1
            self.restart(sorts=self.version == 1)
        self.version = record.version
        tables = [(table, section(1 + 2 * t))
                  for t, table in enumerate(self.tables) if 1 + 2 * t in record.sections]
        keys = [(key, section(2 + 2 * k, key.width))
                for k, key in enumerate(self.keys) if 2 + 2 * k in record.sections]
        ticks, tick, steps = section(0), record.first - 1, count()
        signed = [(number ^ 2**63) - 2**63 for number in ticks.residuals]
        bounds = dict(zip(signed[::3], zip(signed[1::3], signed[2::3], strict=True), strict=True))
        for number, key in enumerate(self.keys):
            key.bounds = bounds.get(number)
        codes = chain([ticks.due or 0], ticks.control)
        noted = read_trail(record, self.seen) if record.flags & KEY_NOTES else None
        for _ in range(record.tick_count):
            due = iter(next(noted).steps) if noted else None
            skipped = next(ticks.fresh)
            self.seen["skipped ticks"] += skipped > 0
            tick += 1 + skipped
            goes_on, phase = True, 0
            while goes_on:
                before, (phase, goes_on) = phase, divmod(next(codes, 0), 2)
                require(phase <= len(self.phases), "a step's phase")
                self.seen["phase"] += phase > 0
                self.seen["writes after the last phase"] += before > 0 and phase == 0
                self.step(next(steps), tables, keys)
                if due:
                    self.snapshot(tick)
                    lows = {k: low for k, full in enumerate(self.key_hashes)
                            if (low := full % 2**(16 if goes_on else 32))}
                    require(next(due) == (phase, lows), f"the notes of tick {tick}")
            world = self.snapshot(tick)
            require(world.hash.to_bytes(8, "little") == bytes(islice(ticks.text, 8)),
                    f"world hash at tick {tick}")
            yield world
        require(tick == record.last, "last tick")
        self.seen["truncated segment"] += next(ticks.text, None) is not None
