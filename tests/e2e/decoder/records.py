"""Records, and the varints and bytes that they are made of."""
import struct
from collections import namedtuple

from xxhash import xxh3_64_intdigest as xxh3

OPTIONAL, RESTART, KEY_NOTES = 1, 2, 4
PIECE = 64 << 20

Record = namedtuple("Record", "version kind flags tick_count size generation first last ordinal "
                              "previous checksum sections")


class Damaged(Exception):
    pass


def require(condition, what):
    if not condition:
        raise Damaged(what)


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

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
    require(magic == b"\x89LGC" and version in (1, 2, 3), "magic or version")
    directory = source.take(16 * count)
    require(xxh3(directory, xxh3(header[:56])) == fields[-1], "record checksum")
    sections = {}
    for number, size, checksum in struct.iter_unpack("<IIQ", directory):
        sections[number] = source.take(size)
        require(xxh3(sections[number]) == checksum, "section checksum")
    record = Record(version, kind, flags, *fields, sections)
    require(record.size == 64 + len(directory) + sum(map(len, sections.values())), "record size")
    require(flags & OPTIONAL or (kind in b"CASKHPE" and flags < 8), "unknown kind or flag")
    return record


def read_stored(values):
    """A log's records by their keys, from its LMDB values by theirs. Pieces are joined."""
    records = {}
    for key, value in values.items():
        if key[0] > 0x80:
            continue
        size, checksum = struct.unpack_from("<16xI36xQ", value)
        for index in range(1, -(-size // PIECE)) if key[:1] in b"SK" else ():
            kind = (0x80 if key[:1] == b"S" else 0xc0) + index
            piece = Bytes(values[bytes([kind]) + key[1:]])
            require(read_record(piece).previous == checksum, "a piece of another record")
            value += piece.data[piece.at:]
        records[key] = read_record(Bytes(value))
    return records
