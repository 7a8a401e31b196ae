"""A log that has only the trail of some ticks."""
import pytest

import logctl


def record(path, ticks=100, **options):
    writer = logctl.Writer(path, **options)
    for tick in range(ticks):
        writer.set("a", 1, x=float("nan") if tick == 70 else tick / 2)
        writer.end_tick(tick)
    return writer


@pytest.fixture
def logs(tmp_path):
    record(tmp_path / "full.log").close()
    record(tmp_path / "window.log", keep_ticks=10, keep_until=50).close()
    logctl.slice(tmp_path / "full.log", tmp_path / "trail.log", trail=True)
    return [logctl.open(tmp_path / f"{name}.log") for name in ("full", "window", "trail")]


def test_a_log_tells_the_span_and_the_hashes_of_its_trail(logs):
    assert [(log.has_trail, log.first_tick, log.last_tick) for log in logs] == [
        (False, 0, 99), (True, 41, 50), (True, None, None)]
    for log in logs:
        assert (log.first_hashed_tick, log.last_hashed_tick) == (0, 99)
        ticks, hashes = log.hashes()
        assert ticks.tolist() == list(range(100)) and (hashes == logs[0].hashes()[1]).all()
        assert ("hashes from 0 to 99" in repr(log)) == log.has_trail


@pytest.mark.parametrize("read", [
    lambda log: logctl.find(log, nan=True, t0=60), lambda log: log.window(60, 80),
    lambda log: log.history(1, t1=30), lambda log: log.at(70).rid, lambda log: log.changes(3, 45)])
def test_reading_cells_where_there_is_only_a_trail_raises(logs, read):
    for log in logs[1:]:
        with pytest.raises(logctl.Error, match="has only .* trail"):
            read(log)


def test_a_rewind_that_a_window_refuses_changes_nothing(tmp_path, logs):
    with record(tmp_path / "a.log", keep_ticks=10, keep_until=50) as writer:
        with pytest.raises(logctl.Error, match="no cells are kept after tick 50"):
            writer.rewind(90)
    assert (logctl.open(tmp_path / "a.log").hashes()[1] == logs[0].hashes()[1]).all()
