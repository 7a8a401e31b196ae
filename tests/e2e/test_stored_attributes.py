"""A stored shape or list of labels is checked before anything relies on it."""
import struct

import pytest
from test_format_limits import record, seal, varint

I8, F32 = 2, 10
KEYS = [(b"t.v[0]", F32), (b"t.v[1]", F32), (b"t.v[2]", I8), (b"t.x", F32)]
TABLE, V0, V1, V2, X = 1, 0, 2, 4, 6  # owners


def sized(data):
    return varint(len(data)) + data


def text(data):
    return sized(data + b"\0")


def numbers(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def append(logctl, owner, name, value):
    section = b"\1" + text(b"t") + b"\0" + varint(len(KEYS))
    section += b"".join(text(key) + varint(kind) + text(b"") + b"\0" for key, kind in KEYS)
    section += b"\0\0" + varint(owner) + sized(text(name) + sized(value))
    stream = b""
    for kind, body in (b"C", section), (b"E", b""):
        data = bytearray(record(kind, body))
        data[4] = 2  # the version
        if not body:
            del data[64:]
            struct.pack_into("<III", data, 8, 0, 0, len(data))
        seal(data, 0)
        stream += data
    return logctl("append", "run.log", input=stream, text=False, check=False)


@pytest.mark.parametrize("owner, name, value", [
    (V0, b"shape", numbers(2)), (TABLE, b"shape", numbers(3, 4)),
    (V2, b"labels", numbers(1) + b"ON\0")])
def test_a_sound_attribute_is_taken(logctl, owner, name, value):
    done = append(logctl, owner, name, value)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("owner, name, value, words", [
    (V0, b"shape", numbers(3), "of one type"),
    (V1, b"shape", numbers(1), "consecutive"),
    (X, b"shape", numbers(1), "first component"),
    (V0, b"shape", numbers(1 << 32, 1 << 32), "elements"),
    (V0, b"shape", numbers(2)[:-1], "1 to 8 sizes"),
    (TABLE, b"shape", numbers(*[1] * 9), "1 to 8 sizes"),
    (TABLE, b"shape", numbers(4, 0), "may be 0"),
    (V2, b"labels", b"", "needs 1 to"),
    (V2, b"labels", numbers(1) + b"ON", "end early"),
    (V2, b"labels", numbers(128) + b"ON\0", "does not fit"),
    (X, b"labels", numbers(1) + b"ON\0", "only an integer"),
    (X, b"binary", b"", "only a str")])
def test_a_bad_attribute_is_damage(logctl, owner, name, value, words):
    done = append(logctl, owner, name, value)
    assert done.returncode == 2 and b"damaged" in done.stderr and words.encode() in done.stderr
