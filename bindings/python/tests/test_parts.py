"""Blocks of a grid, and a folder of parts as one run."""
import numpy as np
import pytest

import logctl

FIELD = np.arange(4 * 6 * 3, dtype="f4").reshape(4, 6, 3)


def record(folder, ranks, flaw=0, halo=0):
    folder.mkdir()
    for rank, columns in enumerate(np.array_split(np.arange(6), ranks)):
        own = slice(columns[0], columns[-1] + 1 + halo)
        with logctl.Writer(folder / f"{rank}.log") as log:
            log.declare_table("cell", shape=(4, 6))
            for tick in range(5):
                field = np.array(FIELD + tick, order="CF"[rank % 2])
                field[2, 5, 1] += flaw * (tick >= 3)
                log.set_block("cell", (0, own.start), v=field[:, own], on=field[:, own, 0] > 9,
                              name=field[:, own, 0].astype(str))
                if rank == ranks - 1:
                    log.emit("step", at=tick)
                log.end_tick(tick)
    return folder


def test_blocks_make_the_whole_grid(tmp_path):
    with logctl.open(record(tmp_path / "run", 3)) as log:
        assert log.parts == ["0.log", "1.log", "2.log"]
        cells = log.state(4)["cell"]
    assert np.array_equal(cells["v"], FIELD + 4)
    assert np.array_equal(cells["on"], FIELD[..., 0] + 4 > 9)
    assert cells["name"].tolist() == (FIELD[..., 0] + 4).astype(str).tolist()


def test_a_verdict_names_the_parts(tmp_path):
    two = record(tmp_path / "two", 2)
    assert not logctl.bisect(two, record(tmp_path / "three", 3)).diverged
    verdict = logctl.bisect(two, record(tmp_path / "flawed", 3, flaw=1))
    assert (verdict.tick, verdict.parts) == (3, {"a": "1.log", "b": "2.log"})


@pytest.mark.parametrize("start, field, words", [
    ((0, 5), np.ones((4, 2)), "does not fit"), ((0,), np.ones((4, 2)), "does not fit"),
    ((0, 0), np.ma.array(np.ones((1, 2)), mask=[[0, 1]]), "every cell")])
def test_a_bad_block_writes_nothing(tmp_path, start, field, words):
    with logctl.Writer(tmp_path / "run.log") as log:
        log.declare_table("cell", shape=(4, 6))
        with pytest.raises(logctl.Error, match=words):
            log.set_block("cell", start, good=np.ones((1, 1)), bad=field)
        log.end_tick(0)
    assert logctl.open(tmp_path / "run.log").hashes()[1].tolist() == [0]


def test_dask_reads_each_part_by_itself(tmp_path):
    pytest.importorskip("dask.dataframe")
    from logctl.dask import read_dask

    frame = read_dask(record(tmp_path / "run", 3), "cell", ["on"])
    assert frame.npartitions == 3
    rows = frame.compute().sort_values(["tick", "rid"])
    assert rows.on.tolist() == [x + tick > 9 for tick in range(5) for x in FIELD[..., 0].flat]
    assert len(read_dask(tmp_path / "run", "step").compute()) == 5
    with pytest.raises(logctl.Error, match="two parts"):
        read_dask(record(tmp_path / "halo", 2, halo=1), "cell")


def test_a_folders_hashes_equal_a_log_whose_events_are_not_sorted(tmp_path):
    (tmp_path / "run").mkdir()
    for name, events in ("one.log", [2, 1]), ("run/0.log", [2]), ("run/1.log", [1]):
        with logctl.Writer(tmp_path / name) as log:
            for who in events:
                log.emit("hit", who=who)
            log.end_tick(0)
    assert not logctl.bisect(logctl.open(tmp_path / "run").hashes(), tmp_path / "one.log").diverged
    with pytest.raises(logctl.Error, match="events sorted"):
        logctl.bisect(logctl.open(tmp_path / "one.log").hashes(), tmp_path / "run")
