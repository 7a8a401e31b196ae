"""Records from a newer logctl, and input beyond the stated limits."""
import ctypes
import ctypes.util
import os
import resource
import struct

import pytest

MAGIC = b"\x89LGC"
XXH3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits_withSeed
XXH3.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
XXH3.restype = ctypes.c_uint64
MIB = 1 << 20
NEWER = 4


def xxh3(data, seed=0):
    return XXH3(bytes(data), len(data), seed)


def seal(data, at):
    count, = struct.unpack_from("<I", data, at + 8)
    checksum = xxh3(data[at + 64:at + 64 + 16 * count], xxh3(data[at:at + 56]))
    struct.pack_into("<Q", data, at + 56, checksum)


def record(kind, section, flags=0, claimed=None):
    """A record of tick 0, with one section and valid checksums."""
    size = claimed or len(section)
    data = bytearray(struct.pack("<4sHcBIIII40x", MAGIC, 1, kind, flags, 1, 1, 80 + size, 0))
    data += struct.pack("<IIQ", 0, size, xxh3(section)) + section
    seal(data, 0)
    return bytes(data)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def from_a_newer_version(data, kinds):
    data = bytearray(data)
    at = data.find(MAGIC)
    while at >= 0:
        if data[at + 6] in kinds:
            data[at + 4] = NEWER
            seal(data, at)
        at = data.find(MAGIC, at + 1)
    return data


@pytest.fixture
def stream(logctl):
    """Makes run.log, and gives its stream as (the first codebook, the rest)."""
    logctl("append", "run.log", input="tick,id,x\n1,1,5\n2,1,6\n")
    data = logctl("dump", "run.log", text=False).stdout
    size, = struct.unpack_from("<I", data, 16)
    return data[:size], data[size:]


@pytest.mark.parametrize("kinds", [b"CHKS", b"S"])
@pytest.mark.parametrize("command", [
    "info", "hash", "materialize", "history --rid 1", "bisect run.log", "dump -o out", "verify",
    "salvage -o out", "slice -o out", "truncate --after 1", "append"])
def test_newer_log_is_refused_and_left_alone(logctl, stream, tmp_path, command, kinds):
    newer = from_a_newer_version((tmp_path / "run.log").read_bytes(), kinds)
    (tmp_path / "newer.log").write_bytes(newer)
    name, *rest = command.split()
    done = logctl(name, "newer.log", *rest, input="tick,id,x\n3,1,7\n", check=False)
    assert done.returncode == 2 and f"newer format (version {NEWER}" in done.stderr
    assert (tmp_path / "newer.log").read_bytes() == newer


@pytest.mark.parametrize("command", ["append out.log in", "salvage in -o out.log"])
def test_newer_stream_is_refused(logctl, stream, tmp_path, command):
    (tmp_path / "in").write_bytes(from_a_newer_version(b"".join(stream), b"CEKS"))
    done = logctl(*command.split(), check=False)
    assert done.returncode == 2 and f"newer format (version {NEWER}" in done.stderr


@pytest.mark.parametrize("command", ["append out.log in", "salvage in -o out.log"])
@pytest.mark.parametrize("kind, flags", [(b"Z", 0), (b"S", 64), (b"C", 64)])
def test_unknown_record_is_skipped_only_if_optional(logctl, stream, tmp_path, command, kind, flags):
    (tmp_path / "in").write_bytes(record(kind, b"?" * 999, flags | 1).join(stream))
    logctl(*command.split())
    assert logctl("hash", "out.log").stdout == logctl("hash", "run.log").stdout
    (tmp_path / "out.log").unlink()
    (tmp_path / "in").write_bytes(record(kind, b"?" * 999, flags).join(stream))
    done = logctl(*command.split(), check=False)
    assert done.returncode == 2 and "newer format" in done.stderr


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_AS, (512 * MIB, 512 * MIB))


def refusal(logctl, *args, **options):
    with open(logctl.path, "rb") as program:
        sanitized = b"__asan_init" in program.read()  # which reserves terabytes of addresses
    done = logctl(*args, check=False, text=False, preexec_fn=None if sanitized else capped,
                  env=dict(os.environ, MALLOC_ARENA_MAX="1"), **options)
    assert done.returncode == 2
    return done.stderr.decode()


OVERSIZED = {
    "line": (lambda: b"tick,id,x\n1,1," + b"7" * (130 * MIB), "longer than 64 MiB"),
    "open quote": (lambda: b'tick,id,x\n1,1,"a\n' + b'1,2,""\n' * (10 * MIB), "quote missing"),
    "string": (lambda: b"tick,id,x:str\n1,1," + b"a" * (16 * MIB + 1) + b"\n", "16777216"),
    "name": (lambda: b"tick,id," + b"x" * 1025 + b"\n1,1,1\n", "1024 bytes"),
    "keys": (lambda: b"tick,id," + b",".join(b"k%d" % i for i in range(65537))
             + b"\n1,1" + b",1" * 65537 + b"\n", "65536"),
}


@pytest.mark.parametrize("what", OVERSIZED)
def test_oversized_text_is_refused_under_a_cap(logctl, what):
    make, message = OVERSIZED[what]
    assert message in refusal(logctl, "append", "out.log", input=make())


@pytest.mark.parametrize("hostile, message", [
    (record(b"S", varint(1 << 3) + varint(1 << 32) + varint(0)), "limit of 4 GiB"),
    (record(b"S", varint(1 << 5) + varint(1 << 61) + varint(0)), "limit of 4 GiB"),
    (record(b"S", b"short", claimed=4000 * MIB), "cut short"),
    (record(b"C", varint(1 << 40)), "codebook"),
], ids=["decoded size", "decoded size that wraps", "stored size", "table count"])
def test_oversized_record_is_refused_under_a_cap(logctl, stream, hostile, message):
    assert message in refusal(logctl, "append", "out.log", input=stream[0] + hostile)
