"""Arrays, states, DataFrames, pickles, HTML and interruption, on the reading side."""

import gc
import os
import pickle
import signal
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import logctl
from logctl._abi import lib


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.log"


def record(path, write, ticks=range(4)):
    with logctl.Writer(path) as writer:
        for tick in ticks:
            write(writer, tick)
            writer.end_tick(tick)
    return logctl.open(path)


def declare(writer):
    writer.declare_key("body.mood", "u8", labels={0: "REST", 7: "FLEE"})
    writer.declare_key("body.blob", "bytes")
    writer.declare_key("body.awake", "tag")


def scene(writer, tick):
    declare(writer)
    writer.set_columns("body", [1, 2], pos=np.arange(6, dtype="f4").reshape(2, 3) + tick,
                       spin=np.arange(8).reshape(2, 2, 2), mood=[7, 9],
                       blob=[b"\xff\0", None], awake=[True, False])
    writer.set("body", 3, big=2**53 + 1)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "f4", "i8"])
def test_vectors_and_grids_come_back_in_their_shape(path, dtype):
    random = np.random.default_rng(1)
    pos = random.integers(0, 3, (4, 5, 3)).astype(dtype)
    heat = random.integers(0, 3, (4, 6, 7)).astype(dtype)
    wind = random.integers(0, 3, (4, 6, 7, 2)).astype(dtype)

    def write(writer, tick):
        writer.set_columns("body", None, pos=pos[tick])
        writer.set_grid("air", heat=heat[tick], wind=wind[tick])

    log = record(path, write)
    for name, expected in {"pos": pos, "heat": heat, "wind": wind}.items():
        for batch_bytes in 1, 1 << 20:
            found = log.window(keys=name, batch_bytes=batch_bytes).array(name)
            np.testing.assert_array_equal(found, expected, strict=True)
        state = log.state(2)["body" if name == "pos" else "air"]
        np.testing.assert_array_equal(state[name], expected[2], strict=True)
    body = log.window(1, 3, "body", every=2)
    assert body.ticks.tolist() == [1, 3] and body.rids.tolist() == [0, 1, 2, 3, 4]
    assert np.array_equal(body.array("pos[1]"), pos[1::2, :, 1])
    assert np.array_equal(body["pos"], pos[1::2].reshape(10, 3))
    assert np.array_equal(log.window(table="air", rids=[(2, 3)]).array("heat")[:, 0], heat[:, 2, 3])
    assert log.window(9, 10, "air").array("wind").shape == (0, 6, 7, 2)


@pytest.mark.parametrize("rid", [int, str])
def test_rows_that_come_and_go_need_a_fill(path, rid):
    rids = sorted(map(rid, range(0, 120, 3)))
    live = np.random.default_rng(2).random((30, len(rids))) < 0.3
    live[5] = False
    live[-1] = True
    values = np.arange(live.size).reshape(live.shape)

    def write(writer, tick):
        writer.clear("body")
        for i in np.flatnonzero(live[tick]):
            writer.set("body", rids[i], n=values[tick, i], name=str(values[tick, i]))

    window = record(path, write, range(30)).window(batch_bytes=1000)
    assert window.rids.tolist() == rids and window.ticks.tolist() == list(range(30))
    assert np.array_equal(window.array("n", fill=-1), np.where(live, values, -1))
    assert np.array_equal(window.array("name", fill="?"), np.where(live, values.astype(str), "?"))
    with pytest.raises(logctl.Error, match="body.n is absent .* fill="):
        window.array("n")
    with pytest.raises(logctl.Error, match="nan does not fit n"):
        window.array("n", fill=np.nan)


def test_a_state_restores_the_world(path, tmp_path):
    def write(writer, tick):
        writer.replace("body", [tick, 9], pos=np.full((2, 3), tick / 3))
        writer.replace("edge", [(1, 2), (tick, 40)], force=np.array([1.0, tick]))
        writer.set("clock", 0, time=tick / 10)

    def restore(writer, tick):
        for table, rows in log.state(tick).items():
            writer.replace(table, rows.rid, **rows)

    log = record(path, write)
    assert record(tmp_path / "copy.log", restore, [2]).hashes()[1][0] == log.hashes()[1][2]
    assert log.state()["edge"].pairs.tolist() == [[1, 2], [3, 40]]
    assert log.at(3, "edge", rids=[(3, 40)])["force"].tolist() == [3]
    assert [change.kind for change in log.history((2, 40), "edge")] == ["born", "deleted"]
    with pytest.raises(logctl.Error, match="not all pairs"):
        log.at(0, "body").pairs
    with pytest.raises(logctl.Error, match="tick 4"):
        log.state(4)


