"""append of input that was cut short, restarted or rolled back."""
import gzip
import json
import os
import random
from pathlib import Path

import pytest

INPUTS = Path(__file__).resolve().parents[1] / "inputs"
WHOLE = "tick,id,x\n0,1,10.25\n0,2,20.25\n0,3,30.25\n1,1,11.25\n1,2,21.25\n1,3,31.25\n2,1,1\n"


def case(name):
    return INPUTS / name


def info(logctl, log="run.log"):
    return json.loads(logctl("info", log, "--json").stdout)


def marks(logctl, log="run.log"):
    return [(mark["tick"], mark["inside_line"]) for mark in info(logctl, log)["may_be_cut"]]


def rows(logctl, *options):
    return logctl("materialize", "run.log", *options).stdout.split()[1:]


def hashes(logctl, log="run.log"):
    return logctl("hash", log).stdout


@pytest.fixture(params=["file", "pipe"])
def append(request, logctl, tmp_path):
    def run(text, *options, check=True):
        text = text.read_text() if isinstance(text, Path) else text
        if request.param == "pipe":
            return logctl("append", "run.log", *options, input=text, check=check)
        (tmp_path / "in").write_text(text)
        return logctl("append", "run.log", "in", *options, check=check)
    return run


def test_a_cut_line_is_kept_marked_and_recorded_again(append, logctl):
    logctl("append", "whole.log", input=WHOLE)
    assert "tick 1 may be cut" in append(case("cut_last_line.csv")).stderr
    assert rows(logctl, "--at", 1) == ["1,1,11.25", "1,2,2"]
    assert "tick 1 may be cut" in logctl("info", "run.log").stdout
    assert info(logctl)["metadata"] == {}
    for command in (["bisect"], ["diff"], ["bisect", "whole.log"]):
        assert "may be cut" in logctl(*command, "whole.log", "run.log", check=False).stdout
    append(WHOLE, "--resume")
    assert hashes(logctl) == hashes(logctl, "whole.log")
    assert marks(logctl) == [(2, False)]


def test_a_mark_follows_its_tick(logctl):
    logctl("append", "run.log", case("cut_last_line.csv"))
    logctl("append", "run.log", "--meta", "seed=7", input="tick,id,x\n5,1,1\n")
    assert info(logctl)["metadata"] == {"seed": "7"}
    logctl("slice", "run.log", "--to", 1, "-o", "slice.log")
    assert marks(logctl, "slice.log") == [(1, True)]
    logctl("salvage", "run.log", "-o", "salvaged.log")
    logctl("append", "copy.log", input=logctl("dump", "run.log", text=False).stdout, text=False)
    for log in ("run.log", "salvaged.log", "copy.log"):
        assert marks(logctl, log) == [(1, True), (5, False)]
    logctl("truncate", "run.log", "--after", 0)
    logctl("append", "run.log", input=WHOLE.replace("\n0,", "\n#"))
    assert marks(logctl) == [(2, False)]


def test_a_dump_that_ends_in_its_last_atom_is_marked(append, logctl):
    assert "tick 10 may be cut short" in append(case("cut_last_line.dump")).stderr
    assert marks(logctl) == [(10, True)]


def test_so_is_an_xyz_file(append, logctl):
    append("1\n\nO 0 0 0\n1\n\nO 0 0 0.2")
    assert marks(logctl) == [(1, True)]


def test_half_a_number_does_not_make_its_column_text(append, logctl):
    done = append(case("cut_exponent.csv"), check=False)
    assert done.returncode == 2 and ":3:" in done.stderr and "cut short" in done.stderr
    assert info(logctl)["tables"][0]["keys"][0]["type"] == "f64"


@pytest.mark.parametrize("last,options,value", [
    ("NA", [], None), ("-", ["--null", "-"], None),
    ("inf", [], "inf"), ("t", ["--type", "x=str"], "t")])
def test_a_whole_value_needs_no_line_end(append, logctl, last, options, value):
    append(f"tick,x\n0,1\n1,{last}", *options)
    assert rows(logctl, "--at", 1) == [f"1,0,{value}" if value else "1"]


def test_resuming_drops_a_tick_that_was_half_of_another(append, logctl):
    append("tick,id,x\n1,1,1\n2")
    append("tick,id,x\n1,1,1\n20,1,2\n", "--resume")
    assert rows(logctl) == ["1,1,1", "20,1,2"] and info(logctl)["ticks"] == 2


