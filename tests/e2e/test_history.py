"""history, slice and materialize --follow."""
import json
import subprocess
import time

import pytest

TRIPLES = """tick,rid,key,val
10,2,hp:i32,5
10,2,name:str,ant
10,9,hp,1
20,2,name,
20,2,hp,5
25,9,hp,2
30,2,entity.*,
40,2,name,"a,""b"
50,2,hp,-1
"""


@pytest.fixture
def run(logctl):
    logctl("append", "run.log", input=TRIPLES)


def changes(logctl, *options):
    report = json.loads(logctl("history", "run.log", "--json", *options).stdout)
    return [tuple(c[field] for field in ("tick", "change", "key", "before", "after"))
            for c in report["changes"]]


def test_history_lists_births_changes_and_deletions(logctl, run):
    everything = [(10, "born", "entity.hp", None, "5"), (10, "born", "entity.name", None, "ant"),
                  (20, "changed", "entity.name", "ant", None),
                  (30, "deleted", "entity.hp", "5", None),
                  (40, "born", "entity.name", None, 'a,"b'),
                  (50, "changed", "entity.hp", None, "-1")]
    assert changes(logctl, "--rid", 2) == everything
    assert changes(logctl, "--rid", 2, "--from", 11, "--to", 39) == everything[2:4]
    assert changes(logctl, "--rid", 2, "--from", 51) == []
    assert logctl("history", "run.log", "--rid", 9).stdout == (
        "tick 10       born    hp 1\ntick 25       changed hp 1 -> 2\n")


def test_history_of_chosen_keys_still_knows_when_the_row_lives(logctl, run):
    assert changes(logctl, "--rid", 2, "--keys", "h*") == [
        (10, "born", "entity.hp", None, "5"), (30, "deleted", "entity.hp", "5", None),
        (50, "changed", "entity.hp", None, "-1")]
    assert "matches no key" in logctl("history", "run.log", "--rid", 2, "--keys", "z",
                                      check=False).stderr


def test_history_of_a_string_rid_among_rows_that_come_and_go(logctl):
    logctl("append", "run.log", input="tick,id,x\n" + "".join(
        f"{tick},car{car},{tick // 10}\n" for tick in range(60) for car in range(tick, tick + 30)))
    assert changes(logctl, "--rid", "car40") == [
        (11, "born", "entity.x", None, "1"), (20, "changed", "entity.x", "1", "2"),
        (30, "changed", "entity.x", "2", "3"), (40, "changed", "entity.x", "3", "4"),
        (41, "deleted", "entity.x", "4", None)]


def test_history_gives_the_rid_in_decimal(logctl, run):
    for typed in "002", "0x2":
        report = json.loads(logctl("history", "run.log", "--json", "--rid", typed).stdout)
        assert report["rid"] == "2" and len(report["changes"]) == 6


def test_history_explains_a_bad_or_unknown_rid(logctl, run):
    assert "whole numbers" in logctl("history", "run.log", "--rid", "x", check=False).stderr
    assert "--rid" in logctl("history", "run.log", check=False).stderr
    assert "no change" in logctl("history", "run.log", "--rid", 3).stderr


def test_a_slice_stands_alone_with_the_same_hashes(logctl, run, tmp_path):
    window = ("--from", 15, "--to", 40)
    hashes = logctl("hash", "run.log", *window).stdout
    rows = logctl("materialize", "run.log", *window).stdout
    logctl("slice", "run.log", *window, "-o", "part.log")
    assert "already exists" in logctl("slice", "run.log", "-o", "part.log", check=False).stderr
    assert "empty" in logctl("slice", "run.log", "--from", 99, "-o", "no.log", check=False).stderr
    (tmp_path / "run.log").unlink()
    assert logctl("hash", "part.log").stdout == hashes
    assert logctl("materialize", "part.log").stdout == rows
    assert [path.name for path in tmp_path.iterdir()] == ["part.log"]


@pytest.mark.parametrize("ending", ["closes", "dies"])
def test_follow_ends_with_the_writer(logctl, tmp_path, ending):
    pipes = dict(cwd=tmp_path, text=True, bufsize=1, stderr=subprocess.PIPE)
    with subprocess.Popen([logctl.path, "append", "live.log", "--flush-ms", "10"],
                          stdin=subprocess.PIPE, **pipes) as writer:
        writer.stdin.write("tick,id,x\n0,1,0\n1,1,1\n")
        while not (tmp_path / "live.log").exists():
            assert writer.poll() is None
            time.sleep(0.01)
        with subprocess.Popen([logctl.path, "materialize", "live.log", "--follow"],
                              stdout=subprocess.PIPE, **pipes) as tail:
            assert tail.stdout.readline() == "tick,rid,x\n"
            for tick in range(3):
                assert tail.stdout.readline() == f"{tick},1,{tick}\n"
                writer.stdin.write(f"{tick + 2},1,{tick + 2}\n")
            assert tail.stdout.readline() == "3,1,3\n"
            if ending == "dies":
                writer.kill()
            writer.stdin.close()
            assert tail.stdout.read() == ("" if ending == "dies" else "4,1,4\n")
            assert ("died" in tail.stderr.read()) == (ending == "dies")
            assert tail.wait() == 0
