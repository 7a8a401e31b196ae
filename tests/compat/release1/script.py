"""A script written against release 1, which uses the package's whole public surface.

Run it in an empty folder. Do not change it to suit the package.
"""
import dataclasses
import pickle
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow

import logctl
from logctl import Batch, Change, Difference, Error, Log, Verdict, Window, Writer
from logctl.dask import bisect_ensemble, read_dask
from logctl.mesa import Recorder

GOLDEN = Path(__file__).resolve().parents[2] / "golden"


def status_of(call, *arguments):
    try:
        call(*arguments)
    except Error as error:
        assert str(error)
        return error.status


def simulate(path, last=18, fault=None):
    with Writer(path=path, buffer_bytes=1 << 16, flush_ms=100, keyframe_spacing=1,
                segment_values=16, keep_ticks=0) as writer:
        assert writer.path == str(path) and writer.last_tick is None
        writer.declare_key(name="body.x", type="f32", system="motion", order=3)
        writer.declare_key("body.awake", "tag")
        writer.declare_table(name="car", string_rids=True, events=False)
        writer.set_meta(name="dt", value=0.5)
        for tick in range(0, last + 1, 2):
            x = np.ma.array([tick, tick + 10 + 0.25 * (tick == fault), 99], mask=[0, 0, 1])
            writer.set_columns("body", [1, 2, 3], x=x, name=[None, "Ada", None])
            writer.set("body", 1, hp=-1, awake=tick < 10)
            writer.set("body", 4, x=-1.0)
            if tick >= 12:
                writer.delete(table="body", rid=4)
            writer.clear(table="car")
            writer.set("car", "cab" if tick < 4 else "van", speed=np.uint16(30))
            writer.emit("hit", force=5)
            writer.set_columns("hit", None, force=np.array([-6]))
            writer.end_tick(t=tick)
    return path


def read(log):
    assert isinstance(log, Log) and log.path == str(Path("run.log").absolute())
    assert (log.tick_count, log.first_tick, log.last_tick) == (10, 0, 18)
    assert log.meta == {"dt": "0.5"}
    assert log.tables == {"body": {"x": "f32", "awake": "tag", "name": "str", "hp": "i64"},
                          "car": {"speed": "u16"}, "hit": {"force": "i64"}}
    ticks, hashes = log.hashes()
    assert ticks.tolist() == list(range(0, 20, 2))
    assert hashes.dtype == np.uint64 and int(hashes[-1]) == 0x71b4462411c4cb6e
    assert isinstance(log.keyframes(), list) and set(log.keyframes()) <= set(ticks.tolist())

    world = log.at(t=5, table="body", keys=["x", "name"], rids=[2, 1])
    assert isinstance(world, Window) and world.table == "body"
    assert world.columns == {"x": "f32", "name": "str"}
    assert world.tick.tolist() == [5, 5] and world.rid.tolist() == [1, 2]
    assert world["x"].dtype == np.float32 and world["x"].tolist() == [4, 14]
    assert world["name"].tolist() == ["", "Ada"] and world.mask("name").tolist() == [False, True]
    assert pyarrow.table(world).to_pydict() == {
        "tick": [5, 5], "rid": [1, 2], "x": [4, 14], "name": [None, "Ada"]}
    assert log.at(2, "car").rid.tolist() == ["cab"]
    assert log.at(2, "hit")["force"].tolist() == [5, -6]

    window = log.window(t0=7, t1=14, table="body", keys="x", rids=None, having="hp",
                        without=["awake"], every=2, start_at_t0=True, batch_bytes=1)
    assert all(isinstance(batch, Batch) and batch.mask("x").all() for batch in window)
    assert [(len(batch), batch.tick[0], batch.rid[0], batch["x"][0]) for batch in window] == [
        (1, 10, 1, 10), (1, 14, 1, 14)]

    born, deleted = log.history(rid=4, table="body", keys="x", t0=0, t1=18)
    tick, kind, key, before, after = born
    assert (tick, kind, key, before, after) == (0, "born", "body.x", None, -1)
    assert deleted == Change(tick=12, kind="deleted", key="body.x", before=-1, after=None)
    assert status_of(log.at, 19, "body") == -10 and status_of(log.at, 0, "nothing") == -5
    return world


