"""Unconfirmed ticks, and a program that ends without closing its writer."""

import subprocess
import sys

import pytest

import logctl


def test_only_confirmed_ticks_have_hashes(tmp_path):
    with logctl.Writer(tmp_path / "run.log", rollback_ticks=4) as log:
        for tick, x in enumerate([5, 6, 7]):
            log.set("a", 0, x=x)
            log.end_tick(tick)
        with pytest.raises(logctl.Error, match="not confirmed"):
            log.hash(0)
        log.rewind(1)
        log.set("a", 0, x=5)
        log.end_tick(2)
        log.confirm(2)
        assert log.hash(2) == log.hash(0, wait=False) != log.hash(1)


@pytest.mark.parametrize("ending", ["pass", "raise SystemExit(3)", "1 / 0"])
def test_exit_without_close_keeps_every_finished_tick(tmp_path, ending):
    script = f"""import logctl
log = logctl.Writer("run.log", rollback_ticks=8, flush_ms=3_600_000)
for tick in range(46):
    log.set("a", 0, x=tick)
    log.end_tick(tick)
log.set("a", 0, x=-1)
{ending}"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, timeout=60)
    with logctl.Writer(tmp_path / "run.log") as log:
        assert log.last_tick == 45
