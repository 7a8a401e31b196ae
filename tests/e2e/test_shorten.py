"""truncate, prune, verify and salvage from the command line."""
import json
import struct

import pytest


def frames(ticks, step=1):
    return "tick,id,x\n" + "".join(f"{tick},{row},{tick * row * step}\n"
                                   for tick in ticks for row in range(3))


def hashes(logctl, log, *options):
    return logctl("hash", log, *options).stdout


def test_a_truncated_log_equals_one_that_never_went_further(logctl):
    logctl("append", "run.log", input=frames(range(0, 100, 10)))
    assert "0 to 40" in logctl("truncate", "run.log", "--after", 45).stderr
    logctl("append", "run.log", input=frames(range(41, 50), step=7))
    logctl("append", "other.log", input=frames(range(0, 50, 10)))
    logctl("append", "other.log", input=frames(range(41, 50), step=7))
    assert logctl("materialize", "run.log").stdout == logctl("materialize", "other.log").stdout
    assert logctl("verify", "run.log").stdout == "The log is sound.\n"


def test_a_pruned_log_keeps_its_later_ticks(logctl):
    logctl("append", "run.log", input=frames(range(0, 100, 10)))
    kept = hashes(logctl, "run.log", "--from", 35)
    logctl("prune", "run.log", "--before", 35)
    assert hashes(logctl, "run.log") == kept
    assert json.loads(logctl("info", "run.log", "--json").stdout)["ticks"] == 6
    assert logctl("materialize", "run.log", "--at", 30, check=False).returncode == 2
    assert "carried" in logctl("history", "run.log", "--rid", 1).stdout
    logctl("verify", "run.log")


@pytest.mark.parametrize("command", [("truncate", "--after", 4), ("prune", "--before", 10)])
def test_a_cut_that_would_leave_nothing_is_refused(logctl, command):
    logctl("append", "run.log", input=frames(range(5, 10)))
    before = hashes(logctl, "run.log")
    done = logctl(*command, "run.log", check=False)
    assert (done.returncode, "no tick would be left" in done.stderr) == (2, True)
    assert hashes(logctl, "run.log") == before
    assert logctl(*command, "missing.log", check=False).returncode == 2


def records(data, kind):
    """The offset, size and last tick of each record of a kind."""
    at = -1
    while (at := data.find(b"\x89LGC\x03\x00" + kind, at + 1)) >= 0:
        yield at, *struct.unpack_from("<I12xQ", data, at + 16)


@pytest.fixture
def run(ecosim, tmp_path):
    ecosim("--creatures", 3000, "--ticks", 500, "--log", "run.log")
    return bytearray((tmp_path / "run.log").read_bytes())