def write_on(log):
    writer = Writer("run.log")
    assert writer.last_tick == 18 and status_of(Writer, "run.log") == -4
    writer.clear("body")
    writer.discard_tick()
    writer.end_tick(20)
    writer.flush()
    log.refresh()
    assert log.at(20, "body").rid.tolist() == [1, 2]
    writer.rewind(t=18)
    writer.clear("body")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        writer.close()
    assert [warning.category for warning in caught] == [RuntimeWarning]
    log.refresh()
    assert log.last_tick == 18


def compare(log):
    other, short = simulate(Path("other.log"), fault=6), simulate("short.log", last=10)
    cell = Difference(key="body.x", rid=2, a=16.0, b=16.25, ulp=1 << 17, system="motion")
    verdict = logctl.bisect(log, other)
    assert verdict and verdict == Verdict(True, "cells", 6, 1, [cell])
    assert (verdict.diverged, verdict.reason, verdict.tick, verdict.count) == (True, "cells", 6, 1)
    assert dataclasses.asdict(verdict.differences[0]).items() >= {
        "key": "body.x", "rid": 2, "a": 16, "b": 16.25, "ulp": 1 << 17, "system": "motion"}.items()
    assert pickle.loads(pickle.dumps(verdict)) == verdict and len({cell, *verdict.differences}) == 1
    assert logctl.bisect(a=log, b=short) == Verdict(diverged=True, reason="span", tick=12)
    assert logctl.bisect(log, other, limit=0) == Verdict(True, "cells", 6, 1, [])
    assert logctl.bisect(log, log, offset=2, common_ticks=True).tick == 0
    for options in ({"t0": 8}, {"t1": 4}, {"keys": ["car.*"]}, {"ignore": "x"}, {"abs_tol": 0.25},
                    {"rel_tol": {"x": 0.1}}, {"ulp_tol": 1 << 17}):
        assert logctl.bisect("run.log", other, **options) == Verdict(False), options
    assert not logctl.bisect(log, short, overlap=True)


def use_dask():
    frame = read_dask(paths=["run.log", "other.log"], table="body", keys=["x"], t0=6, t1=8,
                      keyframes_per_partition=2).compute()
    assert list(frame.columns) == ["run", "tick", "rid", "x"]
    assert frame.groupby("run").x.sum().to_dict() == {"run.log": 46, "other.log": 46.25}
    verdicts = bisect_ensemble(golden="run.log", paths=["other.log", "absent.log"], t1=10)
    assert verdicts["other.log"].tick == 6 and isinstance(verdicts["absent.log"], Error)


def use_mesa():
    class Wolf(SimpleNamespace):
        pass

    model = SimpleNamespace(steps=3, agents=[Wolf(unique_id=7, wealth=2), Wolf(unique_id=9)])
    with Recorder(path="mesa.log", model_reporters={"n": lambda model: len(model.agents)},
                  agent_reporters={"wealth": "wealth"},
                  agenttype_reporters={Wolf: {"twice": lambda wolf: 2 * wolf.unique_id}},
                  types={"agent.wealth": "i64"}) as recorder:
        recorder.writer.set_meta("seed", 1)
        recorder.collect(model=model)
    Recorder("mesa.log").close()
    log = Log(path="mesa.log")
    assert log.tables["agent"] == {"alive": "tag", "wealth": "i64"}
    assert log.at(3, "agent").mask("wealth").tolist() == [True, False]
    assert log.at(3, "Wolf")["twice"].tolist() == [14, 18] and log.at(3, "model")["n"][0] == 2
    log.close()


def main():
    assert logctl.__version__.count(".") == 2
    with logctl.open(path=simulate("run.log")) as log:
        world = read(log)
        write_on(log)
        compare(log)
    assert len(next(iter(world))) == 2 and not logctl.bisect(log, "run.log")
    use_dask()
    use_mesa()
    for name in "pruned", "truncated":
        lines = map("{},{:016x}".format, *logctl.open(GOLDEN / f"{name}.log").hashes())
        assert list(lines) == (GOLDEN / f"{name}.hashes").read_text().split()
    print("release 1's script ran")


main()
