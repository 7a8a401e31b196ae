"""Exit status 0 means compared, and equal: kept hashes, nothing to compare, and old logs."""
import json
import subprocess

import pytest
from test_bisect import steady


def answer(logctl, *args):
    done = logctl(*args, check=False)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def recorders(logctl):
    """Two logs with cells from tick 20. B's x strays at the given ticks."""
    def record(*strays):
        for name, ticks in ("a.log", ()), ("b.log", strays):
            rows = "".join(f"{t},1,{t + (t in ticks)}.5,2,3\n" for t in range(30))
            logctl("append", name, "--cosmetic", "tint", input="tick,id,x,y,tint\n" + rows)
            logctl("prune", name, "--before", 20, "--keep-hashes")
    return record


VERBS = [["bisect", "a.log"], ["diff", "a.log"], ["bisect", "a.log", "a.log"]]


@pytest.mark.parametrize("verb", VERBS)
def test_kept_hashes_that_differ_are_never_the_same(logctl, recorders, verb):
    recorders(7, 8)
    for flags in [], ["--cosmetic"], ["--ignore", "tint"]:
        status, text = answer(logctl, *verb, "b.log", *flags)
        if flags == ["--cosmetic"] and verb == VERBS[2]:  # which runs agree is then undecided
            assert status == 2 and "a.log and a.log may differ" in text
        else:
            assert status == 1 and "tick 7" in text
    assert answer(logctl, *verb, "b.log", "--keys", "x")[0] == 1
    logctl(*verb, "b.log", "--keys", "y")
    for flags in ["--abs", 0], ["--rids", 1]:
        status, text = answer(logctl, *verb, "b.log", *flags)
        assert status == 2 and "may differ at tick 7" in text and "--from 9 " in text
        logctl(*verb, "b.log", *flags, "--from", 9)


def test_a_later_difference_may_have_begun_among_the_kept_hashes(logctl, recorders):
    recorders(7, 25)
    for verb in "bisect", "diff":
        report = json.loads(answer(logctl, verb, "a.log", "b.log", "--abs", 0.5, "--json")[1])
        assert (report["tick"], report["undecided_from"]) == (25, 7)
        assert "as early as tick 7" in answer(logctl, verb, "a.log", "b.log", "--abs", 0.5)[1]
    assert "may have been earlier" in answer(logctl, *VERBS[2], "b.log", "--abs", 0.5)[1]
    assert answer(logctl, "diff", "a.log", "b.log", "--csv")[1].split()[1:] == [
        "7,,,", "8,0,0,0", "25,1,1,1", "26,0,0,0"]


def test_kept_hashes_do_not_cover_cosmetic_keys(logctl, recorders):
    recorders()
    logctl("bisect", "a.log", "b.log", "--cosmetic", "--from", 20)
    for window in [], ["--to", 9]:
        status, text = answer(logctl, "bisect", "a.log", "b.log", "--cosmetic", *window)
        assert status == 2 and "no hash covers a cosmetic key" in text


def test_a_hash_with_events_does_not_stand_for_a_later_tick(logctl):
    for name, ticks in ("a.log", "012"), ("b.log", "02"):
        logctl("append", name, "--mode", "event",
               input="tick,press\n" + "".join(f"{tick},up\n" for tick in ticks))
    hashes = logctl("hash", "b.log").stdout
    done = logctl("bisect", "a.log", "-", input=hashes, check=False)
    assert done.returncode == 2 and "--common-ticks" in done.stderr
    logctl("bisect", "a.log", "-", "--common-ticks", input=hashes)


@pytest.mark.parametrize("verb", VERBS)
def test_some_cell_must_be_compared(logctl, verb):
    rows = "tick,id,x,y\n0,1,1,\n1,1,1,\n1,2,1,5\n2,1,1,\n"
    logctl("append", "a.log", input=rows)
    logctl("append", "tints.log", "--cosmetic", "*", input=rows)
    for flags in (["--rids", 99], ["--rids", 2, "--from", 2], ["--keys", "y", "--to", 0],
                  ["--keys", "y", "--rids", 1]):
        status, text = answer(logctl, *verb, "a.log", *flags)
        assert status == 2 and "nothing to compare" in text
    status, text = answer(logctl, *verb, "tints.log")
    assert status == 2 and "every key is cosmetic" in text
    logctl(*verb, "a.log", "--keys", "y", "--rids", 2)
    if len(verb) == 2:
        assert "name no row in either run: 1" in logctl(*verb, "a.log", "--rids", "2,99").stdout


def test_a_finite_error_is_not_the_largest_beside_a_nan(logctl):
    logctl("append", "a.log", input="tick,id,x,y\n0,1,1,1\n1,1,1,1\n1,2,1,1\n")
    logctl("append", "b.log", input="tick,id,x,y\n0,1,1.5,1.25\n1,1,nan,1\n1,2,1.5,\n")
    text = answer(logctl, "diff", "a.log", "b.log")[1]
    assert "Largest error: not finite (a NaN or an infinity), first at tick 1, in entity.x" in text
    assert "lacks cells that the other has, first at tick 1, in entity.y" in text
    assert "Largest error: 0.5" not in text
    report = json.loads(answer(logctl, "diff", "a.log", "b.log", "--json")[1])
    assert [step["max_error"] for step in report["ticks"]] == [0.5, None]
    assert [key["max_error"] for key in report["keys"]] == [None, 0.25]
    assert (report["not_finite"], report["absent"]) == (["entity.x"], ["entity.y"])


@pytest.mark.parametrize("old, new, status", [({}, {3: 1}, 1), ({3: 1}, {}, 0)])
def test_follow_waits_for_the_run_that_replaces_an_old_log(logctl, tmp_path, old, new, status):
    logctl("append", "golden.log", input=steady(range(10)))
    logctl("append", "live.log", input=steady(range(10), old))
    with subprocess.Popen([logctl.path, "bisect", "--follow", "golden.log", "live.log"], text=True,
                          cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as follower:
        assert "for a writer" in follower.stderr.readline()
        (tmp_path / "live.log").unlink()
        logctl("append", "live.log", input=steady(range(10), new))
        assert follower.wait(60) == status
