"""bisect, diff, slice and verify from Python, held against the command."""

import json
import os
import pickle
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import logctl
from logctl._command import command_path


def command(*arguments):
    return subprocess.run([command_path(), *arguments], capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    """b.log differs from tick 10 to 19, most in its last row."""
    monkeypatch.chdir(tmp_path)
    for name, fault in ("a.log", 0), ("b.log", 1):
        with logctl.Writer(name) as log:
            log.set_meta("note", f"<b>{fault}</b>")
            for tick in range(30):
                error = fault * (10 <= tick < 20)
                log.set_columns("t", None, x=tick + np.arange(1.0, 31) * (1 + error))
                log.set("named", "Ada", hp=tick + error)
                log.end_tick(tick)


SHARED = [
    ({}, []),
    ({"t1": 9}, ["--to", "9"]),
    ({"abs_tol": {"x": 25}, "ignore": "hp"}, ["--abs", "x=25", "--ignore", "hp"]),
    ({"rids": [3, 4]}, ["--rids", "3,4"]),
    ({"rids": ["Ada"], "cosmetic": True}, ["--rids", "Ada", "--cosmetic"]),
    ({"offset": 1, "overlap": True}, ["--offset", "1", "--overlap"]),
]


@pytest.mark.parametrize("options, flags", SHARED + [
    ({"limit": 0}, ["--limit", "0"]),
    ({"limit": 25, "sort": "error"}, ["--limit", "25", "--sort", "error"])])
def test_a_verdict_prints_as_the_commands(options, flags):
    verdict = logctl.bisect("a.log", "b.log", **options)
    assert f"{verdict}\n" == command("bisect", "a.log", "b.log", *flags)


@pytest.mark.parametrize("options, flags", SHARED)
def test_a_spread_is_the_commands(options, flags):
    spread = logctl.diff("a.log", "b.log", **options)
    assert f"{spread}\n" == command("diff", "a.log", "b.log", *flags)
    told = json.loads(command("diff", "a.log", "b.log", "--json", *flags))
    for name in "diverged", "reason", "tick", "differing_ticks", "converged_at":
        assert getattr(spread, name) == told[name]
    assert spread == logctl.diff("a.log", "b.log", **options)
    assert spread.ticks.tolist() == [tuple(step.values()) for step in told["ticks"]]
    assert [(name, *key, spread.rel_error[name], spread.rms_error[name])
            for name, key in spread.keys.items()] == [tuple(key.values()) for key in told["keys"]]


def test_the_largest_error_and_the_html_form():
    verdict = pickle.loads(pickle.dumps(logctl.bisect("a.log", "b.log")))
    assert (verdict.largest.rid, verdict.largest_error, verdict.blame) == (29, 30, "no_phases")
    assert len(verdict.differences) == 20 and verdict.phase is None
    page = verdict._repr_html_()
    assert "first differ at tick 10" in page and "&lt;b&gt;1" in page and "<b>" not in page


def test_phases_and_cosmetic_keys():
    for name, fault in ("c.log", 0), ("d.log", 1):
        with logctl.Writer(name) as log:
            log.declare_key("t.tint", "i64", cosmetic=True)
            for tick in range(5):
                log.set("t", 1, x=tick, tint=fault)
                log.end_phase("move")
                log.set("t", 1, x=tick + fault * (tick == 3))
                log.end_phase("wind")
                log.set("t", 1, y=fault * (tick == 3))
                log.end_phase("drag")
                log.end_tick(tick)
    verdict = logctl.bisect("c.log", "d.log")
    assert (verdict.tick, verdict.count, verdict.system, verdict.blame) == (3, 2, "wind", "phase")
    assert verdict.phase == logctl.Phase(
        "wind", 1, [logctl.Difference("t.x", 1, 3, 4, None, None)], "move")
    assert f"{verdict}\n" == command("bisect", "c.log", "d.log")
    assert f"{logctl.diff('c.log', 'd.log')}\n" == command("diff", "c.log", "d.log")
    assert logctl.bisect("c.log", "d.log", cosmetic=True).key_counts == {"t.tint": 1}
    assert logctl.diff("c.log", "d.log", cosmetic=True).tick == 0


def test_verdicts_that_blame_other_systems_are_not_equal():
    for name, guilty in ("c.log", None), ("d.log", "move"), ("e.log", "wind"):
        with logctl.Writer(name) as log:
            for tick in range(3):
                for system in "move", "wind":
                    if tick == 0 or system == (guilty or "move"):
                        log.set("t", 1, x=tick + (tick == 2 and guilty is not None))
                    log.end_phase(system)
                log.end_tick(tick)
    move, wind = (logctl.bisect("c.log", name, common_ticks=True) for name in ("d.log", "e.log"))
    assert (move.tick, move.differences) == (wind.tick, wind.differences) and move != wind
    assert "system='move'" in repr(move) and "None" not in repr(move).partition("differences")[0]
    logctl.slice("d.log", "copy.log")
    assert move == logctl.bisect("c.log", "copy.log")


def test_each_member_of_the_json_is_a_field_or_is_known_not_to_be():
    unnamed = {"a", "b", "compared", "cosmetic_left_out", "events", "hashes", "inputs", "keys"}
    told = json.loads(command("bisect", "a.log", "b.log", "--json"))
    assert set(told) - set(vars(logctl.bisect("a.log", "b.log"))) == unnamed


def test_threads_get_their_own_texts():
    def text(rid):
        return str(logctl.bisect("a.log", "b.log", rids=[rid]))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(text, range(30))) == list(map(text, range(30)))


