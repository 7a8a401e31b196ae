"""logctl bisect: verdicts, exit codes, and both presentations."""
import json
import re
import subprocess
import time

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
            {"key": "entity.energy", "rid": "17", "a": "9.25", "b": "9.250001", "ulp": 1,
             "a_bits": "0x41140000", "b_bits": "0x41140001", "label": None, "system": None}],
        "last_equal": 411, "time": None, "system": None, "inputs": None}.items()
    text = logctl("bisect", "a.log", "b.log", check=False)
    assert text.returncode == 1 and "first differ at tick 412" in text.stdout
    assert "entity.energy  rid 17  A: 9.25  B: 9.250001  (1 ulp)  0x41140000" in text.stdout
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
        {"key": "entity.s", "rid": "car1", "a": 'a"\\\n\x1b[2Jé', "b": "b", "ulp": None,
         "a_bits": None, "b_bits": None, "label": None, "system": None}]
    assert "\x1b" not in logctl("bisect", "a.log", "b.log", check=False).stdout


def test_what_values_alone_do_not_show_is_labelled(logctl, record, bisect):
    record("tick,id,x\n0,1,0\n0,2,nan\n0,3,1\n", "tick,id,x\n0,1,-0\n0,2,-nan\n0,4,1\n")
    labels = ["signed zero", "NaN payload", "row only in A", "row only in B"]
    assert [d["label"] for d in bisect()["differences"]] == labels
    text = logctl("bisect", "a.log", "b.log", check=False).stdout
    assert re.findall(r"  \((.*)\)", text) == ["row only in A", *labels]
    assert bisect("--ulp", 0)["count"] == 2


def test_the_rows_last_changes_come_with_the_answer(logctl, record, bisect):
    rows = "tick,id,x,mood\n" + "".join(f"{t},car,{t},m{min(t, 96)}\n" for t in range(100))
    record(rows + "100,car,100,sad\n", rows + "100,car,100,glad\n")
    assert [(c["tick"], c["after"]) for c in bisect()["history"]["changes"]] == [
        (94, "m94"), (95, "m95"), (96, "m96"), (97, "97"), (98, "98"), (99, "99")]
    assert 'tick 96  mood  "m95" -> "m96"' in logctl("bisect", "a.log", "b.log", check=False).stdout


def test_the_last_changes_do_not_depend_on_where_the_keyframes_are(logctl, bisect, tmp_path):
    """Row 0 seldom changes, and the others are busy enough to bring a keyframe."""
    busy = "".join(f"{t},0,{t // 70},{{0}}\n" + "".join(f"{t},{r},{t},\n" for r in range(1, 160))
                   for t in range(1300))
    idle = "".join(f"0,{rid},0,0\n" for rid in range(160, 5000))
    for name, mark in (("a.log", 1), ("b.log", 2)):
        logctl("append", name, "--mode", "delta", input="t,id,x,mark\n" + idle + busy.format(mark))
    assert b"\x89LGC\x03\x00K" in (tmp_path / "a.log").read_bytes()
    for tick in range(300, 1300, 37):
        history = bisect("--from", tick)["history"]
        assert history["from"] == tick - 256
        assert [c["tick"] for c in history["changes"]] == list(range(0, tick, 70))[-3:]


def test_globs_and_tolerances_choose_what_counts(record, bisect):
    head = "tick,id,pos_x,pos_y,shade\n"
    record(head + "".join(f"{t},1,1,100,0\n" for t in range(4)),
           head + "0,1,1,100,1\n1,1,1.25,100,1\n2,1,1,102,1\n3,1,1,100,1\n")
    for tick, args in [(0, ""), (1, "--ignore shade"), (2, "--keys entity.*_y"),
                       (2, "--keys pos_* --abs 0.25"), (1, "--keys pos_* --rel 0.1"),
                       (1, "--abs pos_x=0.1 --abs 2"), (None, "--abs 1 --rel pos_y=0.02")]:
        assert bisect(*args.split())["tick"] == tick, args


@pytest.mark.parametrize("args, words", [
    ("--keys typo", '"typo" matches no key'),
    ("--ignore typo", '"typo" matches no key'),
    ("--abs typo=1", '"typo" matches no key'),
    ("--ignore *", "nothing to compare"),
    ("--rel -1", "not negative"),
    ("--abs nan", "finite"),
    ("--ulp 0.5", "whole number"),
    ("--offset soon", "whole number"),
    ("--offset -9223372036854775808", "at that offset"),
    ("a.log --follow", "two runs"),
])
def test_mistaken_controls_are_explained(logctl, record, args, words):
    record(steady([0]), steady([0]))
    done = logctl("bisect", "a.log", "b.log", *args.split(), check=False)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_an_offset_lines_up_runs_that_count_differently(record, bisect):
    record(steady(range(10, 20), {12: 1, 17: 2}), steady(range(10), {2: 1}))
    assert bisect("--offset", -10).items() >= {"tick": 17, "last_equal": 16}.items()


SIM = ["--creatures", 2000, "--ticks", 130]


