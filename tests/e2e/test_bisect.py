"""logctl bisect: verdicts, exit codes, and both presentations."""
import json

import pytest


def steady(ticks, changes=None, header="tick,id,energy:f32"):
    return header + "\n" + "".join(f"{t},17,{(changes or {}).get(t, 9.25)}\n" for t in ticks)


@pytest.fixture
def record(logctl):
    def both(a, b, a_flags=(), b_flags=()):
        logctl("append", "a.log", *a_flags, input=a)
        logctl("append", "b.log", *b_flags, input=b)
    return both


@pytest.fixture
def bisect(logctl):
    def run(*args):
        done = logctl("bisect", "a.log", "b.log", "--json", *args, check=False)
        report = json.loads(done.stdout)
        assert done.returncode == int(report["diverged"])
        return report
    return run


def test_a_blip_is_found_although_the_runs_end_equal(logctl, record, bisect):
    record(steady(range(1000)), steady(range(1000), {412: 9.250001}))
    assert bisect().items() >= {
        "diverged": True, "reason": "cells", "tick": 412, "compared": {"from": 0, "to": 412},
        "count": 1, "differences": [
            {"key": "entity.energy", "rid": "17", "a": "9.25", "b": "9.250001", "ulp": 1}]}.items()
    text = logctl("bisect", "a.log", "b.log", check=False)
    assert text.returncode == 1 and "first differ at tick 412" in text.stdout
    assert "entity.energy  rid 17  A: 9.25  B: 9.250001  (1 ulp)" in text.stdout
    assert not bisect("--to", 411)["diverged"]
    assert bisect("--from", 413)["compared"] == {"from": 413, "to": 999}
    assert "the same" in logctl("bisect", "a.log", "a.log").stdout


def test_key_order_and_numeric_types_do_not_matter(record, bisect):
    record("tick,id,x:f32,n:u8\n0,1,0.5,3\n1,1,0.1,3\n", "tick,id,n,x\n0,1,3,0.5\n1,1,3,0.1\n")
    assert not bisect("--to", 0)["diverged"]
    assert [(d["key"], d["ulp"]) for d in bisect()["differences"]] == [("entity.x", None)]


@pytest.mark.parametrize("ticks, tick", [([0, 10, 20], 30), ([10, 20, 30], 0)])
def test_spans_must_match_unless_waived(logctl, record, bisect, ticks, tick):
    record(steady([0, 10, 20, 30]), steady(ticks))
    assert bisect().items() >= {"reason": "span", "tick": tick, "count": 0}.items()
    assert f"only A covers tick {tick}" in logctl("bisect", "a.log", "b.log", check=False).stdout
    assert bisect("--from", 5, "--to", 25 if tick else 20)["diverged"]
    assert not bisect("--overlap")["diverged"]
    assert not bisect("--from", 10, "--to", 20)["diverged"]


def test_ticks_that_one_log_skipped(logctl, record, bisect):
    record(steady(range(5), {3: 1}), steady([0, 2, 4]))
    assert bisect()["tick"] == 3
    assert "--common-ticks" in logctl("bisect", "a.log", "b.log", check=False).stderr
    assert not bisect("--common-ticks")["diverged"]


@pytest.mark.parametrize("a, b, args, words", [
    ([0, 1], [2, 3], [], "do not overlap"),
    ([0, 1], [0, 1], ["--from", 2], "do not overlap"),
    ([0, 9], [0, 9], ["--from", 2, "--to", 5], "nothing to compare"),
    ([0, 2], [1, 3], ["--common-ticks"], "no common tick"),
    ([0, 1], [0, 1], ["--from", 1, "--to", 0], "ends before it starts"),
])
def test_nothing_to_compare_is_never_the_same(logctl, record, a, b, args, words):
    record(steady(a), steady(b))
    done = logctl("bisect", "a.log", "b.log", *args, check=False)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


@pytest.mark.parametrize("dt, code", [("0.25", 2), ("5e-1", 0)])
def test_dt_must_agree(logctl, record, dt, code):
    record(steady([0, 1]), steady([0, 1]), ["--dt", "0.5"], ["--dt", dt])
    assert logctl("bisect", "a.log", "b.log", check=False).returncode == code


def test_limit_bounds_the_listing_and_not_the_count(record, bisect):
    record("tick,id,x\n" + "".join(f"0,{r},1\n" for r in range(30)), "tick,id,x\n0,2,1\n")
    report = bisect("--limit", 3)
    assert report["count"] == 29
    assert [(d["rid"], d["b"]) for d in report["differences"]] == [(r, None) for r in "013"]
    assert len(bisect()["differences"]) == 20
    assert bisect("--limit", 0)["differences"] == []


def test_strings_stay_text(logctl, record, bisect):
    record('tick,id,s\n0,car1,"a""\\\n\x1b[2Jé"\n0,car2,x\n', "tick,id,s\n0,car1,b\n0,car2,x\n")
    assert bisect()["differences"] == [
        {"key": "entity.s", "rid": "car1", "a": 'a"\\\n\x1b[2Jé', "b": "b", "ulp": None}]
    assert "\x1b" not in logctl("bisect", "a.log", "b.log", check=False).stdout
