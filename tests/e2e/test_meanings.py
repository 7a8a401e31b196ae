"""References and fixed-point keys, through the command."""
import json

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
