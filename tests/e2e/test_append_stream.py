"""append of a stream, which stores its records as they are where it can, and else copies ticks."""
import json
import struct
import subprocess
import time
from collections import namedtuple
from pathlib import Path

import pytest
from xxhash import xxh3_64_intdigest as checksum

FORMAT_1 = Path(__file__).resolve().parents[1] / "golden/decimals.stream"
Record = namedtuple("Record", "kind at body end first last")


def records(stream):
    at = 0
    while at < len(stream):
        kind, sections, size, first, last = struct.unpack_from("<6xcxI4xI4xQQ", stream, at)
        yield Record(kind, at, at + 64 + 16 * sections, at + size, first, last)
        at += size


def of_kind(kind, stream):
    return [record for record in records(stream) if record.kind == kind]


@pytest.fixture
def stream(logctl, ecosim):
    ecosim("--creatures", 3000, "--ticks", 400, "--log", "whole.log")
    made = logctl("dump", "whole.log", text=False).stdout
    assert len(of_kind(b"S", made)) > 2 and of_kind(b"K", made)
    return made


def append(logctl, stream, *options, log="new.log"):
    return logctl("append", log, *options, input=bytes(stream), text=False, check=False)


def hashes(logctl, log):
    logctl("verify", log)
    return [line for line in logctl("hash", log).stdout.splitlines() if line[0].isdigit()]


def check_stops_and_resumes(logctl, harmed, stream, words, kept):
    done = append(logctl, harmed)
    assert done.returncode == 2 and words in done.stderr
    expected = hashes(logctl, "whole.log")
    assert hashes(logctl, "new.log") == expected[:kept]
    assert append(logctl, stream, "--resume").returncode == 0
    assert hashes(logctl, "new.log") == expected


def test_the_records_are_stored_as_they_are(logctl, stream, tmp_path):
    assert append(logctl, stream).returncode == 0
    assert hashes(logctl, "new.log") == hashes(logctl, "whole.log")
    old = FORMAT_1.read_bytes()
    assert append(logctl, old, log="old.log").returncode == 0
    stored = (tmp_path / "old.log").read_bytes()
    assert all(old[record.body:record.end] in stored for record in of_kind(b"S", old))


@pytest.mark.parametrize("cut", ("end", "body"))
def test_a_cut_stream_keeps_its_whole_segments(logctl, stream, cut):
    last = of_kind(b"S", stream)[1]
    kept = last.last + 1 if cut == "end" else last.first
    check_stops_and_resumes(logctl, stream[:getattr(last, cut)], stream, b"end record", kept)


def test_a_damaged_or_missing_segment_ends_it(logctl, stream, tmp_path):
    second = of_kind(b"S", stream)[1]
    harmed = bytearray(stream)
    harmed[second.end - 9] ^= 1
    check_stops_and_resumes(logctl, harmed, stream, b"checksum", second.first)
    (tmp_path / "new.log").unlink()
    harmed = stream[:second.at] + stream[second.end:]
    check_stops_and_resumes(logctl, harmed, stream, b"missing", second.first)


def test_a_damaged_keyframe_is_left_out(logctl, stream):
    harmed = bytearray(stream)
    harmed[of_kind(b"K", stream)[0].end - 9] ^= 1
    assert append(logctl, harmed).returncode == 0
    assert hashes(logctl, "new.log") == hashes(logctl, "whole.log")


@pytest.mark.parametrize("has_ticks", (False, True))
def test_a_wrong_hash_under_right_checksums_ends_it(logctl, stream, has_ticks):
    second = of_kind(b"S", stream)[1]
    tick = second.first + 3
    stated = int(hashes(logctl, "whole.log")[tick][-16:], 16).to_bytes(8, "little")
    harmed = bytearray(stream)
    harmed[stream.index(stated, second.body)] ^= 1
    size, = struct.unpack_from("<I", stream, second.at + 68)
    struct.pack_into("<Q", harmed, second.at + 72, checksum(harmed[second.body:][:size]))
    seed = checksum(harmed[second.at:second.at + 56])
    struct.pack_into("<Q", harmed, second.at + 56,
                     checksum(harmed[second.at + 64:second.body], seed))
    if has_ticks:
        logctl("slice", "whole.log", "--to", 5, "-o", "new.log")
    done = append(logctl, harmed, "--resume")
    assert done.returncode == 2 and b"tick %d does not replay" % tick in done.stderr
    assert hashes(logctl, "new.log") == hashes(logctl, "whole.log")[:tick]


def test_streams_may_be_joined_but_may_not_go_back(logctl, stream):
    parts = [logctl("dump", "whole.log", *window, text=False).stdout
             for window in (("--to", 199), ("--from", 200), ("--from", 399))]
    done = append(logctl, b"".join(parts))
    assert done.returncode == 2 and b"--resume" in done.stderr
    assert hashes(logctl, "new.log") == hashes(logctl, "whole.log")


def test_keep_ticks_applies_to_stored_records(logctl, stream):
    assert append(logctl, stream, "--keep-ticks", 30).returncode == 0
    assert hashes(logctl, "new.log") == hashes(logctl, "whole.log")[-30:]


def test_a_format_1_stream_goes_on_in_format_2_after_any_keyframe(logctl, tmp_path):
    old = FORMAT_1.read_bytes()
    append(logctl, old, log="whole.log")
    for keyframe in of_kind(b"K", old)[::4]:
        check_stops_and_resumes(logctl, old[:keyframe.end], old, b"end record",
                                sum(record.end <= keyframe.end for record in ticks_of(old)))
        (tmp_path / "new.log").unlink()


def ticks_of(stream):
    """Each segment, once for each of its ticks."""
    return [record for record in of_kind(b"S", stream)
            for _ in range(struct.unpack_from("<I", stream, record.at + 12)[0])]


def test_a_reader_sees_each_segment_while_the_pipe_is_open(logctl, stream, tmp_path):
    first = of_kind(b"S", stream)[0]

    def last_tick():
        return json.loads(logctl("info", "new.log", "--json", check=False).stdout or "{}").get(
            "last_tick")

    with subprocess.Popen([logctl.path, "append", "new.log"], cwd=tmp_path,
                          stdin=subprocess.PIPE) as writer:
        writer.stdin.write(stream[:first.end])
        writer.stdin.flush()
        deadline = time.monotonic() + 60
        while last_tick() != first.last:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        with subprocess.Popen([logctl.path, "bisect", "whole.log", "new.log", "--follow"],
                              cwd=tmp_path, stdout=subprocess.PIPE) as follower:
            writer.communicate(stream[first.end:])
            assert b"Compared 400 ticks" in follower.communicate()[0]
    assert writer.returncode == follower.returncode == 0
