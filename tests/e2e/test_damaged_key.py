"""The index's keys have no checksum, so a damaged one can pass for sound."""
import struct


def test_lowered_key_stops_a_cut_but_not_salvage(logctl, tmp_path):
    logctl("append", "run.log", input="tick,id,x\n1,1,5\n7,1,6\n")
    data = (tmp_path / "run.log").read_bytes()
    key, lowered = (b"S" + struct.pack(">Q", tick) + b"\x89LGC" for tick in (7, 6))
    assert key in data
    (tmp_path / "hurt.log").write_bytes(data.replace(key, lowered))
    assert logctl("verify", "hurt.log", check=False).returncode == 1
    done = logctl("prune", "hurt.log", "--before", 7, check=False)
    assert done.returncode == 2 and "a key does not match its record" in done.stderr
    logctl("salvage", "hurt.log", "-o", "new.log")
    assert logctl("hash", "new.log").stdout == logctl("hash", "run.log").stdout