@pytest.mark.parametrize("fault, key, system", [
    ("ulp", "creature.energy", "apply_eat"),
    ("order", "eaten.creature", "next_event"),
    ("race", "creature.slot", "cleanup"),
    ("blip", "population.creatures", "inspect"),
])
def test_a_planted_fault_is_traced_to_its_system(ecosim, logctl, bisect, fault, key, system):
    ecosim(*SIM, "--log", "a.log")
    said = ecosim(*SIM, "--fault", f"{fault}@123", "--log", "b.log").stderr
    report = bisect()
    assert report.items() >= {
        "tick": 123, "time": 12.3, "system": system, "inputs": {"differ": False, "tick": None},
        "metadata": [{"name": "fault", "a": "none", "b": f"{fault}@123"}]}.items()
    assert sum(k["count"] for k in report["keys"]) == report["count"]
    assert bool(report["events"]) == (fault in ("order", "blip"))

    table, column = key.split(".")
    a, b = (dict(line.split(",")[1:] for line in logctl(
        "materialize", log, "--at", 123, "--table", table, "--keys", column).stdout.split()[1:])
        for log in ("a.log", "b.log"))
    rid = min((r for r in a.keys() | b.keys() if a.get(r) != b.get(r)), key=int)
    assert (report["differences"][0]["key"], report["differences"][0]["rid"]) == (key, rid)
    assert fault in ("order", "race") or f"rid {rid}\n" in said
    assert bisect("--from", 124)["diverged"] == (fault != "blip")
    text = logctl("bisect", "a.log", "b.log", check=False).stdout
    assert f"tick 123, after {system} (time 12.3)" in text
    assert ("is a guess" in text) == (fault == "order")


def test_inputs_that_differed_are_named_even_if_left_out(logctl, bisect):
    for log, press, changes in ("a.log", "left", {}), ("b.log", "right", {7: 1}):
        logctl("append", log, "--table", "input", "--mode", "event",
               input=f"tick,press\n0,up\n4,{press}\n")
        logctl("append", log, input=steady(range(5, 9), changes))
    assert bisect().items() >= {"tick": 4, "inputs": {"differ": True, "tick": 4}}.items()
    assert bisect("--keys", "energy").items() >= {
        "tick": 7, "inputs": {"differ": True, "tick": 4}}.items()
    assert "inputs already differ at tick 4" in logctl("bisect", "a.log", "b.log",
                                                       check=False).stdout


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_hashes_find_the_tick_and_a_slice_the_cell(logctl, record, tmp_path, form):
    record(steady(range(50)), steady(range(50), {31: 1}))
    for name in "ab":
        (tmp_path / name).write_text(logctl("hash", f"{name}.log", *form).stdout)
    for pair in ("a.log", "b"), ("a", "b.log"), ("a", "b"):
        done = logctl("bisect", *pair, "--json", check=False)
        assert done.returncode == 1
        assert json.loads(done.stdout).items() >= {"tick": 31, "count": None}.items()
    logctl("bisect", "a.log", "-", input=(tmp_path / "a").read_text())
    advice = re.search("logctl slice .*", logctl("bisect", "a.log", "b", check=False).stdout)[0]
    logctl(*advice.replace("LOG", "b.log").split()[1:])
    assert "rid 17" in logctl("bisect", "a.log", "slice.log", "--overlap", check=False).stdout


@pytest.mark.parametrize("text, args, words", [
    ("0,00000000000000ff\n1,00ff", [], "stdin:2"),
    ("tick,id,x\n", [], "has no ticks"),
    ("1,00000000000000ff\n0,00000000000000ff\n", [], "must increase"),
    ("", [], "has no ticks"),
    ("0,00000000000000ff\n", ["--abs", 1], "needs both logs"),
])
def test_bad_hashes_are_explained(logctl, record, text, args, words):
    record(steady([0]), steady([0]))
    done = logctl("bisect", "a.log", "-", *args, input=text, check=False)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


@pytest.mark.parametrize("ticks, changes, ending, expected", [
    (6, {3: 1}, None, ("cells", 3)),
    (12, {}, None, ("span", 10)),
    (10, {}, "close", (None, None)),
    (6, {}, "kill", ("span", 5)),
])
def test_follow_ends_as_soon_as_the_answer_is_known(logctl, tmp_path, ticks, changes, ending,
                                                    expected):
    def start(*args, **pipes):
        return subprocess.Popen([logctl.path, *args], cwd=tmp_path, text=True, **pipes)

    logctl("append", "golden.log", input=steady(range(10)))
    with start("bisect", "--follow", "golden.log", "live.log", "--json",
               stdout=subprocess.PIPE) as follower, \
            start("append", "live.log", stdin=subprocess.PIPE) as writer:
        try:
            writer.stdin.write(steady(range(ticks), changes))
            writer.stdin.flush()
            if ending:
                # A pipe's last tick stays open until the input ends.
                deadline = time.monotonic() + 60
                while logctl("hash", "live.log", check=False).stdout.count("\n") < ticks - 1:
                    assert time.monotonic() < deadline
                    time.sleep(0.05)
                assert follower.poll() is None
                (writer.kill if ending == "kill" else writer.stdin.close)()
            report = json.loads(follower.communicate(timeout=60)[0])
            assert ending or writer.poll() is None
        finally:
            follower.kill()
            writer.kill()
    assert (report["reason"], report["tick"]) == expected
    assert follower.returncode == int(report["diverged"])


def test_many_runs_say_who_agrees_and_who_left_first(logctl):
    for name, changes in dict(a={7: 1}, b={}, c={3: 1}, d={}, e={7: 1}).items():
        logctl("append", name, input=steady(range(10), changes))
    done = logctl("bisect", *"abcde", "--json", check=False)
    report = json.loads(done.stdout)
    assert (done.returncode, report["tick"]) == (1, 3)
    assert [(s["tick"], s["left"]) for s in report["splits"]] == [(3, ["c"]), (7, None)]
    assert sorted(report["groups"]) == [["a", "e"], ["b", "d"], ["c"]]
    assert "At tick 3, c left a, b, d, e" in logctl("bisect", *"abcde", check=False).stdout
    assert "All 3 runs are the same" in logctl("bisect", *"abd", "--to", 6).stdout