@pytest.mark.parametrize("options, message", [
    ({"sort": "size"}, "'key' or 'error'"), ({"rids": []}, "rids is empty")])
def test_bad_options(options, message):
    with pytest.raises(logctl.Error, match=message):
        logctl.bisect("a.log", "b.log", **options)


def test_slice():
    logctl.slice(logctl.open("a.log"), "part.log", t0=5, t1=7)
    ticks, hashes = logctl.open("part.log").hashes()
    assert ticks.tolist() == [5, 6, 7]
    assert hashes.tolist() == logctl.open("a.log").hashes()[1][5:8].tolist()
    with pytest.raises(logctl.Error, match="b.log.* already exists"):
        logctl.slice("a.log", "b.log")
    with pytest.raises(logctl.Error, match="a.log is the log that is being sliced"):
        logctl.slice("a.log", "a.log", overwrite=True)
    logctl.slice("a.log", "part.log", t1=3, overwrite=True)
    assert logctl.open("part.log").last_tick == 3
    with pytest.raises(logctl.Error, match="would be empty"):
        logctl.slice("a.log", "none.log", t0=99)
    assert sorted(os.listdir()) == ["a.log", "b.log", "part.log"]


def test_verify(tmp_path):
    noise = np.random.default_rng(1)
    with logctl.Writer("noise.log") as log:
        for tick in range(10):
            log.set_columns("t", None, x=noise.random(5000))
            log.end_tick(tick)
    logctl.verify("noise.log")
    data = bytearray((tmp_path / "noise.log").read_bytes())
    data[200_000] ^= 1
    (tmp_path / "noise.log").write_bytes(data)
    with pytest.raises(logctl.DamageError, match="salvage") as raised:
        logctl.verify("noise.log")
    told = json.loads(command("verify", "noise.log", "--json"))["damage"]
    assert told and pickle.loads(pickle.dumps(raised.value)).damage == [
        (each["message"], each["lost"] and tuple(each["lost"].values())) for each in told]


@pytest.mark.parametrize("call", [
    lambda progress: logctl.bisect("a.log", "b.log", abs_tol=99, progress=progress),
    lambda progress: logctl.diff("a.log", "b.log", progress=progress),
    lambda progress: logctl.slice("a.log", "part.log", progress=progress),
    lambda progress: logctl.verify("a.log", progress=progress)])
