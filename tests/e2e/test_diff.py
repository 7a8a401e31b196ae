"""logctl diff: onset, spread and convergence, in each presentation."""
import json

import numpy as np
import pytest
from test_view_server import held_verdict

KEYS = ["entity.x", "entity.y"]


def record(logctl, log, worlds, first=0):
    """`worlds` is indexed by tick, rid and key."""
    logctl("append", log, input="tick,id,x,y\n" + "".join(
        f"{tick},{rid},{x},{y}\n"
        for tick, world in enumerate(worlds.tolist(), first) for rid, (x, y) in enumerate(world)))


@pytest.fixture
def diff(logctl):
    def run(*args, code=1):
        done = logctl("diff", "a.log", "b.log", *args, check=False)
        assert done.returncode == code, done.stderr
        return done.stdout if code < 2 else done.stderr
    return run


@pytest.fixture
def healing(logctl):
    """x differs at ticks 3 and 4, y at 4 and 7."""
    worlds = np.ones((10, 3, 2))
    record(logctl, "a.log", worlds)
    worlds[3, 1, 0], worlds[4, :2, 0], worlds[4, 1, 1], worlds[7, 2, 1] = 1.5, 3, 1.25, 2
    record(logctl, "b.log", worlds)


@pytest.mark.parametrize("seed, bound", [(1, 0), (2, 0), (3, 0.5), (4, 1)])
def test_the_spread_agrees_with_numpy(logctl, diff, seed, bound):
    random = np.random.default_rng(seed)
    a = random.normal(size=(60, 4, 2))
    b = a + random.normal(size=a.shape) * (random.random(a.shape) < 0.15)
    record(logctl, "a.log", a)
    record(logctl, "b.log", b)
    errors = np.where(abs(a - b) > bound, abs(a - b), 0)
    differs = errors.any(axis=(1, 2))
    tolerance = ["--abs", bound] if bound else []
    report = json.loads(diff("--json", *tolerance))

    assert report["ticks"] == [
        {"tick": tick, "rows": world.any(axis=1).sum(), "cells": np.count_nonzero(world),
         "max_error": world.max()}
        for tick, world in enumerate(errors) if differs[max(tick - 1, 0):tick + 1].any()]
    expected = []
    larger = np.maximum(abs(a), abs(b))
    for key, cells, sizes in zip(KEYS, errors.transpose(2, 0, 1), larger.transpose(2, 0, 1)):
        ticks = np.flatnonzero(cells.any(axis=1))
        expected.append({"key": key, "system": None, "onset": ticks[0], "last": ticks[-1],
                         "ticks": len(ticks), "most_rows": (cells > 0).sum(axis=1).max(),
                         "max_error": cells.max(),
                         "rel_error": (cells / sizes).max(),
                         "rms_error": pytest.approx(np.sqrt((cells**2).mean(axis=1)).max())})
    assert report["keys"] == sorted(expected, key=lambda key: key["onset"])
    ticks = np.flatnonzero(differs)
    assert (report["tick"], report["differing_ticks"]) == (ticks[0], len(ticks))
    assert report["converged_at"] == (None if differs[-1] else ticks[-1] + 1)
    stretches = 1 + np.count_nonzero(np.diff(ticks) > 1)
    assert f"and {stretches - 4} more stretches up to tick {ticks[-1]};" in diff(*tolerance)


def test_text_and_csv_say_when_the_runs_converge(healing, diff):
    text = diff()
    assert "first differ at tick 3, and are equal again from tick 8 on." in text
    assert "3 ticks: 3 to 4 (equal at 5), 7 (equal at 8)." in text
    assert "Most rows affected: 2, first at tick 4." in text
    assert "Largest error: 2, at tick 4, in entity.x." in text
    assert [line.split() for line in text.splitlines()[-2:]] == [
        "entity.x 3 4 2 2 2".split(), "entity.y 4 7 2 1 1".split()]
    assert "never converge" in diff("--to", 4) and "only for a while" in diff("--to", 7)
    assert diff("--csv").split() == [
        "tick,rows,cells,max_error", "3,1,1,0.5", "4,2,3,2", "5,0,0,0", "7,1,1,1", "8,0,0,0"]
    assert "with --ignore x --abs y=1.\nThe runs are the same" in diff(
        "--ignore", "x", "--abs", "y=1", code=0)


def test_spans_and_offsets_count_as_in_bisect(logctl, diff, tmp_path):
    worlds = np.arange(20.).reshape(10, 1, 2)
    record(logctl, "a.log", worlds)
    worlds[9] += 1
    record(logctl, "b.log", worlds[2:], first=102)
    assert "overlap" in diff("--json", code=2)
    report = json.loads(diff("--json", "--offset", 100, "--to", 8))
    assert (report["reason"], report["tick"], report["ticks"]) == ("span", 0, [])
    diff("--offset", 100, "--to", 8, "--overlap", "--html", "same.html", code=0)
    assert "The runs are the same." in held_verdict((tmp_path / "same.html").read_text())
    assert "Only A covers tick 0" in diff("--offset", 100)


def test_html_also_writes_the_viewers_page(healing, diff, logctl, tmp_path):
    assert diff("--html", "report.html", "--abs", "x=0.1") == diff("--abs", "x=0.1")
    assert (diff("--html", "-", "--abs", "x=0.1") == (tmp_path / "report.html").read_text()
            == logctl("view", "a.log", "b.log", "--abs", "x=0.1", "-o", "-").stdout)


def test_strings_differ_with_no_error(logctl, diff):
    logctl("append", "a.log", input="tick,id,note\n0,ant,a\n")
    logctl("append", "b.log", input="tick,id,note\n0,ant,b\n0,new,\n")
    assert diff("--csv", "--keys", "note").split()[1] == "0,1,1,"


def test_a_blip_in_ecosim_heals_and_names_its_system(ecosim, diff):
    ecosim("--creatures", 100, "--ticks", 40, "--log", "a.log")
    ecosim("--creatures", 100, "--ticks", 40, "--log", "b.log", "--fault", "blip@20")
    report = json.loads(diff("--json"))
    assert (report["tick"], report["converged_at"]) == (20, 21)
    assert [(key["key"], key["system"]) for key in report["keys"]] == [
        ("population.creatures", "inspect")]


@pytest.mark.parametrize("args, message", [
    ("--json --csv", "choose one"),
    ("--html b.log", "the log being read"),
    ("--html missing/report.html", "cannot write"),
    ("--keys z --html report.html", '"z"'),
])
def test_mistakes_are_explained(healing, diff, tmp_path, args, message):
    assert message in diff(*args.split(), code=2)
    assert not (tmp_path / "report.html").exists()