def test_a_grid_with_holes(path):
    def write(writer, tick):
        writer.declare_table("air", shape=(2, 2))
        writer.set("air", 2, heat=5)

    log = record(path, write, [0])
    assert log.window().array("heat", fill=-1).tolist() == [[[-1, -1], [5, -1]]]
    assert log.state(0)["air"]["heat"].tolist() == [[0, 0], [5, 0]]
    assert log.state(0)["air"].mask("heat").tolist() == [[False, False], [True, False]]


def test_a_window_as_a_table(path):
    log = record(path, scene)
    window = log.window()
    assert len(log) == 4 and len(window) == 12 and log.window(8, 9) and not len(log.window(8, 9))
    assert "pos" in window and "pos[2]" in window and "mood" in window and "x" not in window
    with pytest.raises(TypeError, match="to_pandas"):
        pd.DataFrame(window)
    frame = log.at(1).to_pandas()
    assert list(frame)[:2] == ["tick", "rid"] and frame["pos[2]"].tolist() == [3, 6, pd.NA]
    assert frame["big"].tolist() == [pd.NA, pd.NA, 2**53 + 1]
    assert frame["mood"].tolist()[:2] == ["FLEE", "9"] and frame["mood"].isna()[2]
    assert frame["blob"].tolist() == [b"\xff\0", None, None]
    assert log.at(1).to_pandas(labels=False)["mood"].tolist() == [7, 9, pd.NA]
    assert window.labels("mood") == {0: "REST", 7: "FLEE"}
    assert window.array("awake").tolist() == [[True, False, False]] * 4


def test_arrow_keeps_vectors_enums_and_bytes(path, tmp_path):
    def copy(writer, tick):
        writer.declare_key("body.awake", "tag")
        rows = pl.DataFrame(log.at(tick))
        writer.replace("body", rows["rid"], **rows.drop("tick", "rid").to_dict())

    log = record(path, scene)
    table = pa.table(log.at(0))
    table.validate(full=True)
    assert table["pos"].to_pylist() == [[0, 1, 2], [3, 4, 5], [None] * 3]
    assert table["spin"].to_pylist()[1] == [[4, 5], [6, 7]]
    assert table["blob"].to_pylist() == [b"\xff\0", None, None]
    assert pa.table(log.at(0, keys=["pos[2]", "pos[0]"])).column_names[2:] == ["pos[2]", "pos[0]"]
    pq.write_table(table, tmp_path / "rows.parquet")
    assert pq.read_table(tmp_path / "rows.parquet").to_pylist() == table.to_pylist()
    assert np.array_equal(record(tmp_path / "copy.log", copy).hashes(), log.hashes())


def test_history_by_phase_and_through_all_tables(path):
    def write(writer, tick):
        writer.declare_key("mind.memo", "bytes")
        writer.set("body", 1, x=10 * tick + 1)
        writer.end_phase("move")
        writer.set("body", 1, x=10 * tick + 2)
        writer.set("mind", 1, memo=bytes([tick]))
        writer.end_phase("think")

    log = record(path, write)
    assert [(c.phase, c.after) for c in log.history(1, "body", t0=3, phases=True)] == [
        ("move", 31), ("think", 32)]
    assert {c.key: c.after for c in log.history(1, t0=3, all_tables=True)} == {
        "body.x": 32, "mind.memo": b"\3"}
    assert {c.key for c in log.history(1, keys="memo", all_tables=True)} == {"mind.memo"}


def total(window):
    return window["pos"].sum()


def test_logs_and_windows_pickle_by_path(path):
    log = record(path, scene)
    window = log.window(1, 2, keys="pos", rids=[2], having="mood")
    assert total(window) == 33
    log.close()
    assert total(pickle.loads(pickle.dumps(window))) == 33
    assert pickle.loads(pickle.dumps(log)).last_tick == 3

    def renumbered(writer, tick):
        writer.declare_key("body.big", "i64")
        scene(writer, tick)

    saved = pickle.dumps(window)
    path.unlink()
    record(path, renumbered)
    with pytest.raises(logctl.Error, match="replaced"):
        total(pickle.loads(saved))


