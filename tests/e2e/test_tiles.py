"""A grid with tiles, in a log that release 2 began, through the command and the decoder."""
import json
import shutil

import pytest

import decoder
from golden import GOLDEN

ROWS = 66000
RIDS = (0, 40000, ROWS - 1)


def heat(tick, rid):
    """The formula of tests/golden/2/grid.log. A few values are no short decimals."""
    return 1 / 3 + tick if rid % 20000 == 0 else (rid // 100 + tick * 3) / 10


def rows(ticks, wrong=None):
    return "tick,id,heat\n" + "".join(
        f"{tick},{rid},{heat(tick, rid) + ((tick, rid) == wrong)}\n"
        for tick in ticks for rid in range(ROWS))


@pytest.fixture
def grid(logctl):
    shutil.copy(GOLDEN / "2/grid.log", logctl.directory / "run.log")
    logctl("append", "run.log", input=rows((2, 3)))
    return logctl


def test_a_log_of_release_2_goes_on_in_tiles(grid, tmp_path):
    run = decoder.Run(tmp_path / "run.log")
    assert [name for name in ("version 2", "tiled update", "bounds") if not run.seen[name]] == []
    grid("verify", "run.log")
    lines = grid("materialize", "run.log", "--rids", ",".join(map(str, RIDS))).stdout.split()[1:]
    assert [tuple(map(float, line.split(","))) for line in lines] == [
        (tick, rid, heat(tick, rid)) for tick in range(4) for rid in RIDS]
    for tick in range(4):
        found = grid("find", "run.log", f"heat >= {heat(tick, ROWS - 1)}", "--json")
        assert json.loads(found.stdout)["tick"] == tick
    assert grid("find", "run.log", f"heat > {heat(3, ROWS - 1)}", check=False).returncode == 1


def test_its_slice_has_fills_and_differs_only_where_it_should(grid, tmp_path):
    grid("slice", "run.log", "--from", 2, "-o", "slice.log")
    seen = decoder.Run(tmp_path / "slice.log").seen
    assert [name for name in ("tiled fill", "tiled update", "f64 fix", "run of rids", "all live")
            if not seen[name]] == []
    grid("append", "other.log", input=rows((2, 3), wrong=(3, 40001)))
    grid("bisect", "run.log", "slice.log", "--overlap")
    verdict = json.loads(grid("bisect", "slice.log", "other.log", "--json", check=False).stdout)
    assert (verdict["tick"], verdict["count"]) == (3, 1)


def test_the_decoder_notices_wrong_bounds(grid, tmp_path, monkeypatch):
    monkeypatch.setattr(decoder.Key, "ordinal", lambda key, bits: bits + 1)
    with pytest.raises(decoder.Damaged, match="bounds"):
        decoder.Run(tmp_path / "run.log")
