"""A program that fails before its first new tick leaves the log as it was."""

import contextlib
import itertools
import os
import random
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import logctl
from logctl.mesa import Recorder

SEEDS = int(os.environ.get("LOGCTL_TEST_CASES", 100))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulate(path, seed, ticks, **options):
    with logctl.Writer(path, **options) as writer:
        writer.set_meta("seed", seed)
        for tick in ticks:
            rng = np.random.default_rng([seed, tick])
            writer.replace("t", rng.permutation(9)[:5], x=rng.random(5, "f4"))
            writer.set_grid("g", heat=rng.random((2, 3)))
            writer.emit("hit", by=str(rng.integers(9)))
            writer.end_tick(tick)


def folder_state():
    """Each file, and all that a reader learns from it."""
    def read(path):
        with logctl.open(path) as log:
            return [array.tolist() for array in log.hashes()], log.meta, log.tables, log.precision

    return {path: read(path) for path in sorted(os.listdir())}


def random_log(rng):
    """Gives the last tick, or None if it makes no log."""
    if rng.random() < 0.1:
        return None
    ticks = sorted(rng.sample(range(3, 60), rng.randint(1, 30)))
    simulate("run.log", 1, ticks, **rng.choice([
        {}, {"segment_values": 20, "keyframe_spacing": 1}, {"precision": {"x": 0.01}},
        {"keep_ticks": 4, "segment_values": 20, "keyframe_spacing": 1, "keep_hashes": True}]))
    return ticks[-1]


def random_options(rng):
    choices = {"overwrite": True, "keep_ticks": 1, "keep_hashes": True, "resume": True,
               "all_or_nothing": True, "rollback_ticks": 2, "flush_ms": 1,
               "precision": {rng.choice(["x", "y", "*"]): rng.choice([0.5, 0.5, -1])}}
    return {name: value for name, value in choices.items() if rng.random() < 0.25}


# Calls that may well succeed, and calls that must fail: in Python, in the library, or in between.
CHANGES = [
    lambda w, rng: w.set_meta(rng.choice(["seed", "dt", "note"]), 2),
    lambda w, rng: w.declare_key("t.y", "f64", system="drift"),
    lambda w, rng: w.declare_table("mesh", shape=(4, 4)),
    lambda w, rng: w.rewind(rng.randrange(60)),
    lambda w, rng: w.replace("t", [1, 2], x=np.ones(2, "f4")),
    lambda w, rng: w.set("new", "a", v=[1, 2]),
    lambda w, rng: w.clear("g"),
    lambda w, rng: w.end_phase("move"),
    lambda w, rng: w.discard_tick(),
]
REFUSED = [
    lambda w: w.end_tick(-1),
    lambda w: w.end_tick(1.5),
    lambda w: w.set_meta("a\0", 1),
    lambda w: w.declare_key("t.z", "float"),
    lambda w: w.declare_key("t.z", "u8", labels={300: "far"}),
    lambda w: w.set("t", 0, z=1j),
    lambda w: w.set_columns("t", [1, 2], x=[1.0]),
    lambda w: w.replace("t", [1, 1], x=[1.0, 2.0]),
    lambda w: w.replace("named", ["a", "a"], x=[1.0, 2.0]),
    lambda w: w.set_grid("air", u=np.ones((2, 2)), v=np.ones(3)),
    lambda w: w.emit("hit"),
    lambda w: w.bind("t", x=0.5),
    lambda w: w.bind("t", x=lambda: [1j]).tick(99),
]


