"""No command loses a log's trail, or answers as if the log had none."""
import json

import pytest


def rows(first, last, bug=range(0), header=True):
    return ("tick,id,x,y\n" if header else "") + "".join(
        f"{tick},{rid},{tick * rid + 0.5 + (tick in bug and rid == 2)},{tick + rid}\n"
        for tick in range(first, last + 1) for rid in (1, 2))


def ending(logctl, status, *args, **options):
    done = logctl(*args, check=False, **options)
    assert done.returncode == status, done.stderr
    return done


def spans(logctl, name):
    found = json.loads(logctl("info", name, "--json").stdout)
    return tuple(found[field] for field in
                 ("first_hashed_tick", "first_tick", "last_tick", "last_hashed_tick"))


@pytest.fixture
def append(logctl, tmp_path):
    def run(name, text, *options, status=0):
        (tmp_path / "in.csv").write_text(text)
        return ending(logctl, status, "append", name, "in.csv", *options)
    run("full.log", rows(0, 99))
    run("window.log", rows(0, 99), "--keep-ticks", 10, "--keep-until", 50)
    logctl("slice", "full.log", "--trail", "-o", "trail.log")
    return run


@pytest.mark.parametrize("until", [30, 58])
@pytest.mark.parametrize("by_variable", [False, True])
def test_a_rollback_after_the_window_keeps_all(logctl, append, monkeypatch, until, by_variable):
    monkeypatch.setenv("LOGCTL_KEEP_UNTIL", str(until) if by_variable else "")
    append("a.log", rows(0, 60, range(55, 61)) + rows(55, 99, header=False), "--rewind",
           *(() if by_variable else ("--keep-ticks", 10, "--keep-until", until)))
    assert spans(logctl, "a.log") == (0, until - 9, until, 99)
    assert "unconfirmed" not in logctl("bisect", "a.log", "full.log", "--to", 90).stdout


def test_a_rollback_too_deep_for_a_window_is_refused(logctl, append):
    done = append("a.log", rows(0, 99) + rows(20, 99, header=False), "--rewind",
                  "--keep-ticks", 10, "--keep-until", 30, status=2)
    assert "no cells are kept after tick 30" in done.stderr


def test_a_window_that_a_log_has_passed_does_not_cost_it_those_cells(logctl, append):
    done = append("full.log", rows(100, 110), "--keep-ticks", 5, "--keep-until", 50, status=2)
    assert "already has the ticks up to 99" in done.stderr
    assert spans(logctl, "full.log") == (0, 0, 99, 99)


@pytest.mark.parametrize("first", [0, 3])
def test_a_resumed_run_is_held_to_the_trail(logctl, append, first):
    keeping = "--keep-ticks", 10, "--in-memory"
    append("a.log", rows(0, 99), *keeping)
    done = append("a.log", rows(first, 120, [5]), "--resume", *keeping, status=2)
    assert "at tick 5, entity.x differs" in done.stderr
    append("a.log", rows(first, 120), "--resume", *keeping)
    assert spans(logctl, "a.log") == (0, 111, 120, 120)


def test_a_trail_is_a_golden_run(logctl, append, tmp_path):
    (tmp_path / "good.csv").write_text(rows(0, 99))
    (tmp_path / "bad.csv").write_text(rows(0, 99, [30]))
    ending(logctl, 0, "check", "--golden", "trail.log", "--", "cat", "good.csv")
    done = ending(logctl, 1, "check", "--golden", "trail.log", "--", "cat", "bad.csv")
    assert "tick 30, in entity.x" in done.stdout


@pytest.mark.parametrize("name", ["trail.log", "window.log"])
@pytest.mark.parametrize("tick", [30, 45, 70])
def test_a_list_of_some_keys_is_compared_with_the_trail(logctl, append, tmp_path, name, tick):
    append("b.log", rows(0, 99, [tick]))
    for key, status, first in ("x", 1, tick), ("y", 0, None):
        (tmp_path / "b.hashes").write_text(logctl("hash", "b.log", "--keys", key).stdout)
        for pair in (name, "b.hashes"), ("b.hashes", name):
            found = json.loads(ending(logctl, status, "bisect", *pair, "--json").stdout)
            assert found["tick"] == first


def test_a_trail_cannot_say_that_cosmetic_keys_are_the_same(logctl, append):
    for name, bug in ("a.log", []), ("b.log", [30]):
        append(name, rows(0, 99, bug), "--cosmetic", "x", "--keep-ticks", 10, "--in-memory")
    done = ending(logctl, 2, "bisect", "a.log", "b.log", "--cosmetic")
    assert "no hash covers a cosmetic key; --from 90" in done.stderr
    ending(logctl, 0, "bisect", "a.log", "b.log", "--cosmetic", "--from", 90)
    ending(logctl, 0, "bisect", "a.log", "b.log")


def test_an_undecided_end_asks_for_a_replay_and_not_for_later_ticks(logctl, append):
    append("b.log", rows(0, 99, range(30, 100)))
    done = ending(logctl, 2, "bisect", "trail.log", "b.log", "--abs", 5)
    assert "LOGCTL_KEEP_UNTIL=30" in done.stderr and "--from" not in done.stderr


@pytest.mark.parametrize("command", [
    ("find", "--nan", "--from", 60), ("history", "--rid", 1, "--to", 20), ("changes", 45, 70),
    ("materialize", "--at", 7), ("materialize", "--from", 60), ("hash", "--keys", "x", "--to", 9),
    ("plot", "--from", 60, "-o", "p.svg"), ("slice", "--from", 60, "-o", "s.log")])
def test_asking_for_cells_where_there_is_a_trail_is_an_error(logctl, append, command):
    done = ending(logctl, 2, command[0], "window.log", *command[1:])
    assert "only the trail" in done.stderr and "cells from tick 41 to 50" in done.stderr


def test_find_says_which_ticks_it_could_search(logctl, append):
    assert "only ticks 41 to 50" in ending(logctl, 1, "find", "window.log", "--nan").stderr
    assert "only ticks" not in ending(logctl, 1, "find", "full.log", "--nan").stderr


def test_a_stream_of_a_trail_counts_as_a_recording(logctl, append):
    logctl("dump", "full.log", "--trail", "--to", 80, "-o", "a.stream")
    for name, options in ("new.log", ()), ("window.log", ("--overwrite",)):
        assert "a trail, up to tick 80" in logctl("append", name, "a.stream", *options).stderr
        assert spans(logctl, name) == (0, None, None, 80)


def test_salvage_saves_the_trail_when_no_cells_are_left(logctl, append, tmp_path):
    data = bytearray((tmp_path / "window.log").read_bytes())
    data[data.rindex(b"\x89LGC\x03\x00S") + 300] ^= 1
    (tmp_path / "bad.log").write_bytes(data)
    assert "no cells" in ending(logctl, 1, "salvage", "bad.log", "-o", "saved.log").stderr
    assert spans(logctl, "saved.log") == (0, None, None, 99)
    ending(logctl, 0, "bisect", "saved.log", "full.log")
