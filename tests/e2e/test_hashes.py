"""What hashes cover: cosmetic keys, lists of some keys, and the hashes kept of pruned ticks."""
import json
import random

import pytest

COLUMNS = ("x", "y", "tint")


def random_run(seed, ticks=30):
    """{tick: {rid: {column: value}}}. Ticks are uneven, and some rows have only a tint."""
    draw, run, world, tick = random.Random(seed), {}, {0: dict.fromkeys(COLUMNS, 1)}, 0
    for _ in range(ticks):
        world = {rid: dict(row) for rid, row in world.items() if rid == 0 or draw.random() > 0.1}
        for _ in range(3):
            world.setdefault(draw.randrange(8), {})[draw.choice(COLUMNS)] = draw.randrange(100)
        run[tick] = world
        tick += draw.choice((1, 1, 1, 2, 300))
    return run


def spoiled(run, **ticks):
    """Each named column gets one more cell, in a row of its own, at the tick of that index."""
    run = {tick: dict(world) for tick, world in run.items()}
    for column, index in ticks.items():
        run[list(run)[index]][100 + COLUMNS.index(column)] = {column: 5}
    return run


def record(logctl, name, run, *options, columns=COLUMNS):
    lines = [f"{tick},{rid}," + ",".join(str(row.get(column, "")) for column in columns)
             for tick, world in run.items() for rid, row in world.items()]
    logctl("append", name, "--table", "t", "--mode", "frame", *options,
           "--type", ",".join(f"{column}=i32" for column in columns),
           input="\n".join(["tick,id," + ",".join(columns), *lines, ""]))


def first_difference(a, b, columns):
    def cells(world):
        return {(rid, c): row[c] for rid, row in world.items() for c in columns if c in row}

    return next((tick for tick in a if cells(a[tick]) != cells(b[tick])), None)


def bisect(logctl, *args):
    return json.loads(logctl("bisect", "--json", *args, check=False).stdout)


def refusal(logctl, *args, **options):
    done = logctl(*args, check=False, **options)
    assert done.returncode == 2
    return done.stderr


def save_hashes(logctl, name, *args):
    (logctl.directory / name).write_text(logctl("hash", *args).stdout)


@pytest.mark.parametrize("seed", range(4))
def test_a_cosmetic_or_ignored_key_hashes_as_if_it_were_not_recorded(logctl, seed):
    run = random_run(seed)
    record(logctl, "without.log", run, columns=("x", "y"))
    expected = logctl("hash", "without.log").stdout
    record(logctl, "plain.log", run)
    assert logctl("hash", "plain.log").stdout != expected
    assert logctl("hash", "plain.log", "--ignore", "ti*").stdout == "# ignore ti*\n" + expected
    assert logctl("hash", "plain.log", "--keys", "x,y").stdout == "# keys x\n# keys y\n" + expected

    record(logctl, "a.log", dict(list(run.items())[:12]), "--cosmetic", "tint")
    record(logctl, "a.log", dict(list(run.items())[12:]))
    logctl("slice", "a.log", "-o", "slice.log")
    logctl("salvage", "a.log", "-o", "saved.log")
    logctl("append", "loaded.log", input=logctl("dump", "a.log", text=False).stdout, text=False)
    for name in ("a.log", "slice.log", "saved.log", "loaded.log"):
        logctl("verify", name)
        assert logctl("hash", name).stdout == expected
        assert logctl("materialize", name).stdout == logctl("materialize", "plain.log").stdout
        assert "cosmetic" in logctl("info", name).stdout


@pytest.mark.parametrize("seed", range(6))
def test_cosmetic_keys_are_compared_only_on_request(logctl, seed):
    draw, a = random.Random(seed), random_run(seed)
    b = spoiled(a, tint=draw.randrange(15), **({"x": draw.randrange(30)} if seed % 3 else {}))
    record(logctl, "a.log", a, "--cosmetic", "tint")
    record(logctl, "b.log", b, *(["--cosmetic", "tint"] if seed % 2 else []))
    for runs in (["a.log", "b.log"], ["b.log", "a.log"], ["a.log", "a.log", "b.log"]):
        assert bisect(logctl, *runs)["tick"] == first_difference(a, b, ("x", "y"))
        assert bisect(logctl, *runs, "--cosmetic")["tick"] == first_difference(a, b, COLUMNS)
    assert "Cosmetic keys left out: 1" in logctl("bisect", "a.log", "b.log", check=False).stdout
    assert "--cosmetic compares" in refusal(logctl, "bisect", "a.log", "b.log", "--keys", "tint")


def test_a_recorded_key_cannot_become_cosmetic(logctl):
    logctl("append", "a.log", input="tick,id,tint\n0,1,2\n")
    before = logctl("hash", "a.log").stdout
    later = "tick,id,tint\n1,1,3\n"
    assert "cannot become" in refusal(logctl, "append", "a.log", "--cosmetic", "tint", input=later)
    assert "no key" in refusal(logctl, "append", "b.log", "--cosmetic", "tnit", input=later)
    assert logctl("hash", "a.log").stdout == before


