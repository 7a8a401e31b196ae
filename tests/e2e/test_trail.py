"""The trail tells what the cells would have, and a writer in memory stores it as it goes."""
import json
import os
import signal
import subprocess
import time

import pytest
from decoder import Run, log_records
from decoder.trail import read_trail

SIZE = "--creatures", 60, "--ticks", 120


def ending(logctl, status, *args):
    done = logctl(*args, check=False)
    assert done.returncode == status, done.stderr
    return done


def verdict(logctl, *args, status=1):
    return json.loads(ending(logctl, status, "bisect", *args, "--json").stdout)


def gist(found):
    phase = found["phase"] or {}
    return (found["tick"], found["system"], found["blame"], [key["key"] for key in found["keys"]],
            phase.get("previous"), phase.get("occurrence"), found["inputs"], found["build"])


def info(logctl, name):
    found = json.loads(logctl("info", name, "--json").stdout)
    return tuple(found[field] for field in
                 ("first_hashed_tick", "first_tick", "last_tick", "last_hashed_tick"))


def load(logctl, source, name, *options):
    logctl("dump", source, "-o", "loaded.stream")
    logctl("append", name, "loaded.stream", *options)


@pytest.mark.parametrize("fault", ["ulp@40", "order@33", "blip@50"])
@pytest.mark.parametrize("options", [(), ("--ignore", "energy"), ("--keys", "x,y")])
def test_trails_name_the_tick_system_and_keys_that_cells_do(logctl, ecosim, fault, options):
    ecosim(*SIZE, "--log", "a.log")
    ecosim(*SIZE, "--log", "b.log", "--fault", fault)
    status = logctl("bisect", "a.log", "b.log", *options, check=False).returncode
    expected = gist(verdict(logctl, "a.log", "b.log", *options, status=status))
    logctl("slice", "a.log", "--trail", "-o", "a.trail")
    logctl("dump", "b.log", "--trail", "-o", "b.stream")
    logctl("append", "b.trail", "b.stream")
    load(logctl, "a.log", "a.ring", "--keep-ticks", 5, "--in-memory")
    load(logctl, "b.log", "b.early", "--keep-ticks", 5, "--keep-until", 10)
    logctl("slice", "b.log", "-o", "b.pruned")
    logctl("prune", "b.pruned", "--before", 118, "--keep-hashes")
    for pair in ("a.trail", "b.trail"), ("a.trail", "b.log"), ("a.ring", "b.early"), (
            "a.log", "b.pruned"):
        assert gist(verdict(logctl, *pair, *options, status=status)) == expected, pair


def test_every_way_to_a_trail_gives_the_notes_that_the_format_defines(logctl, ecosim, tmp_path):
    ecosim("--creatures", 8, "--ticks", 30, "--log", "a.log")
    load(logctl, "a.log", "all.log", "--keep-ticks", 30, "--in-memory")
    whole = Run(tmp_path / "all.log")  # which holds each segment's notes to its cells
    noted = [tick for record in log_records(tmp_path / "all.log").values() if record.kind == b"S"
             for tick in read_trail(record, whole.seen)]
    assert whole.trail == noted and len(noted) == 30 and len(noted[5].steps) > 3
    logctl("slice", "a.log", "--trail", "-o", "replayed.log")
    logctl("slice", "all.log", "--trail", "--from", 7, "--to", 20, "-o", "part.log")
    logctl("salvage", "part.log", "-o", "saved.log")
    logctl("prune", "a.log", "--before", 12, "--keep-hashes")
    logctl("prune", "a.log", "--before", 25)
    for name, ticks in ("replayed", noted), ("part", noted[7:21]), ("saved", noted[7:21]):
        logctl("verify", f"{name}.log")
        assert Run(tmp_path / f"{name}.log").trail == ticks
    assert [tick.steps[-1][1] for tick in Run(tmp_path / "a.log").trail] == [
        tick.steps[-1][1] for tick in noted[:25]]


def test_a_golden_trail_survives_a_new_component_and_claims_no_more_than_it_knows(logctl):
    def rows(header, values):
        return header + "\n" + "".join(f"{t},1,{values(t)}\n" for t in range(9))

    logctl("append", "old.log", input=rows("tick,id,x:f64", lambda t: t))
    logctl("append", "new.log", input=rows("tick,id,x:f64,mana", lambda t: f"{t},{t % 2}"))
    logctl("append", "near.log", input=rows("tick,id,x:f64", lambda t: t + 1e-9 * (t > 4)))
    logctl("slice", "old.log", "--trail", "-o", "golden")
    assert "at tick 0, in entity.mana." in ending(logctl, 1, "bisect", "golden", "new.log").stdout
    logctl("bisect", "golden", "new.log", "--ignore", "mana")
    logctl("bisect", "golden", "golden", "--keys", "x")
    for options in ("--abs", 1e-6), ("--rids", 1):
        refusal = ending(logctl, 2, "bisect", "golden", "near.log", *options).stderr
        assert "may differ at tick 5" in refusal
    assert "only a trail" in ending(logctl, 2, "materialize", "golden").stderr
    assert logctl("hash", "golden").stdout == logctl("hash", "old.log").stdout
    assert "cannot be continued" in ending(logctl, 2, "append", "golden", "-").stderr