def failing_writer(rng, last):
    options = random_options(rng)
    steps = [rng.choice(CHANGES) for _ in range(rng.randrange(6))]
    refused = rng.choice(REFUSED)
    if last is not None and not options.get("overwrite") and rng.random() < 0.3:
        steps = [step for step in steps if step is not CHANGES[3]]

        def refused(writer):  # noqa: F811
            writer.set("t", 99, x=0.5)
            writer.end_tick(last)

    def run(writer, fail):
        for step in steps:
            step(writer, rng)
        fail(writer)

    def crash(_):
        raise rng.choice([ZeroDivisionError, KeyboardInterrupt, SystemExit])

    # A program that catches the error and closes its writer does make a log where there was none.
    ending = rng.choice(["with", "finally", "dropped"] + ["caught", "flushed"] * (last is not None))
    if ending == "with":
        with logctl.Writer("run.log", **options) as writer:
            run(writer, rng.choice([refused, crash]))
    elif ending == "finally":
        writer = logctl.Writer("run.log", **options)
        try:
            run(writer, rng.choice([refused, crash]))
        finally:
            writer.flush()
            writer.close()
    elif ending == "dropped":
        run(logctl.Writer("run.log", **options), rng.choice([refused, crash]))
    else:
        with logctl.Writer("run.log", **options) as writer:
            with pytest.raises((logctl.Error, TypeError)) as caught:
                run(writer, refused)
            if ending == "flushed":
                writer.flush()
        raise caught.value


def failing_recorder(rng, last):
    model = SimpleNamespace(steps=99, agents=[SimpleNamespace(unique_id=1, x=1j, y=0)] * 2)
    reporter = rng.choice(["x", "y", "misspelt", lambda agent: 1 / agent.y])
    with Recorder("run.log", None, {"x": reporter}, **random_options(rng)) as recorder:
        recorder.writer.set_meta("seed", 2)
        recorder.collect(model)


def failing_copy(rng, last):
    """These are all or nothing, so they may fail after some ticks too."""
    def interrupt(tick):
        raise KeyboardInterrupt

    overwrite, x = rng.random() < 0.8, np.zeros((3, 2))
    options = random_options(rng) | {"overwrite": overwrite}
    rng.choice([
        lambda: logctl.slice("source.log", "run.log", t0=50, overwrite=overwrite),
        lambda: logctl.slice("source.log", "run.log", overwrite=overwrite, progress=interrupt),
        lambda: logctl.slice("absent.log", "run.log", overwrite=overwrite),
        lambda: logctl.slice("run.log", "run.log", t0=5, overwrite=overwrite),
        lambda: logctl.from_arrays("run.log", {"x": x}, rid=[[0, 1], [0, 1], [1, 1]], **options),
        lambda: logctl.from_arrays("run.log", {"x": x[:0]}, **options),
        lambda: logctl.from_arrays("run.log", {"x": x}, progress=interrupt, **options),
        lambda: logctl.from_arrow("run.log", {"tick": [0, 1, 1], "x": [1, 2, 3]}, **options),
        lambda: logctl.from_arrow("run.log", {"tick": [0, 1], "x": [1, 300]}, types={"x": "u8"},
                                  **options),
    ])()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_failure_before_the_first_new_tick_changes_nothing(seed):
    rng = random.Random(seed)
    simulate("source.log", 3, range(4))
    last = random_log(rng)
    before = folder_state()
    for _ in range(4):
        program = rng.choice([failing_writer] * 4 + [failing_recorder, failing_copy])
        try:
            program(rng, last)
        except (logctl.Error, TypeError, ZeroDivisionError, KeyboardInterrupt, SystemExit) as error:
            error.__traceback__ = None  # It holds a writer that was dropped.
        else:
            pytest.fail("the program was to fail")
        assert folder_state() == before


@pytest.mark.parametrize("ending", ["log.end_tick(0)", "1 / 0", "sys.exit('no input')",
                                    "log.set('t', 0, x=0.1)"])
@pytest.mark.parametrize("options", ["", "keep_ticks=1", "overwrite=True"])
def test_a_script_without_a_with_block_does_not_relabel_the_old_run(options, ending):
    simulate("run.log", 1, range(5))
    before = folder_state()
    if options == "overwrite=True" and ending.startswith("log."):
        ending = "log.end_tick(None)"
    script = (f"import logctl, sys\nlog = logctl.Writer('run.log', {options})\n"
              f"log.set_meta('seed', 2)\n{ending}\nlog.close()")
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 1 and "run.log is left as it was" in done.stderr
    assert folder_state() == before


