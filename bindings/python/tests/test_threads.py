"""Windows that several threads read, a stretch between keyframes each."""

import os
import subprocess
import threading
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pyarrow as pa
import pytest

import logctl

COMMAND = Path(logctl.__file__).parent / "bin/logctl"
TICKS = range(5, 245, 2)
ROWS = 300


@pytest.fixture
def path(tmp_path):
    path, rng = tmp_path / "run.log", np.random.default_rng(1)
    with logctl.Writer(path, keyframe_spacing=4) as writer:
        for tick in TICKS:
            rids = rng.permutation(ROWS + tick // 50)
            writer.set_columns("body", rids, x=rng.random(len(rids)) + tick, kind=rids % 7,
                               pos=np.stack([rids, rids + tick], 1).astype("f4"),
                               odd=(rids + tick) % 3 == 1,
                               name=[None if rid % 5 else f"é{rid + tick}" for rid in rids])
            writer.end_tick(tick)
    assert len(logctl.open(path).keyframes()) > 10
    return path


@pytest.mark.parametrize("options", [
    {}, {"batch_bytes": 1}, {"every": 7}, {"t0": 30, "t1": 200, "start_at_t0": True, "every": 3},
    {"rids": [3, 302]}, {"t0": 1000}])
@pytest.mark.parametrize("workers", [1, 2, 5])
def test_any_number_of_threads_gives_the_rows_of_a_plain_pass(path, workers, options):
    window = logctl.open(path, workers=workers).window(**options)
    table = pa.table(window)
    table.validate(full=True)
    assert table["tick"].to_pylist() == window.tick.tolist()
    assert table["rid"].to_pylist() == window.rid.tolist()
    for name in "x", "kind", "pos", "odd":
        assert table[name].to_pylist() == window[name].tolist()
    assert [name or "" for name in table["name"].to_pylist()] == window["name"].tolist()
    places = window.ticks.searchsorted(window.tick), window.rids.searchsorted(window.rid)
    for name, fill in ("x", -1), ("pos", -1), ("name", ""):
        array = window.array(name, fill)
        expected = np.full_like(array, fill)
        expected[places] = window[name]
        assert np.array_equal(array, expected)


def test_damage_is_met_after_the_same_ticks(path):
    data = bytearray(path.read_bytes())
    for at in range(len(data) // 2, len(data) // 2 + 60_000, 4096):
        data[at // 4096 * 4096 + 2000] ^= 1
    path.write_bytes(data)

    def read(workers):
        window, ticks = logctl.open(path, workers=workers).window(), []
        with pytest.raises(OSError, match="damaged") as in_arrow:
            for batch in pa.RecordBatchReader.from_stream(window):
                ticks += batch["tick"].to_pylist()
        with pytest.raises(logctl.Error, match="damaged") as in_array:
            window.array("x", 0)
        return ticks, str(in_arrow.value), str(in_array.value)

    assert read(4) == read(1)


@pytest.mark.parametrize("every", [1, 7])
@pytest.mark.parametrize("workers", [1, 4])
def test_an_array_says_that_its_first_ticks_were_pruned(path, workers, every):
    window = logctl.open(path, workers=workers).window(t1=233, every=every)
    assert window.ticks[0] == TICKS[0]
    subprocess.run([COMMAND, "prune", path, "--before", str(TICKS[1])], check=True)
    with pytest.raises(logctl.Error, match="was pruned after it was opened"):
        window.array("x", 0)


@pytest.mark.parametrize("read", [
    len, list, pa.table, lambda window: window["x"], lambda window: window.array("x", 0)])
def test_a_window_says_that_its_chosen_first_tick_was_pruned(path, read):
    log = logctl.open(path)
    lost, kept, whole = log.window(TICKS[3]), log.window(TICKS[4]), log.window()
    subprocess.run([COMMAND, "prune", path, "--before", str(TICKS[4])], check=True)
    with pytest.raises(logctl.Error, match="pruned"):
        read(lost)
    read(kept)
    assert kept.ticks.tolist() == whole.ticks.tolist() == list(TICKS[4:])


def test_a_stream_that_is_dropped_halfway_closes_its_files(path):
    window = logctl.open(path, workers=4).window(batch_bytes=1)
    before = len(os.listdir("/proc/self/fd"))
    reader = pa.RecordBatchReader.from_stream(window)
    first = reader.read_next_batch()
    reader.close()
    assert first["rid"].to_pylist() == list(range(ROWS))
    assert len(os.listdir("/proc/self/fd")) <= before


def test_ctrl_c_leaves_a_thread_the_batch_that_it_is_reading(path, monkeypatch):
    window = logctl.open(path, workers=2).window()
    before = len(os.listdir("/proc/self/fd"))
    begun, interrupted = threading.Event(), threading.Event()
    threads, ticks, join = [], [], threading.Thread.join

    def take(lent):
        if threading.current_thread() is threading.main_thread():
            assert begun.wait(60)
        else:
            threads.append(threading.current_thread())
            ticks.append(lent.ticks[:lent.tick_count])
            begun.set()
            assert interrupted.wait(60)
            ticks.append(lent.ticks[:lent.tick_count])

    monkeypatch.setattr(threading.Thread, "join", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        window._query.share("reading", 2, take)
    held = len(os.listdir("/proc/self/fd"))
    interrupted.set()
    join(threads[0])
    assert len(ticks) == 2 and ticks[0] == ticks[1]
    assert len(os.listdir("/proc/self/fd")) <= before < held


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_refuses_a_stream_that_was_begun_and_reads_its_own(path):
    window = logctl.open(path, workers=4).window(batch_bytes=1)
    whole, reader = pa.table(window), pa.RecordBatchReader.from_stream(window)
    first = reader.read_next_batch()
    if (child := os.fork()) == 0:
        try:
            with pytest.raises(OSError, match="before a fork"):
                reader.read_next_batch()
            reader.close()
            os._exit(not pa.table(window).equals(whole))
        finally:
            os._exit(2)
    assert pa.Table.from_batches([first, *reader]).equals(whole)
    assert os.waitpid(child, 0)[1] == 0