def test_the_verdict_ends_with_the_command_that_records_the_cells(logctl, ecosim, monkeypatch):
    for name, fault in ("a", "none"), ("b", "ulp@40"):
        ecosim(*SIZE, "--log", f"{name}.log", "--fault", fault)
        logctl("slice", f"{name}.log", "--trail", "-o", f"{name}.trail")
    command = ending(logctl, 1, "bisect", "a.trail", "b.trail").stdout.splitlines()[-1].split()
    monkeypatch.setenv(*command[0].split("="))
    for name, fault in ("a", "none"), ("b", "ulp@40"):
        ecosim(*SIZE, "--log", f"{name}.cells", "--fault", fault)
    assert info(logctl, "b.cells") == (0, 31, 40, 119)
    ours, theirs = verdict(logctl, "a.cells", "b.cells"), verdict(logctl, "a.log", "b.log")
    assert ours["phase"] == theirs["phase"] and ours["largest"] == theirs["largest"]


def test_cells_between_two_stretches_of_trail_survive_every_copy(logctl, ecosim):
    ecosim(*SIZE, "--log", "a.log")
    load(logctl, "a.log", "w.log", "--keep-ticks", 5, "--keep-until", 60)
    logctl("slice", "w.log", "-o", "sliced.log")
    logctl("salvage", "w.log", "-o", "salvaged.log")
    load(logctl, "w.log", "loaded.log")
    logctl("salvage", "loaded.stream", "-o", "unstreamed.log")
    cells = logctl("materialize", "a.log", "--table", "creature", "--from", 56, "--to", 60).stdout
    for name in "w.log", "sliced.log", "salvaged.log", "loaded.log", "unstreamed.log":
        logctl("verify", name)
        logctl("bisect", name, "a.log", "--ignore", "energy")
        assert info(logctl, name) == (0, 56, 60, 119)
        assert logctl("materialize", name, "--table", "creature").stdout == cells
    for tick, span in (90, (0, 56, 60, 90)), (58, (0, 56, 58, 58)):
        logctl("truncate", "w.log", "--after", tick)
        logctl("verify", "w.log")
        assert info(logctl, "w.log") == span
    logctl("append", "w.log", "loaded.stream", "--resume")
    logctl("bisect", "w.log", "a.log", "--overlap")


def test_after_a_kill_the_trail_is_there_and_no_cells_were_stored(logctl, tmp_path):
    rows = "tick,id,x\n" + "".join(f"{t},1,{t * t}\n" for t in range(51))
    logctl("append", "whole.log", input=rows)
    with subprocess.Popen([logctl.path, "append", "live.log", "--keep-ticks", "5", "--in-memory"],
                          stdin=subprocess.PIPE, cwd=tmp_path, text=True) as writer:
        writer.stdin.write(rows)
        writer.stdin.flush()
        for _ in range(600):
            if len(logctl("hash", "live.log", check=False).stdout.splitlines()) >= 50:
                break
            time.sleep(0.1)
        os.kill(writer.pid, signal.SIGKILL)
    logctl("verify", "live.log")
    assert info(logctl, "live.log") == (0, None, None, 49)
    logctl("bisect", "live.log", "whole.log", "--overlap")


def test_damage_to_the_trail_is_found_and_never_passes_for_equal(logctl, ecosim, tmp_path):
    ecosim(*SIZE, "--log", "a.log")
    load(logctl, "a.log", "hurt.log", "--keep-ticks", 5, "--in-memory")
    data = bytearray((tmp_path / "hurt.log").read_bytes())
    data[data.rindex(b"\x89LGC\x03\x00P") + 200] ^= 1
    (tmp_path / "hurt.log").write_bytes(data)
    assert "trail" in ending(logctl, 1, "verify", "hurt.log").stdout
    assert "damaged" in ending(logctl, 2, "bisect", "hurt.log", "a.log").stderr
    assert "trail is lost" in ending(logctl, 1, "salvage", "hurt.log", "-o", "saved.log").stdout
    assert info(logctl, "saved.log")[1:] == (115, 119, 119)