def test_salvage_saves_all_but_the_ticks_that_verify_names(logctl, run, tmp_path):
    keyframes = sorted(tick for _, _, tick in records(run, b"K"))
    at, size, _ = next(record for record in records(run, b"S") if record[2] == keyframes[1])
    first, = struct.unpack_from("<Q", run, at + 24)
    run[at + size // 4] ^= 1
    (tmp_path / "bad.log").write_bytes(run)
    done = logctl("verify", "bad.log", "--json", check=False)
    lost = [item["lost"] for item in json.loads(done.stdout)["damage"] if item["lost"]]
    assert (done.returncode, lost) == (1, [{"from": first, "to": keyframes[1] - 1}])
    done = logctl("materialize", "bad.log", "--rids", 0, check=False)
    assert f"ticks {first} to" in done.stderr
    assert done.stdout == logctl("materialize", "run.log", "--rids", 0, "--to", first - 1).stdout

    done = logctl("salvage", "bad.log", "-o", "saved.log", check=False)
    assert done.returncode == 1 and "cannot be replayed" in done.stdout
    assert hashes(logctl, "saved.log") == (hashes(logctl, "run.log", "--to", first - 1)
                                           + hashes(logctl, "run.log", "--from", keyframes[1]))
    assert (tmp_path / "bad.log").read_bytes() == run


def test_a_damaged_keyframe_costs_no_tick(logctl, run, tmp_path):
    at, size, tick = next(records(run, b"K"))
    first, = struct.unpack_from("<Q", run, at + 24)
    run[at + size // 4] ^= 1
    (tmp_path / "bad.log").write_bytes(run)
    done = logctl("verify", "bad.log", "--json", check=False)
    assert [item["lost"] for item in json.loads(done.stdout)["damage"]] == [None]
    for table in ("creature", "population"):
        window = ("--at", tick + 1, "--table", table)
        assert (logctl("materialize", "bad.log", *window).stdout
                == logctl("materialize", "run.log", *window).stdout)
    assert "Nothing was lost" in logctl("salvage", "bad.log", "-o", "saved.log").stdout


def test_salvage_without_an_index_leaves_out_a_truncated_branch(logctl, run, ecosim, tmp_path):
    logctl("truncate", "run.log", "--after", 200)
    (tmp_path / "bad.log").write_bytes(bytes(8192) + (tmp_path / "run.log").read_bytes()[8192:])
    assert logctl("info", "bad.log", check=False).returncode == 2
    assert logctl("salvage", "bad.log", "-o", "saved.log", check=False).returncode == 1
    assert hashes(logctl, "saved.log") == hashes(logctl, "run.log")


@pytest.mark.parametrize("percent", [99.9, 99, 95, 80, 60])
@pytest.mark.parametrize("goes_on", [False, True])
def test_salvage_of_a_cut_file_keeps_to_the_truncated_history(logctl, ecosim, percent, goes_on):
    ecosim("--creatures", 300, "--ticks", 600, "--log", "run.log")
    logctl("truncate", "run.log", "--after", 300)
    if goes_on:
        logctl("append", "run.log", input="tick,id,x\n301,1,5\n302,1,6\n")
    data = (logctl.directory / "run.log").read_bytes()
    (logctl.directory / "cut.log").write_bytes(data[:int(len(data) * percent / 100)])
    logctl("salvage", "cut.log", "-o", "saved.log", check=False)
    saved = hashes(logctl, "saved.log")
    assert saved == hashes(logctl, "run.log")[:len(saved)]
    assert len(saved.splitlines()) >= (301 if percent > 90 else 1)


def test_a_copy_replaces_a_log_only_when_asked_and_whole(logctl):
    for log, ticks in (("a.log", [0, 5]), ("b.log", range(3))):
        logctl("append", log, input=frames(ticks))
    before = hashes(logctl, "b.log")
    assert "--overwrite" in logctl("slice", "a.log", "-o", "b.log", check=False).stderr
    empty = ("--from", 1, "--to", 4)
    assert logctl("slice", "a.log", *empty, "-o", "b.log", "--overwrite", check=False).returncode
    assert hashes(logctl, "b.log") == before
    logctl("slice", "a.log", "-o", "b.log", "--overwrite")
    logctl("slice", "b.log", "-o", "b.log", "--overwrite")
    assert hashes(logctl, "b.log") == hashes(logctl, "a.log")
    assert sorted(file.name for file in logctl.directory.iterdir()) == ["a.log", "b.log"]


@pytest.mark.parametrize("command", ["materialize", "dump"])
def test_an_output_never_replaces_a_log(logctl, command):
    for log in ("a.log", "b.log"):
        logctl("append", log, input=frames(range(3)))
    assert "is a log" in logctl(command, "a.log", "-o", "b.log", check=False).stderr
    logctl("bisect", "a.log", "b.log")


def test_info_gives_bytes_per_key(logctl, run):
    info = json.loads(logctl("info", "run.log", "--json").stdout)
    sizes = {key["name"]: key["bytes"] for table in info["tables"] for key in table["keys"]}
    assert sizes["creature.x"] > sizes["creature.kind"] > 0
    assert info["bytes"] / 2 < sum(sizes.values()) < info["bytes"]


def test_salvage_tells_when_a_streams_last_segment_is_unrecognisable(logctl, ecosim, tmp_path):
    stream = ecosim("--creatures", 20, "--ticks", 5, "--log", "-", text=False).stdout
    (tmp_path / "whole").write_bytes(stream)
    assert "Nothing was lost" in logctl("salvage", "whole", "-o", "whole.log").stdout
    start = stream.rindex(stream[:6] + b"S")
    (tmp_path / "bad").write_bytes(stream[:start] + b"?" + stream[start + 1:])
    assert "later ticks" in logctl("salvage", "bad", "-o", "saved.log", check=False).stdout
