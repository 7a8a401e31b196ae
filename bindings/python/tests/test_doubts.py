"""What hashes do not show: shapes, labels, refused writes, unconfirmed ticks and old logs."""

import json
import subprocess

import numpy as np
import pytest
from test_sameness import COMMAND, command

import logctl
from logctl.testing import assert_same


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(path, write, ticks=1, **options):
    with logctl.Writer(path, **options) as log:
        for tick in range(ticks):
            write(log, tick)
            log.end_tick(tick)


@pytest.mark.parametrize("write", [lambda log, values: log.set_grid("t", v=values),
                                   lambda log, values: log.set_columns("t", [0], v=values[None])])
def test_shapes_must_agree(write):
    for name, shape in ("a", (2, 3)), ("b", (3, 2)):
        record(name, lambda log, _: write(log, np.arange(6.0).reshape(shape)))
    verdict = logctl.bisect("a", "b", abs_tol=9)
    assert (verdict.count, verdict.largest.label) == (6, "shapes differ")
    assert "(shapes differ: 2 x 3 and 3 x 2)" in str(verdict)
    assert command("bisect", "a", "a", "b").returncode == 1


@pytest.mark.parametrize("labels, tick", [
    ({-1: "hide", 0: "idle", 1: "run"}, None), ({0: "idle", -1: "hide", 1: "swim"}, None),
    (None, None), ({0: "idle", -1: "swim"}, 1), ({0: "idle"}, 1), ({0: "hide", -1: "idle"}, 0)])
def test_the_labels_of_the_values_in_use_must_agree(labels, tick):
    for name, given in ("a", {0: "idle", -1: "hide", 1: "run"}), ("b", labels):
        def write(log, at):
            log.declare_key("t.mood", "i8", labels=given)
            log.set("t", 1, mood=-at)
        record(name, write, 2)
    assert logctl.bisect("a", "b").tick == logctl.diff("b", "a").tick == tick
    if tick == 0:
        assert "A: idle  B: hide  (labels differ: numbers 0 and 0)" in str(logctl.bisect("a", "b"))
        [cell] = json.loads(command("bisect", "a", "b", "--json").stdout)["differences"]
        assert (cell["a_text"], cell["b_text"]) == ("idle", "hide")


def test_rids_that_name_no_row():
    record("a", lambda log, _: log.set("t", 17, x=1))
    with pytest.raises(logctl.Error, match="numbers or strings"):
        assert_same("a", "a", rids=["17"])
    with pytest.warns(RuntimeWarning, match="name no row in either run: 1"):
        assert_same("a", "a", rids=[17, 17, 18])


def test_every_answer_tells_of_a_refused_write():
    def write(log, tick):
        if tick == 2:
            with pytest.raises(logctl.Error):
                log.end_tick(0)
        log.set("t", 1, x=1)

    record("a", lambda log, _: log.set("t", 1, x=1), 4)
    record("b", write, 4)
    for result in logctl.bisect("a", "b"), logctl.diff("a", "b"):
        assert not result and list(result.refused) == ["b"] and result.refused["b"][0] == 2
        assert "The runs are the same, in what was recorded" in str(result)
    with pytest.warns(RuntimeWarning, match="B may lack part of its run"):
        assert_same("a", "b")
    for args in ["bisect", "a"], ["diff", "a"], ["bisect", "a", "a"]:
        assert "a write was refused in tick 2" in command(*args, "b").stdout
        [refusal] = json.loads(command(*args, "b", "--json").stdout)["refused"]
        assert (refusal["run"], refusal["tick"]) == ("b", 2)
    assert "refused a write in tick 2" in command("info", "b").stdout
    assert json.loads(command("info", "b", "--json").stdout)["refused"]["tick"] == 2
    assert "refused in tick 2" in command("hash", "b").stderr
    assert "in doubt" in command("diff", "a", "b", "--csv").stderr


@pytest.mark.parametrize("tick, runs", [(5, []), (6, ["b"])])
def test_every_answer_tells_of_an_unconfirmed_tick(tick, runs):
    record("a", lambda log, _: log.set("t", 1, x=0), 9)
    record("b", lambda log, at: log.set("t", 1, x=int(at >= tick)), 9, rollback_ticks=3)
    assert logctl.bisect("a", "b").unconfirmed == logctl.diff("a", "b").unconfirmed == runs
    for args in ["bisect", "a"], ["diff", "a"], ["bisect", "a", "a"]:
        assert ("misprediction" in command(*args, "b").stdout) == bool(runs)
    for verb in "bisect", "diff":
        assert json.loads(command(verb, "a", "b", "--json").stdout)["unconfirmed"] == runs
    assert "ticks 6 to 8 were unconfirmed" in command("info", "b").stdout
    assert json.loads(command("info", "b", "--json").stdout)["unconfirmed"] == {"from": 6, "to": 8}


def test_a_scratch_cell_is_not_blamed_and_spoils_the_proof():
    for name, fault in ("a", 0), ("b", 1):
        def write(log, tick):
            for phase, cells in [("force", {"tmp": 9 * fault}),
                                 ("move", {"x": fault * (tick == 2)}), ("tidy", {"tmp": 0})]:
                log.set("t", 1, **cells)
                log.end_phase(phase)
        record(name, write, 3)
    verdict = logctl.bisect("a", "b")
    assert (verdict.system, verdict.blame, verdict.largest.key) == ("move", "scratch", "t.x")
    assert (verdict.phase.scratch_phase, verdict.phase.scratch_key) == ("force", "t.tmp")
    assert "already differ after force, in t.tmp" in str(verdict)
    assert logctl.bisect("a", "b", ignore="tmp").blame == "phase"


def test_halves_and_nans_in_a_spread():
    for name, fault in ("a", 0), ("b", 1):
        record(name, lambda log, tick: log.set("t", 1, h=np.float16(1 + fault / 1024),
                                               x=np.nan if fault and tick else 1.0 + fault), 2)
    assert logctl.bisect("a", "b").differences[0].ulp == 1
    spread = logctl.diff("a", "b", ulp_tol=1)
    assert (list(spread.keys), spread.not_finite, spread.absent) == (["t.x"], ["t.x"], [])
    assert spread.keys["t.x"].max_error is None and np.isnan(spread.ticks["max_error"][1])


@pytest.mark.parametrize("writer_is_first", [True, False])
def test_follow_does_not_compare_a_log_that_is_being_overwritten(writer_is_first):
    def follow():
        return subprocess.Popen([COMMAND, "bisect", "--follow", "golden", "live", "--to", "1"],
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    for name in "golden", "live":
        record(name, lambda log, _: log.set("t", 1, x=0), 3)
    follower = None if writer_is_first else follow()
    assert writer_is_first or "for a writer" in follower.stderr.readline()
    with logctl.Writer("live", overwrite=True) as log:
        with follower or follow() as follower:
            with pytest.raises(subprocess.TimeoutExpired):
                follower.wait(0.3)
            log.set("t", 1, x=1)
            log.end_tick(0)
            log.flush()
            assert follower.wait(60) == 1
