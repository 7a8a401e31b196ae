"""Blame by phase, the largest error and chosen rows, through the command."""
import json

import pytest

HEADER = "tick,id,x\n"


@pytest.fixture
def three_rows(logctl):
    start = HEADER + "0,1,1\n0,2,2\n0,3,3\n"
    logctl("append", "a.log", input=start + "1,1,1\n1,2,2\n1,3,3\n")
    logctl("append", "b.log", input=start + "1,1,2\n1,2,9\n1,3,6\n")


def bisect(logctl, *args):
    return json.loads(logctl("bisect", "a.log", "b.log", "--json", *args, check=False).stdout)


@pytest.mark.parametrize("args, rids", [([], "123"), (["--sort", "error"], "231"),
                                        (["--sort", "error", "--rids", "1,3"], "31")])
def test_cells_are_sorted_and_chosen(logctl, three_rows, args, rids):
    answer = bisect(logctl, *args)
    assert "".join(cell["rid"] for cell in answer["differences"]) == rids
    assert answer["largest"]["rid"] == ("2" if "2" in rids else "3")
    assert (answer["count"], answer["history"]["rid"]) == (len(rids), answer["largest"]["rid"])
    assert (answer["phase"], answer["blame"]) == (None, "no_phases")


def test_answers_for_people_follow_the_largest_error(logctl, three_rows):
    text = logctl("bisect", "a.log", "b.log", "--limit", 1, check=False).stdout
    assert "The largest error is 7:" in text and " rid 2 in A, looking back" in text
    text = logctl("diff", "a.log", "b.log", "--limit", 1, check=False).stdout
    assert "Largest error at the start: 7, in " in text


def test_bad_choices_are_refused(logctl, three_rows):
    for args, message in [(["--sort", "size"], "key or error"), (["--rids", "two"], "whole num")]:
        for verb in "bisect", "diff":
            done = logctl(verb, "a.log", "b.log", *args, check=False)
            assert done.returncode == 2 and message in done.stderr


def test_the_blamed_phase_is_where_the_histories_part(logctl, ecosim):
    ecosim("--creatures", 100, "--ticks", 30, "--log", "a.log")
    ecosim("--creatures", 100, "--ticks", 30, "--log", "b.log", "--fault", "ulp@20")
    answer = bisect(logctl)
    name = answer["phase"]["name"]
    assert (answer["system"], answer["blame"]) == (name, "phase")
    assert name in json.loads(logctl("info", "a.log", "--json").stdout)["phases"]
    assert f"tick 20, after {name}" in logctl("bisect", "a.log", "b.log", check=False).stdout
    cell = answer["largest"]
    assert answer["phase"]["differences"] == [cell]
    a, b = (json.loads(logctl("history", log, "--rid", cell["rid"], "--all-tables", "--phases",
                              "--json").stdout)["changes"] for log in ("a.log", "b.log"))
    change = next(theirs for ours, theirs in zip(a, b) if ours != theirs)
    assert [change[field] for field in ("tick", "phase", "key", "after")] == [
        20, name, cell["key"], cell["b"]]


def test_the_first_phase_of_a_slice_is_not_blamed(logctl, ecosim):
    ecosim("--creatures", 100, "--ticks", 30, "--log", "a.log")
    ecosim("--creatures", 100, "--ticks", 30, "--log", "b.log", "--fault", "ulp@20")
    for start in 19, 21:
        for run in "ab":
            logctl("slice", f"{run}.log", "--from", start, "-o", f"{run}{start}.log")
        text = logctl("bisect", f"a{start}.log", f"b{start}.log", check=False).stdout
        assert "first differ" in text and ("the cause may be earlier" in text) == (start == 21)
        assert ("The system to blame" in text) == (start == 19)
