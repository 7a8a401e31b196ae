"""Files that invite a wrong guess. Each is read, with its message's first advice if it is refused,
and held to cells that were read from it by hand."""
import json
import re
import shlex
from pathlib import Path

import pytest

INPUTS = Path(__file__).resolve().parents[1] / "inputs"
FOAM = {"min": 0, "processor": 0, "max": 1, "processor_2": 1,
        "location(min)": [0, 0, 0], "location(max)": [1, 1, 1]}


def series(ticks, **columns):
    """The rows of a table without a rid. None is an absent cell."""
    return [{"tick": tick, "rid": 0, **{name: values[i] for name, values in columns.items()
                                        if values[i] is not None}} for i, tick in enumerate(ticks)]


# The input, each advice in turn, and the rows.
CASES = [
    ("commented_header_changes.txt", [],
     series([0, 1, 2], gap=[1.25, 1.5, 1.75], twist=[.5, .6, .7])),
    ("commented_header_grows.txt", [], series([0, 1], gap=[1.25, 1.5], twist=[None, .6])),
    ("t,a,b\n0,1,2\nb,t,a\n4,1,3\nt,c\n2,x\n", [],
     series([0, 1, 2], a=[1, 3, None], b=[2, 4, None], c=[None, None, "x"])),
    ("# a step b\n1 0 2\n# b a step\n# a remark\n4 3 1\n", [], series([0, 1], a=[1, 3], b=[2, 4])),
    ("# step a b\n0 1 2\n# a new step begins\n# restart at step\n1 3 4\n", [],
     series([0, 1], a=[1, 3], b=[2, 4])),
    ("t,a\n1,1\n0,2\nt,b\n3,3\n2,4\n", [],
     series([0, 1, 2, 3], a=[2, 1, None, None], b=[None, None, 4, 3])),
    ("time_word_in_name.csv", ["--tick-column Round"],
     series([0, 1, 2], Count=[5, 6, 7], **{"Mean Wait Time": [10, 12, 15]})),
    ("it's $n,x\n3,1\n4,2\n", ["--tick-column 'it'\\''s $n'"], series([3, 4], x=[1, 2])),
    ("n\tkind\tMean Time\n0\t5 a\t7\n", ["--tick-column n"],
     series([0], kind=["5 a"], **{"Mean Time": [7]})),
    ("n;Mean Wait Time\n0; 5 6\n", ["--tick-column n"], series([0], **{"Mean Wait Time": ["5 6"]})),
    ("Run 5\nx,y\n1,2\n2,3\n", ["--tick-column x"], series([1, 2], y=[2, 3])),
    ("x,y\n3,1\n2,2\n", ["--tick-by-line"], series([0, 1], x=[3, 2], y=[1, 2])),
    ("# x t\n1, 0\n2, 1\n", [], series([0, 1], x=[1, 2])),
    ("clock_times.csv", ["--tick-by-line"],
     series([0, 1], **{"Date/Time": ["03/04  01:00:00", "03/04  02:00:00"],
                       "Shed Air Warmth [C]": [20.5, 20.25],
                       "Shed Air Time Warm [hr]": [.5, .25]})),
    ("uneven_time.csv", ["--tick-by-line"],
     series(range(5), time=[0, .5, .52, .52, 1], h=[9, 8, 7, 6, 5])),
    ("time,h\n0,9\n0.25,8\n0.5,7\n", ["--dt 0.25"], series([0, 1, 2], h=[9, 8, 7])),
    ("time,id,h\n0,0,9\n0.5,0,8\n0.8,0,7\n", ["--dt 0.1"], series([0, 5, 8], h=[9, 8, 7])),
    ("plumed_fields.txt", [], series([0, 1], gap=[1.25, 1.5], twist=[.5, .6])),
    ("spaced_vectors.txt", [], series([0, 1], gap=[1.5, 1.6], arm=[[1, 2, 3], [1.1, 2.1, 3.1]])),
    ("hour_24.csv", [], series([1772665200, 1772668800], v=[11, 12])),
    ("short_rows.csv", ["--tick-column hour", "--short-rows"],
     series([23, 24, 25], warmth=[20.5, 20.25, 20], **{"daily fuel": [None, 900, None]})),
    ("foam_repeated_name.dat", ["--rid-column field"],
     [{"tick": 1, "rid": rid, **FOAM} for rid in ("mag(U)", "p")]),
    ("epochs_a.jsonl", ["--tick-by-line"],
     series(range(4), step=[1, None, 2, None], fit=[.9, None, .5, None], epoch=[None, 1, None, 2],
            check=[None, .6, None, .4])),
]


def flat(row):
    cells = {}
    for name, value in row.items():
        if isinstance(value, list):
            cells.update({f"{name}[{i}]": part for i, part in enumerate(value)})
        elif value is not None:
            cells[name] = value
    return cells


def rows_of(logctl, *options, log="run.log"):
    text = logctl("materialize", log, "--format", "jsonl", *options).stdout
    rows = [flat(json.loads(line)) for line in text.splitlines()]
    return sorted(rows, key=lambda row: (row["tick"], row["rid"]))


