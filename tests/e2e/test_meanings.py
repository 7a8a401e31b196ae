"""References and fixed-point keys, through the command."""
import json
from fractions import Fraction
from random import Random

import pytest


def record(logctl, name, row, *flags):
    """Two ticks of one unit. `row` is its target and x at the second."""
    logctl("append", name, *flags, input=f"tick,id,target,x\n0,1,5,0\n1,1,{row}\n")


def verdict(logctl, *flags, verb="bisect"):
    return json.loads(logctl(verb, "a.log", "b.log", "--json", *flags, check=False).stdout)


def keys_of(logctl, name):
    table, = json.loads(logctl("info", name, "--json").stdout)["tables"]
    return {key["column"]: key for key in table["keys"]}


@pytest.mark.parametrize("declarer", "ab")
def test_a_reference_has_no_error_and_no_tolerance(logctl, declarer):
    for name, row in ("a", "5,10"), ("b", "900,12"):
        record(logctl, f"{name}.log", row, *["--reference", "target"] * (name == declarer))
    found = verdict(logctl)
    assert (found["largest"]["key"], found["largest_error"]) == ("entity.x", 2)
    errors = {key["key"]: key["max_error"] for key in verdict(logctl, verb="diff")["keys"]}
    assert errors == {"entity.target": None, "entity.x": 2}
    for flags in ["--abs", 1000], ["--rel", 1], ["--abs", "target=1000", "--abs", 2]:
        found = verdict(logctl, *flags)
        assert [cell["key"] for cell in found["differences"]] == ["entity.target"]
        assert found["largest_error"] is None
    logctl("bisect", "a.log", "b.log", "--ignore", "target", "--abs", 2)


def test_references_alone_have_no_largest_error(logctl):
    for name, row in ("a.log", "5,1"), ("b.log", "6,2"):
        record(logctl, name, row, "--reference", "target,x")
    text = logctl("bisect", "a.log", "b.log", check=False).stdout
    assert "A reference that differs:" in text and "largest error" not in text


def test_copies_and_later_writers_keep_the_declarations(logctl):
    record(logctl, "a.log", "5,10", "--fixed", "*=2^16", "--reference", "target=entity")
    logctl("append", "a.log", input="tick,id,target,x\n2,1,5,7\n")
    logctl("slice", "a.log", "--from", 1, "-o", "slice.log")
    logctl("salvage", "a.log", "-o", "saved.log")
    logctl("append", "dumped.log", input=logctl("dump", "a.log", text=False).stdout, text=False)
    logctl("prune", "a.log", "--before", 1)
    for name in "a.log", "slice.log", "saved.log", "dumped.log":
        keys = keys_of(logctl, name)
        assert (keys["target"]["refers_to"], keys["x"]["scale"]) == ("entity", 65536)
        assert "scale" not in keys["target"] and "reference" not in keys["x"]
    text = logctl("info", "a.log").stdout
    assert "refers to entity" in text and "fixed-point, 65536 is 1" in text


@pytest.mark.parametrize("flags, message", [
    (["--fixed", "x"], "GLOB=SCALE"), (["--fixed", "x=0"], "GLOB=SCALE"),
    (["--fixed", "x=2^64"], "GLOB=SCALE"), (["--fixed", "x=0.5"], "GLOB=SCALE"),
    (["--fixed", "x=100"], "no integer key"), (["--reference", "x"], "no integer or str key"),
    (["--reference", "target=a.b"], "no dot")])
def test_a_mistaken_declaration_records_nothing(logctl, tmp_path, flags, message):
    (tmp_path / "a.csv").write_text("tick,id,target,x\n0,1,5,0.5\n")
    done = logctl("append", "a.log", "a.csv", *flags, check=False)
    assert done.returncode == 2 and message in done.stderr
    assert not (tmp_path / "a.log").exists()


def test_errors_and_tolerances_are_in_values(logctl):
    record(logctl, "a.log", "5,98304", "--fixed", "x=2^16")
    record(logctl, "b.log", "5,114688")
    assert verdict(logctl)["largest_error"] == 0.25
    assert verdict(logctl, "--abs", 0.24)["diverged"] and verdict(logctl, "--rel", 0.14)["diverged"]
    logctl("bisect", "a.log", "b.log", "--abs", 0.25)
    logctl("bisect", "a.log", "b.log", "--rel", 0.15)