def test_a_failed_resume_keeps_the_marked_tick(append, logctl):
    append(case("cut_last_line.csv"))
    assert append(WHOLE[:WHOLE.index("1,3,") + 3], "--resume", check=False).returncode == 2
    assert marks(logctl) == [(1, True)]


@pytest.mark.parametrize("name,ticks", [("reset_timestep.dump",
                         [0, 5, 20, 40]), ("step_twice.dump", [0, 10, 20])])
def test_a_restarted_dump_needs_rewind(append, logctl, name, ticks):
    done = append(case(name), check=False)
    assert done.returncode == 2 and "--rewind" in done.stderr
    append(case(name), "--rewind", "--dry-run")
    append(case(name), "--rewind")
    assert [int(row.split(",")[0]) for row in rows(logctl, "--table", "box")] == ticks
    logctl("verify", "run.log")


def test_a_dump_is_sorted_on_request(logctl):
    logctl("append", "run.log", case("reset_timestep.dump"), "--sort")
    assert info(logctl)["ticks"] == 5


def test_a_rollback_needs_rewind(append, logctl):
    done = append(case("rollback.csv"), check=False)
    assert done.returncode == 2 and "--rewind" in done.stderr
    append(case("rollback.csv"), "--rewind")
    assert rows(logctl) == [f"{tick},1,{tick}" for tick in range(4)]


@pytest.mark.parametrize("mode", ["frame", "delta"])
def test_the_last_pass_wins(append, logctl, mode):
    rng = random.Random(5)
    text, kept = "tick,id,x\n", []
    for step in range(400):
        if kept and rng.random() < 0.2:
            back = 100 if step % 50 == 0 else rng.randint(1 + (mode == "delta"), 6)
            if mode == "frame" or len(kept) > 1:
                del kept[-back:]
        rids = [0, *rng.sample(range(1, 9), 3)]
        kept.append("".join(f"{len(kept)},{rid},{rng.random()}\n" for rid in rids))
        text += kept[-1]
    append(text, "--rewind", "--mode", mode)
    logctl("append", "last.log", "--mode", mode, input="tick,id,x\n" + "".join(kept))
    assert hashes(logctl) == hashes(logctl, "last.log")
    logctl("verify", "run.log")


def run_as(kind):
    rng = random.Random(1)
    text = {"csv": "tick,id,x,y\n", "triples": "tick,rid,key,val\n"}.get(kind, "")
    for tick in range(0, 120, 8):
        if kind == "dump":
            text += (f"ITEM: TIMESTEP\n{tick}\nITEM: NUMBER OF ATOMS\n3\n"
                     "ITEM: BOX BOUNDS pp pp pp\n0 9\n0 9\n0 9\nITEM: ATOMS id x y\n")
        for rid in (1, 10, 12):
            x, y = f"{rng.random():.2f}", f"{rng.uniform(-1, 1):.2e}"
            text += {"csv": f"{tick},{rid},{x},{y}\n", "dump": f"{rid} {x} {y}\n",
                     "triples": f"{tick},{rid},x,{x}\n{tick},{rid},y,{y}\n",
                     "jsonl": f'{{"tick":{tick},"id":{rid},"x":{x},"y":{y}}}\n'}[kind]
    return text.encode()


@pytest.mark.parametrize("kind", ["csv", "jsonl", "dump", "triples", "gzip"])
def test_a_producer_killed_at_any_byte(logctl, tmp_path, kind):
    kills = int(os.environ.get("CUTS", 25))
    data = gzip.compress(run_as("csv"), mtime=0) if kind == "gzip" else run_as(kind)
    logctl("append", "whole.log", input=data, text=False)
    whole, log, blamed = hashes(logctl, "whole.log"), tmp_path / "run.log", 0
    for size in random.Random(kind).sample(range(len(data)), kills):
        log.unlink(missing_ok=True)
        (tmp_path / "in").write_bytes(data[:size])
        logctl("append", log, "in" if size % 2 else "-", input=data[:size], text=False, check=False)
        if log.exists():
            done = logctl("bisect", "whole.log", log, "--json", check=False)
            if done.stdout and (verdict := json.loads(done.stdout))["reason"] == "cells":
                assert "b" in verdict["may_be_cut"], data[:size]
                blamed += 1
        logctl("append", log, "--resume", input=data, text=False)
        assert hashes(logctl) == whole, data[:size]
    assert (blamed > 0) == (kind != "gzip")
