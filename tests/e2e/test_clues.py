"""The clues of a verdict, on the smallest runs that show each, and on some that must show none."""
import json
import shlex

import pytest

ROWS = range(10)


@pytest.fixture
def bisect(logctl):
    def run(a, b, *options, append=(), header="tick,id,x,y", ticks=range(8)):
        """A run is a function from a tick to its rows."""
        for name, rows in ("a.log", a), ("b.log", b):
            lines = [",".join(map(str, (tick, *row))) for tick in ticks for row in rows(tick)]
            logctl("append", name, "--overwrite", *append, input="\n".join([header, *lines, ""]))
        words = "bisect", "a.log", "b.log", *options
        return json.loads(logctl(*words, "--json", check=False).stdout) | {
            "text": logctl(*words, check=False).stdout}
    return run


def plain(tick):
    return [(rid, 100 * rid + tick * tick + 1, 7 * rid + 1) for rid in ROWS]


def changed(x, rids=(4,), base=plain):
    """From tick 3 on, these rows have x(tick, rid, old)."""
    return lambda tick: [(rid, x(tick, rid, old) if tick >= 3 and rid in rids else old, y)
                         for rid, old, y in base(tick)]


def to(value):
    return changed(lambda *_: value)


def floats(tick):
    return [(rid, x / 7, y) for rid, x, y in plain(tick)]


@pytest.mark.parametrize("a, b, kind, run", [
    (plain, to(0xcdcdcdcd), "fill", "b"),
    (to(0xdeadbeef), plain, "fill", "a"),
    (to(0x55d0c0a012a0), to(0x5612f7e4b2a0), "pointer", None),
    (floats, changed(lambda *_: 4.66e-310, base=floats), "pointer", "b"),
    (to(0x3a7c12a0), to(0xc9e452a0), "pointer", None),
    (to(1798761600123), to(1798761655456), "clock", None),
    (floats, changed(lambda t, r, x: x * (1 + 4e-16), ROWS, floats), "last_bits", None),
    (changed(lambda *_: 1e-15, base=floats), changed(lambda *_: -3e-15, base=floats),
     "last_bits", None),
    (floats, changed(lambda t, r, x: x * (1 + 1e-9), base=floats), "one_row", None),
    (plain, changed(lambda t, r, x: plain(t)[5 - r][1], (2, 3)), "exchanged", None),
    (plain, changed(lambda t, r, x: plain(t - 1)[r][1], ROWS), "behind", "b"),
    (changed(lambda t, r, x: plain(2)[r][1]), plain, "unchanged", "a"),
    (plain, to(""), "unwritten", "b"),
    (plain, changed(lambda *_: 0, (1, 2)), "zero", "b"),
    (plain, changed(lambda t, r, x: x + 10 * r - 25, (2, 3)), "balanced", None),
    (to(10**14), to(11 * 10**13), "one_row", None),
    (plain, to(-1), "one_row", None),
    (to(65536), to(131072), "one_row", None),
    (plain, changed(lambda t, r, x: x + 1000, ROWS), "all_rows", None),
    (plain, changed(lambda t, r, x: x + 1000, (1, 5, 6)), None, None),
])
def test_a_pattern_is_named(bisect, a, b, kind, run):
    verdict = bisect(a, b)
    assert (verdict["tick"], verdict["order"], verdict["relabelled"]) == (3, None, [])
    assert verdict["pattern"] == (kind and {"kind": kind, "key": "entity.x", "run": run,
                                            "ticks": 1 if kind == "behind" else None})
    assert verdict["text"].startswith("The runs first differ at tick 3")
    assert verdict["text"].count("\nClue: ") == (kind is not None)


def test_runs_that_count_ticks_differently_are_given_the_offset(bisect, logctl):
    verdict = bisect(lambda tick: plain(tick + 2), plain)
    assert "B is 2 ticks behind A" in verdict["text"]
    command = shlex.split(verdict["text"].split("\n\n")[0].splitlines()[-1])
    assert logctl(*command[1:]).stdout.startswith("The runs are the same.")


def test_the_next_command_keeps_the_options_and_quotes_names(bisect, logctl, tmp_path):
    bisect(floats, changed(lambda t, r, x: x * (1 + 1e-14), ROWS, floats))
    (tmp_path / "a.log").rename(tmp_path / "it's $(a).log")
    words = ["it's $(a).log", "b.log", "--keys", "x*,y", "--rids", "1,2", "--ulp", "x*=2"]
    text = logctl("bisect", *words, check=False).stdout
    assert shlex.split(text.split("\n\n")[0].splitlines()[-1]) == ["logctl", "diff", *words]
    assert "at tick 2 in the chosen keys for the chosen rows, within the tolerances." in text


