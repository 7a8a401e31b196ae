"""A whole log or stream."""
import struct
from collections import Counter, namedtuple

import lmdb

from .records import Bytes, read_record, read_stored, require
from .trail import read_trail
from .world import World

Head = namedtuple("Head", "serial tick_count first last first_ordinal link generation open")


def log_records(path):
    with lmdb.open(str(path), subdir=False, readonly=True, lock=False) as file:
        with file.begin() as transaction:
            return read_stored(dict(transaction.cursor()))


class Run:
    """A file's recorded `ticks` and its final `world`. Every keyframe is checked on the way."""

    def __init__(self, path):
        self.seen, self.ticks, self.kept, self.trail = Counter(), [], [], []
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
        stored = log_records(path)
        head = Head(*struct.unpack_from("<6Q2I", stored[b"H" + bytes(8)].sections[0]))
        history = sorted((record for record in stored.values() if record.kind in b"SK"),
                         key=lambda record: (record.last, record.kind == b"K"))
        codebooks = [stored[key] for key in (b"C" + bytes(8), b"A" + bytes(8)) if key in stored]
        self.seen["addition in a log"] += len(codebooks) > 1
        require(self.replay([*codebooks, *history]) == head.link, "the head's link")
        self.ticks = [world for world in self.ticks if world.tick >= head.first]
        require(len(self.ticks) == head.tick_count and
                (not self.ticks or self.ticks[-1].tick == head.last), "the span")
        self.seen.update(log=1, pruned=head.first_ordinal, truncated=head.generation)
        pruned = [record for record in stored.values() if record.kind == b"P"]
        trail_end = int.from_bytes(stored[b"H" + bytes(8)].sections[0][56:64], "little")
        ends = [record.ordinal for record in pruned[1:]] + [max(head.first_ordinal, trail_end)]
        for record, end in zip(pruned, ends):
            require(record.ordinal + record.tick_count == end, "a gap in the trail")
            self.read_kept(record)

    def read_kept(self, record):
        """Adds to `kept`: the tick and hash of each pruned tick that the record has."""
        if record.version > 2:
            found = list(read_trail(record, self.seen))
            self.trail += found
            self.kept += [(each.tick, each.hash) for each in found]
            return
        source, ticks = Bytes(record.sections[0]), [record.first]
        hashes = struct.unpack(f"<{record.tick_count}Q", source.take(8 * record.tick_count))
        while source:
            step, repeats = source.varint(), source.varint()
            ticks += [ticks[-1] + step * (i + 1) for i in range(repeats)]
        require((len(ticks), ticks[-1]) == (len(hashes), record.last), "the kept hashes' ticks")
        self.kept += zip(ticks, hashes)
        self.seen["kept hashes"] += 1

    def replay(self, records):
        """Returns the last segment's checksum."""
        self.world, link = World(self.seen), 0
        codebooks = []
        for record in records:
            if record.kind in (b"C", b"A"):
                codebooks = [record] if record.kind == b"C" else codebooks + [record]
                self.world.declare(record)
            elif record.kind == b"P":
                self.read_kept(record)
            elif record.kind == b"S":
                require(record.previous == link, "a segment's link")
                self.ticks += self.world.apply(record)
                link = record.checksum
            elif record.kind == b"K":
                self.seen["keyframe"] += 1
                world = World(self.seen)
                for codebook in codebooks:
                    world.declare(codebook)
                tick, = world.apply(record)
                if self.ticks:
                    require((tick, record.previous) == (self.ticks[-1], link), "a keyframe's world")
                else:
                    self.seen["first keyframe"] += 1
                    self.world, self.ticks, link = world, [tick], record.previous
        return link
