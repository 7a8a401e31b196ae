"""Ticks that go back and rids that repeat: following the first advice must give the right log."""
import random
import re
import shlex
from pathlib import Path

import pytest

INPUTS = Path(__file__).resolve().parents[1] / "inputs"
DELTA, EVENT = "--mode delta", "--mode event"

# The input, the options that it was given, the first advice, and the rows that it then gives.
CASES = {
    "rolled-back deltas": (INPUTS / "rolled_back_delta.csv", DELTA, "--rewind",
                           "0,1,1 1,1,2 2,1,3 3,1,4"),
    "rolled-back events": (INPUTS / "rolled_back_delta.csv", EVENT, "--rewind",
                           "0,0,1,1 1,0,1,2 2,0,1,3 3,0,1,4"),
    "rolled-back triples": (INPUTS / "rolled_back_triples.csv", "", "--rewind",
                            "0,1,1 1,1,2 2,1,2 2,2,5"),
    "rolled-back frames": (INPUTS / "rollback.csv", "", "--rewind", "0,1,0 1,1,1 2,1,2 3,1,3"),
    "rolled-back JSON": ('{"t":0,"x":1}\n{"t":1,"x":9}\n{"t":2,"x":9}\n{"t":1,"x":2}\n', DELTA,
                         "--rewind", "0,0,1 1,0,2"),
    "a restart with other sums": ("t,sum,n\n0,a,1\n1,b,2\n2,c,3\n1,d,4\n2,e,5\n", "", "--rewind",
                                  "0,0,a,1 1,0,d,4 2,0,e,5"),
    "the last tick again": ("t,id,x\n0,1,1\n0,2,2\n1,1,3\n1,2,4\n1,1,5\n1,2,6\n", "", "--rewind",
                            "0,1,1 0,2,2 1,1,5 1,2,6"),
    "deltas by id": ("t,id,x\n0,1,1\n1,1,2\n0,2,3\n1,2,4\n", DELTA, "--sort",
                     "0,1,1 0,2,3 1,1,2 1,2,4"),
    "events by source": ("t,who\n0,a\n1,a\n0,b\n", EVENT, "--sort", "0,0,a 0,1,b 1,0,a"),
    "triples by key": ("tick,rid,key,val\n0,1,x,1\n1,1,x,2\n0,1,y,3\n", "", "--sort",
                       "0,1,1,3 1,1,2,3"),
    "an unnamed rid": (INPUTS / "unnamed_rid.csv", "", "--rid-column uuid",
                       "0,aa,1.5 0,bb,2.5 1,aa,1.75 1,bb,2.25"),
    "a late second run": (INPUTS / "late_second_run.csv", "", "--rid-column run",
                          "0,1,5 1,1,6 1,2,7 2,1,8 2,2,9"),
    "run after run": ("t,n,my run\n0,5,1\n1,6,1\n0,7,2\n1,8,2\n", DELTA,
                      "--rid-column 'my run' --sort", "0,1,5 0,2,7 1,1,6 1,2,8"),
    "half a rid": ("t,team,id,x\n0,a,7,1\n0,b,7,2\n", "", "--rid-column team,id",
                   '0,"a,7",1 0,"b,7",2'),
    "a step over two lines": (INPUTS / "step_over_two_lines.csv", "", DELTA,
                              "9,0,0.9,0.8 19,0,0.7,0.6"),
    "samples": ("t,x\n0,1.5\n0,2.5\n1,3.5\n1,4.5\n", "", EVENT, "0,0,1.5 0,1,2.5 1,0,3.5 1,1,4.5"),
}


@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("name", CASES)
def test_the_first_advice_gives_the_right_log(logctl, tmp_path, name, piped):
    text, options, advice, rows = CASES[name]
    text = text.read_text() if isinstance(text, Path) else text
    (tmp_path / "in").write_text(text)
    done = logctl("append", "first.log", "-" if piped else "in", *options.split(), input=text,
                  check=False)
    assert done.returncode == 2
    message = re.search("(backwards|repeated).*", done.stderr)[0]
    assert re.search(r"--[^;]*?(?=;|$|, and| to keep)", message)[0] == advice
    assert "repeated" in message or ("--rewind" in message and "--sort" in message)
    logctl("append", "run.log", "in", *options.split(), *shlex.split(advice))
    assert logctl("materialize", "run.log").stdout.split()[1:] == rows.split()


def test_shuffled_updates_are_not_taken_for_a_rollback(logctl, tmp_path):
    lines = [f"{tick},{rid % 3},{rid}\n" for tick in range(30) for rid in range(9)]
    random.Random(1).shuffle(lines)
    (tmp_path / "in").write_text("t,id,x\n" + "".join(lines))
    message = logctl("append", "run.log", "in", *DELTA.split(), check=False).stderr
    assert message.index("--sort") < message.index("--rewind")
