"""A section's lists, and the things that are read from them."""
import struct
from itertools import islice

import zstandard

from .records import Bytes, require


def unzigzag(x):
    return (x >> 1) ^ -(x & 1)


def read_plane(source, count, seen):
    plane = source.bytes()
    seen["raw plane" if len(plane) == count else "zstd plane"] += 1
    return plane if len(plane) == count else zstandard.ZstdDecompressor().decompress(plane)


def read_graded(source, count, width, seen):
    seen[f"graded part of width {width}"] += 1
    head = source.bytes()
    codes, used = head[:16], list(head[16:])
    pairs = read_plane(source, -(-count // 32) * 16, seen)
    words = [word for word, in struct.iter_unpack("<I", source.bytes())]
    held = [word % 2**bits for word, bits in zip(words[-8:], used, strict=True)]
    del words[-8:]
    numbers = [0] * (2 * len(pairs))
    for piece in reversed(range(len(numbers) * width // 4)):
        (index, half), strand = divmod(piece, width // 4), piece % 8
        top, length = divmod(codes[pairs[index // 2] >> index % 2 * 4 & 15], 128)
        size = min(max(length - 32 * half, 0), 32)
        if used[strand] < size:
            held[strand] = held[strand] << 32 | words.pop()
            used[strand] += 32
        used[strand] -= size
        bits, held[strand] = divmod(held[strand], 2**used[strand])
        numbers[index] |= bits << 32 * half | top << length
    require(not words, "words are left over")
    return numbers[:count]


def read_part(source, width, seen):
    count, planes = source.varint(), source.varint()
    if planes == 64:
        return read_graded(source, count, width, seen)
    require(planes <= width, "too many planes")
    numbers = [0] * count
    for place in range(planes):
        plane = read_plane(source, count, seen)
        numbers = [n | byte << 8 * place for n, byte in zip(numbers, plane, strict=True)]
    return numbers


class Section:
    """Each list is an iterator. `due` is the step of the next entry, or None."""

    def __init__(self, data, version, width, seen, tile=None):
        source, lists = Bytes(data), []
        self.version, self.tile = version, tile
        self.sources = [source.varint() for _ in range(source.varint() if version > 1 else 0)]
        present = source.varint()
        require(present < (2**10 if version > 1 else 2**8), "an unknown list")
        for bit, size in enumerate((4, 4, 4, 1, 1, width, width, width, 1, 4)):
            parts = source.varint() if version > 1 and present >> bit & 1 else present >> bit & 1
            seen["several parts"] += parts > 1
            lists.append(iter([n for _ in range(parts) for n in read_part(source, size, seen)]))
        require(not source, "bytes after a section's lists")
        (self.control, self.slots, self.lengths, self.text, self.nonzero, self.fresh,
         self.residuals, self.fixes, self.members, self.jumps) = lists
        self.mask, self.last_fresh = 2**(8 * width) - 1, 0
        self.due = next(self.control, None) if tile else None

    def end_entry(self):
        passed = next(self.control, None)
        self.due = None if passed is None else self.due + 1 + passed

    def positions(self, gaps=None):
        found, position = [], -1
        for _ in range(next(self.control)):
            position += next(gaps or self.slots) + 1
            found.append(position)
        return found

    def strings(self):
        return [bytes(islice(self.text, next(self.lengths))) for _ in range(next(self.control))]

    def fresh_number(self):
        self.last_fresh = self.last_fresh + unzigzag(next(self.fresh)) & self.mask
        return self.last_fresh

    def weight(self):
        return struct.unpack("<d", struct.pack("<II", next(self.control), next(self.control)))[0]

    @staticmethod
    def bits(numbers, count):
        data = bytes(islice(numbers, (count + 7) // 8))
        return [data[index // 8] >> index % 8 & 1 for index in range(count)]
