"""append --precision, and what the other commands make of a rounded log."""
import json

import pytest

ROWS = "tick,id,pos_x,pos_y:f32,pos_n:i32,v\n0,1,1.23456,2.71828,3,0.12345\n1,1,1.2349,2.5,4,0.2\n"
LATER = "tick,id,pos_x,pos_y:f32,pos_n:i32,v\n2,1,9.87654,0,0,0\n"
STEPS = {"entity.pos_x": 0.001, "entity.pos_y": 0.25}


@pytest.fixture(autouse=True)
def logs(logctl):
    logctl("append", "exact.log", input=ROWS)
    logctl("append", "r.log", "--precision", "pos*=0.001", "--precision", "entity.pos_y=1/4",
           input=ROWS)


def steps(logctl, log):
    tables = json.loads(logctl("info", log, "--json").stdout)["tables"]
    return {key["name"]: key["precision"] for table in tables for key in table["keys"]
            if key["precision"] is not None}


def pipe(logctl, source, *arguments, **options):
    stream = logctl("dump", source, text=False).stdout
    return logctl("append", *arguments, input=stream, text=False, **options)


def test_only_the_chosen_floats_are_rounded_for_the_life_of_the_log(logctl):
    logctl("append", "r.log", input=LATER)
    assert logctl("materialize", "r.log").stdout.split()[1:] == [
        "0,1,1.235,2.75,3,0.12345", "1,1,1.235,2.5,4,0.2", "2,1,9.877,0,0,0"]
    assert steps(logctl, "r.log") == STEPS and steps(logctl, "exact.log") == {}
    assert "rounded to 0.001" in logctl("info", "r.log").stdout


@pytest.mark.parametrize("dry", ([], ["--dry-run"]))
@pytest.mark.parametrize("log, option, words", [
    *(("new.log", bad, "takes GLOB=STEP") for bad in ("v", "v=0", "v=-1", "v=nan", "v=x", "=1")),
    ("new.log", "v=1e-40", "between 1e-30 and 1e30"),
    ("new.log", "typo*=1", "matches no f32 or f64 key"),
    ("new.log", "pos_n=1", "matches no f32 or f64 key"),
    ("exact.log", "v=0.1", "entity.v has been recorded exactly"),
    ("r.log", "pos_x=0.1", "has the precision 0.001, which cannot become 0.1")])
def test_a_refused_precision_records_nothing(logctl, log, option, words, dry):
    done = logctl("append", log, "--precision", option, *dry, input=LATER, check=False)
    assert done.returncode == 2 and words in done.stderr
    assert logctl("materialize", log, "--at", 2, check=False).returncode == 2


def test_every_copy_carries_it_with_the_same_hashes(logctl):
    logctl("slice", "r.log", "-o", "slice.log")
    logctl("salvage", "r.log", "-o", "salvage.log")
    pipe(logctl, "r.log", "stream.log")
    pipe(logctl, "exact.log", "late.log", "--precision", "pos*=0.001,pos_y=0.25")
    for copy in ("slice.log", "salvage.log", "stream.log", "late.log"):
        assert steps(logctl, copy) == STEPS
        assert logctl("hash", copy).stdout == logctl("hash", "r.log").stdout


def test_a_stream_does_not_mix_precisions(logctl):
    done = pipe(logctl, "r.log", "exact.log", "--resume", check=False)
    assert done.returncode == 2 and b"recorded exactly" in done.stderr
    done = pipe(logctl, "r.log", "new.log", "--precision", "pos_x=1", check=False)
    assert done.returncode == 2 and b"cannot become" in done.stderr
    assert b"matches no f32" in pipe(logctl, "r.log", "noted.log", "--precision", "typo=1").stderr


@pytest.mark.parametrize("verb", ("bisect", "diff"))
def test_a_comparison_tells_of_rounding(logctl, verb):
    text = logctl(verb, "exact.log", "r.log", check=False).stdout
    assert "differ in precision" in text and "entity.pos_x  A: exact  B: 0.001" in text
    assert "Both logs were rounded" in logctl(verb, "r.log", "r.log").stdout
    assert "precision" not in logctl(verb, "exact.log", "r.log", "--keys", "v").stdout
    found = json.loads(logctl(verb, "r.log", "exact.log", "--abs", 0.25, "--json").stdout)
    assert found["rounded"] == [{"key": key, "a": step, "b": None} for key, step in STEPS.items()]


def test_a_bisect_of_many_runs_tells_of_rounding(logctl):
    runs = ("bisect", "exact.log", "exact.log", "r.log")
    assert "keys were rounded" in logctl(*runs, check=False).stdout
    assert json.loads(logctl(*runs, "--json", check=False).stdout)["any_rounded"]
    assert logctl(*runs, "--keys", "v").stdout == "All 3 runs are the same.\n"
