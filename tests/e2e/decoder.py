"""A reader of logs and streams that follows docs/format.md and shares no code with the library.

It is slow and plain on purpose. `seen` counts the features that it meets, so that a test can tell
what a file covers.
"""
import struct
from collections import Counter, namedtuple
from itertools import islice

import lmdb
import zstandard
from xxhash import xxh3_64_intdigest as xxh3

U64 = 2**64 - 1
TYPES = dict(enumerate("bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 str tag".split(), 1))
WIDTHS = dict(zip(TYPES, (1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 4, 0)))
OPTIONAL, RESTART = 1, 2

Record = namedtuple("Record", "kind flags tick_count size generation first last ordinal previous "
                              "checksum sections")
Head = namedtuple("Head", "serial tick_count first last first_ordinal link generation open")
# `cells` maps (key, rid) to the value's bits, or to a str's bytes.
Tick = namedtuple("Tick", "tick hash cells")


class Damaged(Exception):
    pass


def require(condition, what):
    if not condition:
        raise Damaged(what)


def mix(x):
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9 & U64
    x = (x ^ x >> 27) * 0x94d049bb133111eb & U64
    return x ^ x >> 31


def unzigzag(x):
    return (x >> 1) ^ -(x & 1)


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        require(self.at <= len(self.data), "cut short")
        return self.data[self.at - size:self.at]

    def varint(self):
        byte = self.take(1)[0]
        return byte if byte < 128 else byte - 128 + (self.varint() << 7)

    def bytes(self):
        return self.take(self.varint())

    def name(self):
        return self.bytes()[:-1].decode()


def read_record(source):
    header = source.take(64)
    magic, version, kind, flags, count, *fields = struct.unpack("<4sHcBIIIIQQQQQ", header)
    require(magic == b"\x89LGC" and version == 1, "magic or version")
    directory = source.take(16 * count)
    require(xxh3(directory, xxh3(header[:56])) == fields[-1], "record checksum")
    sections = {}
    for number, size, checksum in struct.iter_unpack("<IIQ", directory):
        sections[number] = source.take(size)
        require(xxh3(sections[number]) == checksum, "section checksum")
    record = Record(kind, flags, *fields, sections)
    require(record.size == 64 + len(directory) + sum(map(len, sections.values())), "record size")
    require(flags & OPTIONAL or (kind in b"CSKHE" and flags < 4), "unknown kind or flag")
    return record


class Section:
    """A section's lists, each an iterator, and the things that are read from them."""

    def __init__(self, data, width, seen):
        source, lists = Bytes(data), []
        present = source.varint()
        for bit, size in enumerate((4, 4, 4, 1, 1, width, width, width)):
            count, planes = (source.varint(), source.varint()) if present >> bit & 1 else (0, 0)
            require(planes <= size, "too many planes")
            numbers = [0] * count
            for place in range(planes):
                plane = source.bytes()
                seen["raw plane" if len(plane) == count else "zstd plane"] += 1
                if len(plane) != count:
                    plane = zstandard.ZstdDecompressor().decompress(plane)
                numbers = [n | byte << 8 * place for n, byte in zip(numbers, plane, strict=True)]
            lists.append(iter(numbers))
        (self.control, self.slots, self.lengths, self.text, self.nonzero, self.fresh,
         self.residuals, self.fixes) = lists
        self.mask, self.last_step = 2**(8 * width) - 1, 0
        self.due = next(self.control, None)

    def end_entry(self):
        passed = next(self.control, None)
        self.due = None if passed is None else self.due + 1 + passed

    def positions(self):
        found, position = [], -1
        for _ in range(next(self.control)):
            position += next(self.slots) + 1
            found.append(position)
        return found

    def strings(self):
        return [bytes(islice(self.text, next(self.lengths))) for _ in range(next(self.control))]

    def step(self):
        self.last_step = self.last_step + unzigzag(next(self.fresh)) & self.mask
        return self.last_step


class Table:
    def __init__(self, name, flags, seen):
        self.name, self.string_rids, self.events, self.seen = name, flags & 1, flags & 2, seen
        self.rids, self.live, self.keys = [], set(), []
        self.flipped = self.selected = ()

    def tidy(self):
        kept = sorted(self.live, key=self.rids.__getitem__)
        self.rids, self.live = [self.rids[slot] for slot in kept], set(range(len(kept)))
        for key in self.keys:
            key.cells = {new: key.cells[old] for new, old in enumerate(kept) if old in key.cells}

    def apply(self, section):
        if next(section.control):
            self.seen["tidy"] += 1
            self.tidy()
        if self.string_rids:
            self.rids += section.strings()
        else:
            self.rids += [section.step() for _ in range(next(section.control))]
        self.flipped, self.selected = section.positions(), section.positions()
        self.live ^= set(self.flipped)
        self.seen["string rids" if self.string_rids else "numeric rids"] += len(self.flipped)
        self.seen["events"] += len(self.flipped) if self.events else 0