def test_equal_integers_of_two_scales_differ(logctl):
    record(logctl, "a.log", "5,1024", "--fixed", "x=1024")
    record(logctl, "b.log", "5,1024", "--fixed", "x=256")
    found = verdict(logctl)
    assert (found["tick"], found["largest"]["label"]) == (0, "scales differ")
    found = verdict(logctl, "--abs", 1)
    assert (found["tick"], found["largest_error"]) == (1, 3)
    assert logctl("bisect", "a.log", "a.log", "b.log", check=False).returncode == 1


def test_a_tolerance_compares_values_across_scales(logctl):
    record(logctl, "a.log", "5,1536", "--fixed", "x=1024")
    record(logctl, "b.log", "5,150", "--fixed", "x=100")
    logctl("bisect", "a.log", "b.log", "--abs", 0)


@pytest.mark.parametrize("flags", [[], ["--typed"], ["--format", "jsonl"], ["--format", "triples"]])
def test_an_export_holds_the_integers_and_reads_back(logctl, flags):
    record(logctl, "a.log", "5,-6554", "--fixed", "x=2^16")
    text = logctl("materialize", "a.log", *flags).stdout
    assert "-6554" in text
    logctl("append", "plain.log", input=text)
    logctl("append", "fixed.log", "--fixed", "x=2^16", input=text)
    logctl("bisect", "a.log", "plain.log", "fixed.log")


def test_people_are_shown_values(logctl):
    record(logctl, "a.log", "5,98304", "--fixed", "x=2^16")
    record(logctl, "b.log", "5,-6554", "--type", "x=i64")
    text = logctl("bisect", "b.log", "a.log", check=False).stdout
    assert "-0.100006" in text and "1.5" in text and "98304" not in text
    cell = verdict(logctl)["largest"]
    assert [cell[name] for name in ("a", "a_text", "b_text")] == ["98304", "1.5", "-0.100006"]
    for command in (["history", "--rid", 1], ["changes", 0, 1],
                    ["find", "x > 1"], ["materialize", "--format", "table"]):
        text = logctl(command[0], "a.log", *command[1:]).stdout
        assert "1.5" in text and "98304" not in text, command
    text = logctl("plot", "a.log", "--key", "x", "--json").stdout
    assert "1.5" in text and "98304" not in text


@pytest.mark.parametrize("scale", [1, 3, 100, 2**8, 2**16, 10**6 + 1, 2**32, 10**18, 2**63])
def test_a_shown_value_is_near_and_finds_its_own_cell(logctl, scale):
    numbers = sorted({-2**63, -scale, -1, 0, 1, scale - 1, scale // 10, 2**63 - 2, 2**63 - 1,
                      *(Random(scale).randrange(-2**bits, 2**bits) for bits in (8, 30, 60))})
    logctl("append", "a.log", "--fixed", f"x={scale}", input="tick,id,x:i64\n"
           + "".join(f"{tick},1,{number}\n" for tick, number in enumerate(numbers)))
    changes = json.loads(logctl("history", "a.log", "--rid", 1, "--json").stdout)["changes"]
    for tick, (number, change) in enumerate(zip(numbers, changes, strict=True)):
        shown = change["after_text"]
        error = abs(Fraction(shown) - Fraction(number, scale))
        assert error < Fraction(1, 2 * scale) and error <= Fraction(1, 2 * 10**6)
        assert first_tick(logctl, f"x == {shown}") == tick
        assert first_tick(logctl, f"x > {shown}") == (tick + 1 if number < numbers[-1] else None)


def first_tick(logctl, condition):
    done = logctl("find", "a.log", condition, "--json", check=False)
    assert done.returncode < 2, done.stderr
    return json.loads(done.stdout)["tick"]


def test_a_condition_between_two_values_is_exact(logctl):
    logctl("append", "a.log", "--fixed", "x=100", input="tick,id,x\n0,1,0\n1,1,13\n2,1,250\n")
    expected = {"x > 0.126": 1, "x == 0.126": None, "x >= 1e-40": 1, "x == 13e-2": 1,
                "x > 0.13": 2, "x == .025e2": 2, "x == 0xfa": 2, "x > 1e30": None, "x < inf": 0,
                "x >= 0.1300000000000000000000001": 2}
    assert {text: first_tick(logctl, text) for text in expected} == expected