def swapped(first, base):
    return lambda tick: base(tick)[::-1] if tick >= first else base(tick)


def test_row_order_is_a_clue_only_when_it_can_be_a_cause(bisect):
    verdict = bisect(plain, swapped(2, to(5)))
    assert (verdict["tick"], verdict["order"]) == (3, {"table": "entity", "tick": 2, "phase": None})
    assert "Clue: the rows of entity were first in another order at tick 2." in verdict["text"]
    assert bisect(plain, swapped(3, to(5)))["order"]["tick"] == 3

    alone = bisect(plain, swapped(2, plain))
    assert (alone["diverged"], alone["order"]) == (False, None)
    assert bisect(plain, swapped(0, to(5)))["order"] is None
    assert bisect(plain, swapped(4, to(5)))["order"] is None
    assert bisect(swapped(0, plain), swapped(0, lambda t: plain(t)[t >= 3:]))["order"] is None


@pytest.mark.parametrize("first, found", [(0, None), (7, 7), (4700, 4700), (4990, 4990)])
def test_order_is_followed_back_through_a_long_run(bisect, first, found):
    def rows(last):
        return lambda tick: [(1, last * (tick == 4999), 0), (2, 0, 0)]
    verdict = bisect(rows(1), swapped(first, rows(2)), ticks=range(5000))
    assert (verdict["tick"], verdict["order"] and verdict["order"]["tick"]) == (4999, found)


def test_writing_other_rows_is_not_another_order(bisect):
    def hits(rid):
        return lambda t: plain(0) if t == 0 else [(rid if t == 3 else 9, t, 0), (1, 0, 0)]
    verdict = bisect(hits(5), hits(6), append=["--mode", "delta"])
    assert (verdict["tick"], verdict["order"]) == (3, None)


def test_order_after_a_tolerated_difference_is_no_clue(bisect):
    def drifts(tick):
        return [(rid, x + 0.001 * (tick > 0) + (tick >= 5), y) for rid, x, y in floats(tick)]
    verdict = bisect(floats, swapped(2, drifts), "--abs", 0.01)
    assert (verdict["tick"], verdict["order"]) == (5, None)


def spawns(*rids, y=lambda rid: 3):
    return lambda tick: plain(tick) + sorted(
        (rid, 5000 + i, y(rid)) for i, rid in enumerate(rids) if tick >= 3)


def pairs(verdict):
    return [(int(row["a"]), int(row["b"])) for row in verdict["relabelled"]]


def test_equal_values_under_other_rids_are_paired(bisect):
    verdict = bisect(spawns(20, 21, 22), spawns(22, 20, 21))
    assert pairs(verdict) == [(20, 22), (21, 20), (22, 21)] and verdict["pattern"] is None
    assert "3 rows have the same values under other rids: entity rid 20" in verdict["text"]
    verdict = bisect(spawns(20, 21, 22), spawns(22, 20, 21), "--limit", 1)
    assert (pairs(verdict), verdict["relabelled_count"]) == ([(20, 22)], 3)
    assert pairs(bisect(spawns(20), spawns(30))) == [(20, 30)]
    assert pairs(bisect(spawns(20), spawns(30, y=lambda rid: 4))) == []


def test_keys_that_hold_rids_are_left_out_of_the_match(bisect):
    runs = spawns(20, 21, y=lambda rid: 41 - rid), spawns(21, 20, y=lambda rid: 41 - rid)
    assert pairs(bisect(*runs)) == []
    assert pairs(bisect(*runs, append=["--reference", "y"])) == [(20, 21), (21, 20)]
    assert pairs(bisect(spawns(20, y=int), spawns(30, y=int))) == [(20, 30)]


@pytest.mark.parametrize("base, kind", [(26000 << 16, "clock"), (22000 << 32, "pointer")])
def test_a_fixed_point_value_is_no_clock_or_pointer(bisect, base, kind):
    runs = to(base + 4), to(base + 84)
    assert bisect(*runs)["pattern"]["kind"] == kind
    assert bisect(*runs, append=("--fixed", "x=2^16"))["pattern"]["kind"] == "one_row"


def test_an_f32_beside_an_f64_differs_in_last_bits(logctl):
    rows = "tick,id,x\n" + "".join(f"0,{rid},{(rid + 1) / 11}\n" for rid in ROWS)
    for real in "f32", "f64":
        logctl("append", real, "--type", f"x={real}", input=rows)
    verdict = json.loads(logctl("bisect", "f32", "f64", "--json", check=False).stdout)
    assert verdict["pattern"]["kind"] == "last_bits"
