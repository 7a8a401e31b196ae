"""Ensembles on a cluster of worker processes, against the answers of a single process."""
import os
import re
from pathlib import Path

import numpy as np
import pytest

import logctl

distributed = pytest.importorskip("distributed")
pyarrow = pytest.importorskip("pyarrow")

from logctl.dask import bisect_ensemble, read_dask  # noqa: E402

TICKS = range(0, 600, 3)
FAULTS = {"a.log": None, "b.log": 300, "c.log": 33}


def record(path, fault=None, extra=None):
    with logctl.Writer(path, keyframe_spacing=60) as log:
        for tick in TICKS:
            rids = np.arange(tick // 30, tick // 30 + 50)
            log.clear("ant")
            log.set_columns("ant", rids, x=np.sin(rids + tick),
                            big=np.ma.array(2**64 - 1 - rids.astype("u8"), mask=rids % 3 == 0))
            log.set("ant", 40, name=f"ant {tick}", **(extra or {}))
            if tick == fault:
                log.set("ant", 41, x=float(np.nextafter(np.sin(41 + tick), 2)))
            log.emit("bite", at=tick)
            log.end_tick(tick)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, fault in FAULTS.items():
        record(folder / name, fault)
    return [str(folder / name) for name in FAULTS]


@pytest.fixture(scope="module", autouse=True)
def client():
    # Without a dashboard, each process still serves its health page; that is on loopback too.
    with distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1",
            dashboard_address=None, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            ) as cluster, distributed.Client(cluster) as client:
        yield client


def rows(frame):
    return pyarrow.Table.from_pandas(frame.compute(), preserve_index=False).to_pylist()


def single_process(runs, *window):
    return [{"run": run} | row for run in runs
            for row in pyarrow.table(logctl.open(run).window(*window)).to_pylist()]


def test_partitions_start_at_keyframes_and_are_decoded_on_the_workers(runs):
    frame = read_dask(runs)
    keyframes = logctl.open(runs[0]).keyframes()
    assert len(keyframes) > 3
    starts = frame.map_partitions(lambda part: part.head(1).assign(pid=os.getpid())).compute()
    assert list(zip(starts.run, starts.tick)) == [
        (run, tick) for run in runs for tick in sorted({0, *logctl.open(run).keyframes()})]
    assert os.getpid() not in set(starts.pid)
    assert rows(frame) == single_process(runs)


@pytest.mark.parametrize("table, keys", [("ant", ["big", "x"]), ("bite", None)])
def test_a_window_of_a_pattern_in_larger_partitions(runs, table, keys):
    pattern = Path(runs[0]).with_name("*.log")
    frame = read_dask(pattern, table, keys, t0=100, t1=500, keyframes_per_partition=2)
    assert len(runs) < frame.npartitions < read_dask(pattern, t0=100, t1=500).npartitions
    assert rows(frame) == single_process(runs, 100, 500, table, keys)


def test_an_aggregate_equals_numpys(runs):
    means = read_dask(runs, keys="x").groupby("run").x.mean().compute()
    assert dict(means) == {run: pytest.approx(logctl.open(run).window()["x"].mean())
                           for run in runs}


def test_runs_may_differ_in_columns_but_not_in_types(runs, tmp_path):
    record(tmp_path / "int.log", extra={"age": 2})
    record(tmp_path / "str.log", extra={"age": "old"})
    counts = read_dask([runs[0], tmp_path / "int.log"]).groupby("run").age.count().compute()
    assert dict(counts) == {runs[0]: 0, str(tmp_path / "int.log"): len(TICKS)}
    with pytest.raises(logctl.Error, match="str.log: age is .*string, but int64"):
        read_dask(tmp_path / "*.log")


def test_nothing_to_read_is_an_error(runs, tmp_path):
    with pytest.raises(logctl.Error, match="there is no log"):
        read_dask(tmp_path / "*.log")
    with pytest.raises(logctl.Error, match="none of the logs has a tick from 1000"):
        read_dask(runs, t0=1000)


def test_ensemble_bisect_equals_bisect(runs, tmp_path):
    missing = str(tmp_path / "missing.log")
    results = bisect_ensemble(runs[0], [*runs, missing])
    error = results.pop(missing)
    assert isinstance(error, logctl.Error) and "missing.log" in str(error)
    assert results == {run: logctl.bisect(runs[0], run) for run in runs}
    assert [result.tick for result in results.values()] == list(FAULTS.values())
    assert not any(result.diverged for result in bisect_ensemble(runs[0], runs, ulp_tol=1).values())


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    pytest.importorskip("mesa")
    page = (Path(__file__).resolve().parents[3] / "docs/ensembles.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"^```python\n(.*?)^```", page, re.M | re.S):
        exec(example, names)
    assert len(names["energy"].loc["meadow-2.log"]) > 10
    assert [verdict.tick for verdict in names["verdicts"].values()] == [None, 0, 0]


def test_a_frame_does_not_read_a_log_that_was_written_again(tmp_path):
    logctl.from_arrays(tmp_path / "run.log", {"x": [[1], [2]]})
    frame = read_dask(tmp_path / "run.log")
    logctl.from_arrays(tmp_path / "run.log", {"x": [[1], [3]]}, overwrite=True)
    with pytest.raises(logctl.Error, match="was rewritten"):
        frame.compute(scheduler="sync")