def test_a_run_that_fails_later_keeps_its_ticks_and_its_metadata():
    with pytest.raises(ZeroDivisionError):
        simulate("closed.log", 1, (2 // (2 - t) for t in range(3)))
    writer = logctl.Writer("dropped.log")
    writer.set_meta("seed", 1)
    writer.end_tick(2)
    del writer
    for log in map(logctl.open, ["closed.log", "dropped.log"]):
        assert (log.last_tick, log.meta) == (2, {"seed": "1"})


def test_a_close_with_no_failure_stores_metadata_and_a_rewind():
    simulate("run.log", 1, range(5))
    try:
        raise KeyError
    except KeyError:  # This is older than the writer.
        writer = logctl.Writer("run.log")
        writer.set_meta("note", "cut")
        writer.rewind(2)
        writer.close()
    log = logctl.open("run.log")
    assert (log.last_tick, log.meta) == (2, {"seed": "1", "note": "cut"})


def test_resume_goes_on_with_the_same_run_and_no_other():
    simulate("whole.log", 1, range(9))
    simulate("run.log", 1, range(5))
    before = folder_state()
    with pytest.raises(logctl.Error, match="tick 0"):
        simulate("run.log", 2, range(9), resume=True)
    assert folder_state() == before
    simulate("run.log", 1, range(9), resume=True)
    assert folder_state()["run.log"] == before["whole.log"]


def test_a_binding_resumes():
    for ticks in 3, 6:
        x = np.zeros(2)
        with logctl.Writer("run.log", resume=True) as writer:
            bound = writer.bind("t", x=x)
            for tick in range(ticks):
                x += 1
                bound.tick(tick)
    assert logctl.open("run.log").window(rids=[0])["x"].tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("rids", [[4, 5, 4], np.array([4, 4, 5]), ["a", "b", "a"], [(1, 2)] * 3])
def test_replace_refuses_a_rid_that_comes_twice(rids):
    with logctl.Writer("run.log") as writer:
        writer.replace("t", rids[:1], x=np.ones(1))
        with pytest.raises(logctl.Error, match="is given twice"):
            writer.replace("t", rids, x=np.zeros(3))
        writer.end_tick(0)
    assert logctl.open("run.log").at(0)["x"].tolist() == [1]


def test_the_log_knows_of_a_write_that_python_refused():
    with logctl.Writer("run.log") as writer:
        for tick, x in enumerate([0, 1, 1.5]):
            with contextlib.suppress(logctl.Error):
                writer.set("t", 0, x=x)
            writer.end_tick(tick)
    with logctl.open("run.log")._handle as log:
        info = logctl._abi.lib.logctl_info(log).contents
        assert info.refusal and info.refusal_tick == 2


def test_ctrl_c_while_a_writer_opens_leaves_the_log_whole_and_free(monkeypatch):
    def open_and_interrupt(*arguments):
        open_(*arguments)
        raise KeyboardInterrupt

    simulate("run.log", 1, range(3))
    open_ = logctl._abi.lib.logctl_writer_open_built
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(logctl._abi.lib, "logctl_writer_open_built", open_and_interrupt)
        logctl.Writer("run.log", overwrite=True)
    simulate("run.log", 1, [3])
    assert logctl.open("run.log").hashes()[0].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("all_or_nothing", [False, True])
def test_a_close_that_ctrl_c_interrupts_can_be_made_again(all_or_nothing):
    def interrupt(_frame, event, _):  # Python raises a signal's exception only at these.
        if event in ("call", "c_return") and next(events) == moment:
            raise KeyboardInterrupt

    for moment in itertools.count():
        writer = logctl.Writer(f"{moment}.log", all_or_nothing=all_or_nothing)
        writer.set("t", 0, x=1.0)
        writer.end_tick(0)
        events = itertools.count()
        with contextlib.suppress(KeyboardInterrupt):
            sys.setprofile(interrupt)
            writer.close()
            sys.setprofile(None)
            break
        writer.close()
        with logctl.Writer(f"{moment}.log") as again:
            assert again.last_tick == 0
    assert moment > 5