def refusal(logctl, *arguments):
    done = logctl("append", "run.log", *arguments, check=False)
    assert done.returncode == 2 and not (logctl.directory / "run.log").exists(), done.stderr
    return done.stderr


@pytest.mark.parametrize("source, advice, rows", CASES, ids=[case[0] for case in CASES])
def test_the_first_advice_gives_every_cell(logctl, tmp_path, source, advice, rows):
    (tmp_path / "in").write_text(source if "\n" in source else (INPUTS / source).read_text())
    options = []
    for step in advice:
        message = refusal(logctl, "in", *options)
        assert re.search(r"[Pp]ass (--.*)", message)[1].startswith(step), message
        options += shlex.split(step)
    logctl("append", "run.log", "in", *options)
    assert rows_of(logctl) == [flat(row) for row in rows]


def test_a_line_of_values_is_never_a_header(logctl):
    path = INPUTS / "header_with_spaces.txt"
    for options in [], ["--tick-column", "0"], ["--tick-by-line"]:
        assert "name the 3 columns with --columns" in refusal(logctl, path, *options)
    logctl("append", "run.log", path, "--columns", "step,clock,heat")
    assert rows_of(logctl) == series([0, 1, 2], clock=[0, 2, 4], heat=[7.5, 7.25, 7.125])


@pytest.mark.parametrize("source, message", [
    ("several_tables.csv", "holds several tables, and the second begins on line 8"),
    ("grid.dump", "this is a `dump grid`"),
    ("epochs_b.jsonl", ':4: the object has no member "step"'),
    ("t,id,x\n0,1,2\nt,y\n1,3\n", "holds several tables"),
    ("# step gap\n0 1\n# step twist\n1 2\n", "may be a new header"),
    ("step a b\n0 1 2\nrestart at step\n1 2 3\n", ':3: the tick "restart"'),
    (",t,x\nfox,0,1\n", 'column 1 has no name, but holds "fox"'),
    ("time,v\n2026-03-04T24:00:01,1\n", "no ISO 8601 date"),
])
def test_what_cannot_be_kept_is_refused(logctl, tmp_path, source, message):
    (tmp_path / "in").write_text(source if "\n" in source else (INPUTS / source).read_text())
    assert message in refusal(logctl, "in")


@pytest.mark.parametrize("how", ["new", "continued", "piped"])
@pytest.mark.parametrize("change", [10, 150000])
def test_a_header_changes_in_either_half_of_a_long_file(logctl, tmp_path, how, change):
    text = ("# step a:f64 b:f64\n" + "".join(f"{t} 1 2\n" for t in range(1, change))
            + "# step b:f64 a:f64 c\n" + "".join(f"{t} 4 3 x\n" for t in range(change, 160000)))
    (tmp_path / "in").write_text(text)
    if how == "continued":
        logctl("append", "run.log", input="step,a,b\n0,1,2\n")
    logctl("append", "run.log", "-" if how == "piped" else "in", input=text)
    assert rows_of(logctl, "--from", change - 1, "--to", change) == series(
        [change - 1, change], a=[1, 3], b=[2, 4], c=[None, "x"])


def test_walls_make_a_difference(logctl):
    for side in "ab":
        logctl("append", f"{side}.log", INPUTS / f"walls_{side}.dump")
    done = logctl("bisect", "a.log", "b.log", check=False)
    assert done.returncode == 1 and "box.boundary" in done.stdout
    assert rows_of(logctl, "--table", "box", log="b.log")[0]["boundary"] == "pp pp ff"


def test_a_frame_with_all_its_atoms_needs_no_line_end(logctl):
    logctl("append", "run.log", INPUTS / "no_last_line_end.dump")
    assert rows_of(logctl, "--table", "atom") == [{"tick": 0, "rid": 1, "x": .25}]
    assert json.loads(logctl("info", "run.log", "--json").stdout)["may_be_cut"]


def test_extended_xyz_has_its_types(logctl):
    logctl("append", "run.log", INPUTS / "typed.xyz")
    assert [row["move_mask"] for row in rows_of(logctl, "--table", "atom")] == [True, False]
    text = logctl("materialize", "run.log", "--table", "frame", "--format", "jsonl").stdout
    frame = json.loads(text)
    assert frame == {"tick": 0, "rid": 0, "Lattice": [[9, 0, 0], [0, 9, 0], [0, 0, 9]],
                     "energy": -1.5, "pbc": [True, True, False], "conv": True, "name": 'a "b" c',
                     "m": [[1, 2], [3, 4]]}
    assert frame["conv"] is True


def test_checksums_part_where_they_differ(logctl):
    assert "--type sum=str" in logctl("append", "b.log", INPUTS / "checksums_b.csv").stderr
    for side in "ab":
        logctl("append", f"{side}.log", INPUTS / f"checksums_{side}.csv", "--overwrite",
               "--type", "sum=str")
    assert "tick 3" in logctl("bisect", "a.log", "b.log", check=False).stdout
