"""bisect, diff and view on the inputs of append, with no step before."""
import gzip
import json
import os
import shlex
import signal
import subprocess
import time

import pytest


@pytest.fixture(autouse=True)
def leaves_no_file(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.chdir(tmp_path)
    yield
    assert not os.listdir(scratch)


def table(ticks=20, rows=3, wrong=None, value="0.5", head="tick,id,x"):
    return head + "\n" + "".join(f"{t},{r},{value if (t, r) == wrong else t * r}\n"
                                 for t in range(ticks) for r in range(rows))


def write(path, text):
    with open(path, "wb") as file:
        file.write(text.encode() if isinstance(text, str) else text)


def verdict(logctl, *arguments, **options):
    done = logctl("bisect", "--json", *arguments, check=False, **options)
    assert done.returncode < 2, done.stderr
    return json.loads(done.stdout)


def test_every_kind_of_run_mixes(logctl):
    write("a.csv", table())
    write("a.csv.gz", gzip.compress(table().encode()))
    write("a.jsonl", "".join(json.dumps({"tick": t, "id": r, "x": t * r}) + "\n"
                             for t in range(20) for r in range(3)))
    write("b.csv", table(wrong=(7, 2)))
    logctl("append", "a.log", "a.csv")
    write("a.stream", logctl("dump", "a.log", text=False).stdout)
    write("a.hashes", logctl("hash", "a.log").stdout)
    kinds = ["a.csv", "a.csv.gz", "a.jsonl", "a.log", "a.stream", "-"]
    for name in kinds:
        found = verdict(logctl, name, "b.csv", input=table())
        assert (found["tick"], found["count"], found["b"]["path"]) == (7, 1, "b.csv")
        assert json.loads(logctl("diff", name, "b.csv", "--json", input=table(),
                                 check=False).stdout)["tick"] == 7
    assert verdict(logctl, "a.hashes", "b.csv")["tick"] == 7
    logctl("bisect", *kinds, input=table())


@pytest.mark.parametrize("value", ["0.5", "oops", str(2**60 + 1)])
def test_one_odd_value_is_one_difference(logctl, value):
    write("a.csv", table())
    write("b.csv", table(wrong=(7, 2), value=value))
    for pair in (("a.csv", "b.csv"), ("b.csv", "a.csv")):
        found = verdict(logctl, *pair)
        assert (found["tick"], found["count"]) == (7, 1)


def test_one_named_row_is_one_difference(logctl):
    write("a.csv", table())
    write("b.csv", table() + "19,extra,1\n")
    assert verdict(logctl, "a.csv", "b.csv")["tick"] == 19


def test_a_file_takes_the_types_of_a_log(logctl):
    write("a.csv", table(wrong=(3, 1), value="0.1"))
    logctl("append", "a.log", "a.csv", "--type", "x=f32")
    assert "read as f32" in logctl("bisect", "a.log", "a.csv").stderr
    assert verdict(logctl, "a.log", "a.csv", "--type", "x=f64")["tick"] == 3


def test_the_next_command_works_when_pasted(logctl):
    write("it's a.csv", table(head="when,who,x"))
    write("b.csv", table(wrong=(7, 2), head="when,who,x"))
    text = logctl("bisect", "it's a.csv", "b.csv", "--tick-column", "when", "--rid-column", "who",
                  "--null", "n\\,a,-9", check=False).stdout
    words = shlex.split(next(line for line in text.splitlines() if line.startswith("  logctl ")))
    assert words[1:4] == ["view", "it's a.csv", "b.csv"] and "n\\,a,-9" in words
    assert logctl(*words[1:], "-o", "-").stdout.startswith("<!DOCTYPE html>")
    assert verdict(logctl, *words[2:])["tick"] == 7


def test_bisect_records_no_further_than_it_must(logctl):
    write("a.csv", table(400, 1000))
    write("b.csv", table(400, 1000, wrong=(5, 2)).replace("\n399,7,", "\n399,8,"))
    assert logctl("append", "b.log", "b.csv", check=False).returncode == 2
    done = logctl("bisect", "a.csv", "b.csv", check=False)
    assert (done.returncode, done.stderr) == (1, "")
    assert "differ at tick 5" in done.stdout and "B: b.csv, ticks 0 to 399" in done.stdout
    write("b.csv", table(400, 1000, wrong=(398, 2)))
    assert verdict(logctl, "a.csv", "b.csv")["tick"] == 398
    assert "Compared 400 ticks" in logctl("bisect", "a.csv", "a.csv").stdout


def test_a_mistake_names_the_users_file(logctl):
    write("a.csv", table())
    write("b.csv", table() + "20,1,2,3,4\n21,1,1\n")
    for verb in ("bisect", "diff", "view"):
        done = logctl(verb, "a.csv", "b.csv", check=False)
        assert done.returncode == 2 and "b.csv:62" in done.stderr and "scratch/" not in done.stderr


def test_a_file_that_breaks_off_after_the_divergence_has_a_verdict(logctl):
    write("a.csv", table())
    write("b.csv", table(wrong=(7, 2)) + "20,1")
    assert verdict(logctl, "a.csv", "b.csv")["tick"] == 7


def test_a_page_does_not_replace_an_input(logctl):
    write("a.csv", table())
    assert logctl("view", "a.csv", "-o", "a.csv", check=False).returncode == 2
    assert open("a.csv").read() == table()


def test_an_interrupt_leaves_no_file(logctl):
    write("a.csv", table())
    with subprocess.Popen([logctl.path, "bisect", "a.csv", "-"], stdin=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        while not os.listdir("scratch"):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 2 and b"interrupted" in process.stderr.read()


@pytest.mark.parametrize("text, words", [
    (",tick,x\n7,0,1\n", "left out, as an index"), ("seed 1 2\ntick,x\n0,1\n", "skipped 1 line"),
    ("# time a b\n0 1 2\n# time b a c\n1 1 2\n", "has 4 names for 3 fields")])
def test_what_is_not_compared_gets_a_note(logctl, text, words):
    write("a", text)
    for command in "bisect", "diff":
        assert words in logctl(command, "a", "a").stderr


def test_extra_blocks_of_a_dump_are_compared(logctl):
    frame = ("ITEM: TIMESTEP\n{}\nITEM: NUMBER OF ATOMS\n1\nITEM: TOTAL ENERGY\n{}\n"
             "ITEM: ATOMS id x\n1 0.5\nITEM: BONDS\n1 {}\n2 3\n")
    for name, energy, first, last in ("a", 1, 2, 2), ("b", 1.5, 2, 2), ("c", 1, 4, 5):
        write(name, frame.format(0, 1, first) + frame.format(10, energy, last))
    found = verdict(logctl, "a", "b")
    assert (found["tick"], found["largest"]["key"], found["largest_error"]) == (
        10, "box.TOTAL_ENERGY", 0.5)
    found = verdict(logctl, "a", "c")
    assert (found["largest"]["key"], found["largest"]["b"]) == ("box.BONDS", "1 4\n2 3")
    assert found["metadata"] == [{"name": "ITEM: BONDS", "a": "1 2\n2 3", "b": "1 5\n2 3"}]