class Key:
    """`cells` maps each present slot to its eight levels; those not in use are 0."""

    def __init__(self, name, number, table, seen):
        self.name, self.table, self.seen = name, table, seen
        self.type, self.width = TYPES[number], WIDTHS[number]
        self.term = xxh3(name.encode(), number)
        self.mask, self.float = 2**(8 * self.width) - 1, "<f" if self.width == 4 else "<d"
        self.cells, self.strings, self.order, self.scale = {}, [], 1, 0
        table.keys.append(self)

    def scaled(self, bits):
        if not self.scale:
            return bits
        value, = struct.unpack(self.float, bits.to_bytes(self.width, "little"))
        product = value * 10**(self.scale - 1)
        return round(product) if abs(product) < (2**30 if self.width == 4 else 2**50) else 0

    def unscaled(self, q):
        q &= self.mask
        if not self.scale:
            return q
        signed = int.from_bytes(q.to_bytes(self.width, "little"), "little", signed=True)
        quotient = float(signed) / float(10**(self.scale - 1))
        return int.from_bytes(struct.pack(self.float, quotient), "little")

    def predict_with(self, order, scale):
        kept = min(order, self.order) if scale == self.scale else 1
        for levels in self.cells.values():
            levels[kept:] = [0] * (8 - kept)
        self.order, self.scale = order, scale

    def sweep(self):
        numbers = {}
        for _, levels in sorted(self.cells.items()):
            levels[0] = numbers.setdefault(levels[0], len(numbers) + 1)
        self.strings = [self.strings[old - 1] for old in numbers]

    def fix(self, section, slots):
        for position in section.positions() if self.scale else ():
            levels = self.cells[slots[position]]
            levels[0] = levels[0] + unzigzag(next(section.fixes)) & self.mask
            self.seen[f"{self.type} fix"] += 1

    def toggle(self, section, slots):
        arrived = [slot for slot in slots if self.cells.pop(slot, None) is None]
        for slot in arrived:
            value = 0 if self.type == "tag" else self.unscaled(section.step())
            self.cells[slot] = [value] + [0] * 7
        if arrived:
            self.seen[self.type] += 1
            self.fix(section, arrived)

    def update(self, section, slots):
        nonzero = bytes(islice(section.nonzero, (len(slots) + 7) // 8))
        for index, slot in enumerate(slots):
            r = unzigzag(next(section.residuals)) if nonzero[index // 8] >> index % 8 & 1 else 0
            require(slot in self.cells or r == 0, "a residual for an absent cell")
            levels = self.cells.get(slot, [0] * 8)
            for level in range(self.order - 1, 0, -1):
                r = levels[level] = levels[level] + r & self.mask
            levels[0] = self.unscaled(self.scaled(levels[0]) + r)
        self.fix(section, slots)
        self.seen.update([f"order {self.order}", f"{self.type} update"])
        self.seen[f"{self.type} scale"] += self.scale > 1

    def apply(self, section):
        mode = next(section.control)
        self.predict_with((mode >> 8 & 7) + 1, mode >> 11 & 31)
        if mode & 32:
            self.seen["sweep"] += 1
            self.sweep()
        if mode & 16:
            self.strings += section.strings()
        if mode & 3:
            self.seen["listed toggles" if mode & 2 else "toggles by flip"] += 1
            self.toggle(section, section.positions() if mode & 2 else self.table.flipped)
        if update := mode >> 2 & 3:
            self.seen["selected update" if update == 1 else "whole update"] += 1
            every = range(len(self.table.rids))
            self.update(section, self.table.selected if update == 1 else every)


class World:
    def __init__(self, seen):
        self.tables, self.keys, self.meta, self.seen = [], [], {}, seen

    def declare(self, codebook):
        source = Bytes(codebook.sections[0])
        tables = [(source.name(), source.varint()) for _ in range(source.varint())]
        self.tables += [Table(*table, self.seen) for table in tables[len(self.tables):]]
        keys = [(source.name(), source.varint(), source.name(), source.varint())
                for _ in range(source.varint())]
        for name, number, system, _ in keys[len(self.keys):]:
            table, = (table for table in self.tables if table.name == name.partition(".")[0])
            self.keys.append(Key(name, number, table, self.seen))
            self.seen["system"] += bool(system)
        self.meta = {source.name(): source.name() for _ in range(source.varint())}
        self.seen["metadata"] += len(self.meta)

    def snapshot(self, tick):
        cells, total = {}, 0
        for key in self.keys:
            for slot, (value, *_) in key.cells.items():
                require(slot in key.table.live, "a cell in a slot that is not live")
                rid = key.table.rids[slot]
                value = key.strings[value - 1] if key.type == "str" else value
                cells[key.name, rid] = value
                r = xxh3(rid) if key.table.string_rids else mix(rid)
                total += mix((r + key.term & U64) ^ (xxh3(value) if key.type == "str" else value))
        return Tick(tick, total & U64, cells)

    def restart(self):
        for table in self.tables:
            table.tidy()
        for key in self.keys:
            key.predict_with(1, 0)
            if key.type == "str":
                key.sweep()

    def apply(self, record):
        """Yields each tick of a segment or keyframe, once it has matched its recorded hash."""
        if record.flags & RESTART:
            self.seen["restart"] += 1
            self.restart()
        parts = [(table, 1 + 2 * t, 8) for t, table in enumerate(self.tables)]
        parts += [(key, 2 + 2 * k, key.width) for k, key in enumerate(self.keys)]
        parts = [(part, Section(record.sections[number], width, self.seen))
                 for part, number, width in parts if number in record.sections]
        ticks, tick = Section(record.sections[0], 8, self.seen), record.first - 1
        for index in range(record.tick_count):
            skipped = next(ticks.fresh)
            self.seen["skipped ticks"] += skipped > 0
            tick += 1 + skipped
            for table in self.tables:
                table.flipped = table.selected = ()
            for part, section in parts:
                if section.due == index:
                    part.apply(section)
                    section.end_entry()
            world = self.snapshot(tick)
            require(world.hash.to_bytes(8, "little") == bytes(islice(ticks.text, 8)),
                    f"world hash at tick {tick}")
            yield world
        require(tick == record.last, "last tick")


class Run:
    """A file's recorded `ticks` and its final `world`. Every keyframe is checked on the way."""

    def __init__(self, path):
        self.seen, self.ticks = Counter(), []
        data = path.read_bytes()
        if data.startswith(b"\x89LGC"):
            self.read_stream(Bytes(data))
        else:
            self.read_log(path)

    def read_stream(self, source):
        records = []
        while not records or records[-1].kind != b"E":
            records.append(read_record(source))
        require(self.replay(records) == records[-1].previous, "the end record's link")
        self.seen["stream"] += 1

    def read_log(self, path):
        with lmdb.open(str(path), subdir=False, readonly=True, lock=False) as file:
            with file.begin() as transaction:
                stored = {key: read_record(Bytes(value)) for key, value in transaction.cursor()}
        head = Head(*struct.unpack_from("<6Q2I", stored[b"H" + bytes(8)].sections[0]))
        history = sorted((record for record in stored.values() if record.kind in b"SK"),
                         key=lambda record: (record.last, record.kind == b"K"))
        require(self.replay([stored[b"C" + bytes(8)], *history]) == head.link, "the head's link")
        self.ticks = [world for world in self.ticks if world.tick >= head.first]
        require((len(self.ticks), self.ticks[-1].tick) == (head.tick_count, head.last), "the span")
        self.seen.update(log=1, pruned=head.first_ordinal, truncated=head.generation)

    def replay(self, records):
        """Returns the last segment's checksum."""
        self.world, link = World(self.seen), 0
        for record in records:
            if record.kind == b"C":
                codebook = record
                self.world.declare(codebook)
            elif record.kind == b"S":
                require(record.previous == link, "a segment's link")
                self.ticks += self.world.apply(record)
                link = record.checksum
            elif record.kind == b"K":
                self.seen["keyframe"] += 1
                world = World(self.seen)
                world.declare(codebook)
                tick, = world.apply(record)
                if self.ticks:
                    require((tick, record.previous) == (self.ticks[-1], link), "a keyframe's world")
                else:
                    self.seen["first keyframe"] += 1
                    self.world, self.ticks, link = world, [tick], record.previous
        return link
