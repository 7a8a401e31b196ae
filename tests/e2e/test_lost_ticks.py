"""A salvaged log knows which ticks it lost, and nothing is said about those."""
import json

import pytest


def lost(logctl, log):
    return json.loads(logctl("info", log, "--json").stdout)["lost"]


@pytest.fixture
def gap(logctl, ecosim, tmp_path):
    """Salvages saved.log from a copy of run.log whose damage lies between two keyframes."""
    ecosim("--creatures", 300, "--ticks", 1500, "--log", "run.log")
    whole = (tmp_path / "run.log").read_bytes()
    for place in range(len(whole) // 5, len(whole), 8192):
        (tmp_path / "damaged.log").write_bytes(whole[:place] + bytes(64) + whole[place + 64:])
        done = logctl("salvage", "damaged.log", "-o", "saved.log", "--overwrite", check=False)
        if done.returncode == 1 and (losses := lost(logctl, "saved.log")):
            first, last = losses[0]["from"], losses[0]["to"]
            assert f"ticks {first} to {last} cannot be replayed" in done.stdout
            return first, last
    pytest.fail("no damage left a gap")


def test_lost_ticks_neither_differ_nor_are_the_same(logctl, gap):
    first, last = gap
    for command in (("bisect", "saved.log", "run.log"), ("diff", "run.log", "saved.log"),
                    ("bisect", "saved.log", "saved.log"), ("bisect", *["saved.log"] * 3)):
        done = logctl(*command, check=False)
        assert done.returncode == 2 and f"tick {first}, which saved.log lost" in done.stderr
        logctl(*command, "--common-ticks")
        logctl(*command, "--to", first - 1)
        logctl(*command, "--from", last + 1)
    done = logctl("materialize", "saved.log", "--at", last, check=False)
    assert done.returncode == 2 and f"ticks {first} to {last} were lost" in done.stderr
    assert "--common-ticks" in logctl("hash", "saved.log").stderr


def test_a_later_difference_may_have_begun_in_them(logctl, ecosim, gap):
    first, last = gap
    ecosim("--creatures", 300, "--ticks", 1500, "--fault", f"blip@{last + 1}", "--log", "bad.log")
    verdict = json.loads(logctl("bisect", "saved.log", "bad.log", "--json", check=False).stdout)
    assert (verdict["tick"], verdict["undecided_from"]) == (last + 1, first)


def test_the_mark_follows_copies_and_goes_with_its_ticks(logctl, gap):
    first, last = gap
    logctl("dump", "saved.log", "-o", "saved.stream")
    logctl("append", "loaded.log", "saved.stream")
    logctl("slice", "loaded.log", "-o", "across.log", "--from", first - 1)
    logctl("slice", "loaded.log", "-o", "after.log", "--from", last)
    assert lost(logctl, "across.log") == [{"from": first, "to": last}]
    assert lost(logctl, "after.log") == []
    logctl("truncate", "saved.log", "--after", first - 1)
    logctl("dump", "run.log", "-o", "run.stream")
    logctl("append", "saved.log", "run.stream", "--resume")
    logctl("bisect", "saved.log", "run.log")


def test_a_plot_does_not_draw_across_lost_ticks(logctl, gap):
    done = logctl("plot", "saved.log", "--json")
    points = json.loads(done.stdout)["lines"]["rows"]
    assert f"ticks {gap[0]} to {gap[1]} are not drawn" in done.stderr
    assert [points[points.index(None) + step][0] for step in (-1, 1)] == [gap[0] - 1, gap[1] + 1]