def test_html_shows_text_as_text(path):
    def write(writer, tick):
        writer.set_meta("<m>", "<v>")
        writer.declare_table("<t>", string_rids=True)
        writer.declare_key("<t>.<e>", "u8", labels={1: "<l>"})
        writer.set("<t>", "<r>", **{"<k>": "<s>\udcff", "<e>": 1})

    log = record(path, write, range(20))
    for page, names in (log._repr_html_(), "mvtelk"), (log.window()._repr_html_(), "terksl"):
        assert all(f"&lt;{name}&gt;" in page and f"<{name}>" not in page for name in names)
        assert page.encode().count(b"<tr>") < 10


@pytest.mark.parametrize("read", [
    lambda log: log.window().array("pos", 0), lambda log: log.window().tick,
    lambda log: len(log.window()), lambda log: log.history(1)])
def test_ctrl_c_stops_a_read(path, read, ctrl_c):
    def interrupt(tick):
        reached.append(tick)
        if len(reached) == 1:
            os.kill(os.getpid(), signal.SIGINT)

    reached = []
    record(path, scene)
    log = logctl.open(path, progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        read(log)
    assert reached == [0] and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    read(log)


def test_any_signals_exception_comes_out_of_a_read(path):
    def stop(*_):
        raise TimeoutError

    with logctl.Writer(path) as writer:
        for tick in range(100):
            writer.set_columns("body", np.arange(20_000), x=np.arange(20_000.0) * tick)
            writer.end_tick(tick)
    inherited = signal.signal(signal.SIGVTALRM, stop)
    try:
        for _ in range(20):  # Most of the signals come while C runs.
            with pytest.raises(TimeoutError):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.002)
                for _ in range(1000):
                    logctl.verify(path)
            assert signal.getsignal(signal.SIGVTALRM) is stop
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, inherited)


def test_an_interrupted_read_closes_nothing_after_its_log(path, monkeypatch):
    def interrupt(frame, event, _):  # A signal's exception can come as any function begins.
        if event == "call" and frame.f_code.co_name == "__exit__":
            raise TimeoutError

    closed, close = [], lib.logctl_cursor_close
    monkeypatch.setattr(lib, "logctl_cursor_close", lambda cursor: closed.append(close(cursor)))
    with record(path, scene) as log:
        log.changes(0, 1)
        assert len(closed) == 1
        with pytest.raises(TimeoutError) as raised:
            sys.setprofile(interrupt)
            log.changes(0, 1)
    closed.clear()
    del raised
    gc.collect()
    assert closed == []


def test_a_read_leaves_the_programs_signal_handlers_alone(path, ctrl_c):
    seen = set()
    record(path, scene)
    logctl.verify(path, progress=lambda _: seen.add(signal.getsignal(signal.SIGINT)))
    assert seen == {signal.default_int_handler}


def test_progress_is_drawn_on_request_and_then_erased(path, capsys):
    record(path, scene).history(1)
    assert capsys.readouterr().err == ""
    logctl.open(path, progress=True).history(1)
    drawn = capsys.readouterr().err
    assert drawn.startswith("\rhistory: tick 0 (0%)") and drawn.endswith(" \r")


def test_arrow_arrays_outlive_their_stream_and_each_other(path):
    rows = np.arange(40_000)

    def write(writer, tick):
        writer.set_columns("t", None, x=rows * 0.5 + tick, odd=(rows + tick) % 2 == 1)

    with record(path, write, range(12)) as log:
        kept = [batch for tick, batch in enumerate(pa.RecordBatchReader.from_stream(
            log.window(batch_bytes=1))) if tick % 5 == 1]
        assert pa.table(log.window()).num_rows == 12 * len(rows)
    for tick, batch in zip((1, 6, 11), kept, strict=True):
        assert np.array_equal(batch["x"].to_numpy(), rows * 0.5 + tick)
        assert batch["odd"].to_pylist() == ((rows + tick) % 2 == 1).tolist()


@pytest.mark.parametrize("absent", [0, 7, 8, 19])
def test_an_array_of_whole_ticks_fills_in_a_lone_absent_cell(path, absent):
    values = np.ma.masked_equal(np.arange(20.0), absent)
    log = record(path, lambda writer, tick: writer.set_columns(
        "t", None, all=np.zeros(20), x=values if tick == 2 else values.data))
    expected = np.tile(values.data, (4, 1))
    expected[2, absent] = -1
    assert np.array_equal(log.window().array("x", fill=-1), expected)
    with pytest.raises(logctl.Error, match="absent"):
        log.window().array("x")