def test_a_stream_takes_on_the_cosmetic_keys_of_the_log_that_it_enters(logctl):
    run = random_run(1)
    record(logctl, "whole.log", run, "--cosmetic", "tint")
    record(logctl, "a.log", {0: run[0]}, "--cosmetic", "tint")
    record(logctl, "plain.log", run)
    stream = logctl("dump", "plain.log", "--from", 1, text=False).stdout
    logctl("append", "a.log", input=stream, text=False)
    logctl("verify", "a.log")
    assert logctl("hash", "a.log").stdout == logctl("hash", "whole.log").stdout


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_bisect_follows_the_keys_of_a_list(logctl, form):
    a = random_run(2)
    record(logctl, "a.log", a)
    record(logctl, "b.log", spoiled(a, tint=3, x=20))
    for run in "ab":
        save_hashes(logctl, run, f"{run}.log", "--ignore", r"t\int", *form)
    for runs in (["a.log", "b"], ["a", "b.log"], ["a", "b"], ["a.log", "b.log", "a"],
                 ["a.log", "b", "--ignore", r"t\int"]):
        assert bisect(logctl, *runs)["tick"] == list(a)[20]
    assert "same in the chosen keys" in logctl("bisect", "a", "a.log").stdout
    save_hashes(logctl, "whole", "a.log", *form)
    assert "cover different keys" in refusal(logctl, "bisect", "whole", "b")
    assert "cover different keys" in refusal(logctl, "bisect", "a.log", "b", "whole")
    assert "cover other keys" in refusal(logctl, "bisect", "a.log", "b", "--keys", "x")
    assert "needs both logs" in refusal(logctl, "bisect", "a.log", "b", "--cosmetic")
    assert "matches no key" in refusal(logctl, "hash", "a.log", "--ignore", "tnit")
    assert "nothing to hash" in refusal(logctl, "hash", "a.log", "--ignore", "*")


def test_a_log_carries_its_hash_into_a_tick_that_only_the_list_recorded(logctl):
    world = {0: dict.fromkeys(COLUMNS, 1)}
    record(logctl, "sparse.log", dict.fromkeys((0, 10, 20), world))
    record(logctl, "dense.log", dict.fromkeys(range(21), world))
    save_hashes(logctl, "some", "dense.log", "--keys", "x")
    logctl("bisect", "sparse.log", "some", "--from", 5)
    logctl("prune", "sparse.log", "--before", 20, "--keep-hashes")
    for start in (5, 15):
        logctl("bisect", "sparse.log", "dense.log", "--from", start)


def test_a_flight_recorder_finds_a_divergence_whose_cells_are_gone(logctl):
    a = random_run(3, 1500)
    ticks = list(a)
    record(logctl, "whole.log", a)
    for name, run in (("a.log", a), ("b.log", spoiled(a, x=700, y=1495))):
        record(logctl, name, run, "--keep-ticks", 10, "--keep-hashes")
    assert logctl("hash", "a.log").stdout == logctl("hash", "whole.log").stdout
    assert f"to {ticks[-1]}; hashes from 0" in logctl("info", "a.log").stdout
    logctl("bisect", "a.log", "whole.log")
    for runs in (["a.log", "b.log"], ["b.log", "whole.log"], ["a.log", "whole.log", "b.log"]):
        assert bisect(logctl, *runs)["tick"] == ticks[700]
    text = logctl("bisect", "whole.log", "b.log", check=False).stdout
    assert f"gone from B, which has only hashes before tick {ticks[1490]}" in text
    for options in (["--from", ticks[701]], ["--ignore", "x"]):
        later = bisect(logctl, "a.log", "b.log", *options)
        assert (later["tick"], later["count"]) == (ticks[1495], 1)


def test_kept_hashes_outlast_pruning_truncation_and_reopening(logctl):
    run = random_run(4, 1200)
    ticks = list(run)
    record(logctl, "whole.log", run)
    record(logctl, "a.log", run)
    logctl("prune", "a.log", "--before", ticks[5])
    logctl("prune", "a.log", "--before", ticks[6], "--keep-hashes")
    for index in (7, 450, 1000):
        logctl("prune", "a.log", "--before", ticks[index])
    logctl("truncate", "a.log", "--after", ticks[1100])
    record(logctl, "a.log", {tick: run[tick] for tick in ticks[1101:]}, "--keep-ticks", 3)
    logctl("verify", "a.log")
    lines = logctl("hash", "whole.log").stdout.splitlines()
    assert logctl("hash", "a.log").stdout.splitlines() == lines[5:]
    some = logctl("hash", "a.log", "--from", ticks[400], "--to", ticks[900])
    assert (some.stdout.splitlines(), some.stderr) == (lines[400:901], "")
    for verb in ("slice", "salvage"):
        logctl(verb, "a.log", "-o", verb)
        assert logctl("hash", verb).stdout.splitlines() == lines[5:]
    logctl("dump", "a.log", "--from", ticks[-2], "-o", "a.stream")
    logctl("append", "loaded", "a.stream")
    logctl("salvage", "a.stream", "-o", "saved")
    for name in ("loaded", "saved"):
        logctl("verify", name)
        assert logctl("hash", name).stdout.splitlines() == lines[5:]
        assert logctl("materialize", name).stdout == logctl(
            "materialize", "a.log", "--from", ticks[-2]).stdout


def test_damage_to_kept_hashes_is_reported_and_costs_no_cells(logctl):
    record(logctl, "a.log", random_run(5, 100))
    logctl("prune", "a.log", "--before", list(random_run(5, 100))[90], "--keep-hashes")
    cells, path = logctl("materialize", "a.log").stdout, logctl.directory / "a.log"
    data = bytearray(path.read_bytes())
    data[data.index(b"\x89LGC\3\0P") + 100] ^= 1
    path.write_bytes(data)
    assert "trail" in logctl("verify", "a.log", check=False).stdout
    assert "damaged" in refusal(logctl, "hash", "a.log")
    assert logctl("materialize", "a.log").stdout == cells
    done = logctl("salvage", "a.log", "-o", "saved.log", check=False)
    assert done.returncode == 1 and "trail" in done.stdout
    assert logctl("materialize", "saved.log").stdout == cells