def test_ctrl_c_stops_a_long_call(call, ctrl_c):
    seen = []

    def interrupt(tick):
        seen.append(tick)
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        call(interrupt)
    assert len(seen) == 1 and sorted(os.listdir()) == ["a.log", "b.log"]


def test_a_verdict_says_that_its_tick_may_be_cut(tmp_path):
    for name, text in ("whole", "t,x\n0,1.5\n1,2.5\n"), ("cut", "t,x\n0,1.5\n1,2"):
        (tmp_path / "in.csv").write_text(text)
        command("append", f"{name}.log", "in.csv")
    verdict = logctl.bisect("whole.log", "cut.log")
    assert verdict.may_be_cut == ["b"] and "Tick 1 of B may be cut" in verdict.text
    assert logctl.bisect("a.log", "b.log").may_be_cut == []


def test_a_verdict_has_its_clues():
    for name, rids in ("a.log", [1, 2]), ("b.log", [2, 1]):
        with logctl.Writer(name, overwrite=True) as log:
            for tick in range(4):
                for step in 1, 2, 3:
                    for rid in rids if tick > 0 else [1, 2]:
                        log.set("old", rid, x=rid)
                    if (tick, step) == (3, 2):
                        log.set("new", rids[0], x=5, y=1)
                    log.end_phase("step")
                log.end_tick(tick)
    verdict = logctl.bisect("a.log", "b.log")
    assert (verdict.tick, verdict.phase.occurrence, verdict.pattern) == (3, 2, None)
    assert verdict.order == logctl.RowOrder("old", 1, "step")
    assert verdict.relabelled == [logctl.Relabelled("new", 1, 2)]
    assert "after step (pass 2 of 3)" in str(verdict)
    assert f"{verdict}\n" == command("bisect", "a.log", "b.log")
    chosen = logctl.bisect("a.log", "b.log", ignore="old.*", rids=[1])
    assert chosen.order is None
    assert "equal after step (pass 1) in the chosen keys for the chosen rows." in str(chosen)


def test_a_spread_gives_the_jump_and_its_box(tmp_path):
    field = np.random.default_rng(0).normal(size=(6, 8))
    for name in "ab":
        with logctl.Writer(tmp_path / name) as log:
            for tick in range(6):
                values = field.copy() if name == "a" else np.nextafter(field, 0)
                values[2:4, 1:6] += 0.5 * (name == "b" and tick >= 4)
                log.set_grid("cell", u=values)
                log.end_tick(tick)
    spread = logctl.diff(tmp_path / "a", tmp_path / "b")
    jump = spread.jump
    assert (spread.growth, jump.tick, jump.rows, jump.box) == ("leap", 4, 10, ((2, 1), (3, 5)))
    assert set(jump.rids) < set(np.arange(48).reshape(6, 8)[2:4, 1:6].flat)
    assert spread.rms_error["cell.u"] == pytest.approx(0.5 * (10 / 48) ** 0.5)
    assert logctl.bisect(tmp_path / "a", tmp_path / "b", keys=jump.key,
                         abs_tol=jump.tolerance).tick == 4


def test_a_leap_names_its_pass(tmp_path):
    paths = tmp_path / "good.log", tmp_path / "bad.log"
    for path, bug in zip(paths, (0, 0.25)):
        with logctl.Writer(path) as log:
            for step in range(20):
                log.set("body", 0, x=step / 7 + bug * (step >= 14))
                log.end_phase("push")
                if step % 4 == 3:
                    log.end_tick(step // 4)
    spread = logctl.diff(*paths)
    assert (spread.jump.tick, spread.jump.phase, spread.jump.occurrence) == (3, "push", 3)
    assert str(spread).startswith("The error leaps at tick 3, after push (pass 3 of 4): body.x")
