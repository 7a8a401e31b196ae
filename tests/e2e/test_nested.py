"""Nested JSON Lines and OpenFOAM's bracketed vectors, each from a file and from a pipe."""
import json
from pathlib import Path

import pytest

INPUTS = Path(__file__).parent.parent / "inputs"


@pytest.fixture(params=["file", "pipe"])
def append(request, logctl, tmp_path):
    def run(data, *options, check=True):
        if isinstance(data, list):
            data = "".join(json.dumps(line) + "\n" for line in data)
        data = data.read_text() if isinstance(data, Path) else data
        if request.param == "file":
            (tmp_path / "input").write_text(data)
            options, data = ("input", *options), None
        done = logctl("append", "run.log", *options, input=data, check=check)
        assert check or done.returncode == 2
        return done.stderr
    return run


def rows(logctl, table="entity"):
    """Each row's values as a list, and a tick with no rows as [tick]."""
    text = logctl("materialize", "run.log", "--table", table, "--format", "jsonl").stdout
    return [list(json.loads(line).values()) for line in text.splitlines()]


def names(logctl, table="entity"):
    text = logctl("materialize", "run.log", "--table", table, "--format", "jsonl").stdout
    return list(json.loads(text.splitlines()[0]))[2:]


def metadata(logctl):
    return json.loads(logctl("info", "run.log", "--json").stdout)["metadata"]


def test_objects_are_keys_and_arrays_are_vectors_and_tables(append, logctl):
    append(INPUTS / "nested.jsonl")
    assert (names(logctl), rows(logctl)) == (["ball.x", "ball.y"], [[0, 0, 1, 2]])
    assert (names(logctl, "players"), rows(logctl, "players")) == (["pos"], [[0, 4, [0, 1]]])
    assert metadata(logctl) == {"type": "header", "seed": "3"}


def test_arrays_grow_and_shrink(append, logctl):
    arrays = [[], [1], [1, None, 3], [4], None, [None]]
    append([{"t": t, "n": 1, "a": a} for t, a in enumerate(arrays)])
    none = [None] * 3
    assert [row[3] for row in rows(logctl)] == [
        none, [1, None, None], [1, None, 3], [4, None, None], none, none]


def test_arrays_of_arrays(append, logctl):
    append([{"t": 0, "m": [[1, 2], [3, 4]], "ragged": [[1], [2, 3]], "mixed": [1, "a", {"b": 2}]},
            {"t": 1, "m": [None, [5]]}])
    assert names(logctl) == ["m", "ragged[0]", "ragged[1]", "mixed[0]", "mixed[1]", "mixed[2].b"]
    assert rows(logctl)[0] == [0, 0, [[1, 2], [3, 4]], [1], [2, 3], 1, "a", 2]
    assert rows(logctl)[1][2] == [[None, None], [5, None]]


def test_an_array_that_outgrows_its_inner_size_loses_nothing(append, logctl):
    assert "does not fit the shape" in append([{"t": 0, "m": [[1]]}, {"t": 1, "m": [[2, 3]]}])
    assert [row[2:] for row in rows(logctl)] == [[[[1]], [None, None]], [[[None]], [2, 3]]]


def test_types_of_components(append, logctl):
    append([{"t": 0, "a": [None, 2**62 + 1], "b": [1, 2], "c:u8": [3], "d": [1, "x"]}],
           "--type", "b=f32")
    assert logctl("materialize", "run.log", "--typed").stdout.startswith(
        "tick,rid,a[0]:i64,a[1]:i64,b[0]:f32,b[1]:f32,c[0]:u8,d[0]:f64,d[1]:str\n")


def test_elements_come_and_go(append, logctl):
    append([{"t": 0, "p": [{"id": 7, "x": 1}, None, {"id": 9}]}, {"t": 1, "p": []},
            {"t": 2, "p": [{"x": 2, "id": 9}]}, {"t": 3}])
    assert rows(logctl, "p") == [[0, 7, 1, None], [0, 9, None, True], [1], [2, 9, 2, None], [3]]
    append([{"t": 4, "p": [{"id": 1, "x": 1}]}])
    append([{"t": 5, "p": []}])
    assert rows(logctl, "p")[-2:] == [[4, 1, 1, None], [5]]


def test_inner_arrays_carry_their_owners_rid(append, logctl):
    note = append([{"t": 0, "w": {"teams": [{"id": "red", "n": 1, "men": [{"x": 1}, {"x": 2}]},
                                            {"id": "blue", "n": 2, "men": [None, {"x": 3}]}]}}])
    assert "numbered from 0" in note
    assert sorted(rows(logctl, "w_teams_men")) == [
        [0, "blue/1", 3], [0, "red/0", 1], [0, "red/1", 2]]


@pytest.mark.parametrize("options, expected", [
    (["--no-rid"], [[0, 0, 4, 8], [0, 1, 4, 9]]), (["--rid-column", "n"], [[0, 8, 4], [0, 9, 4]])])
def test_repeated_ids_name_the_ways_on(append, logctl, options, expected):
    lines = [{"t": 0, "hits": [{"id": 4, "n": 8}, {"id": 4, "n": 9}]}]
    assert options[0] in append(lines, check=False)
    append(lines, *options)
    assert rows(logctl, "hits") == expected


def test_an_inner_id_is_the_rid_only_when_named(append, logctl):
    append([{"h": {"n": 5}, "ball": {"owner_id": 3}}], "--tick-column", "h.n")
    assert rows(logctl) == [[5, 0, 3]]


def test_metadata_replaces_nothing(append, logctl):
    lines = [{"type": "head", "dt": 0.1, "size": [1, 2]}, {"t": 0, "x": 1}, {"type": "foot"}]
    append(lines)
    append(lines, "--resume")
    assert metadata(logctl) == {
        "type": "head", "input.dt": "0.1", "size": "[1, 2]", "type#2": "foot"}


@pytest.mark.parametrize("lines, options, cause", [
    ([{"t": 0, "id": 1, "x": 1}, {"id": 1, "y": 2}], [], "those of a row"),
    ([{"t": 0, "p": [{"x": 1}]}, {"p": [{"x": 2}]}], [], "those of a row"),
    ([{"time": 0, "seed": 1}, {"frame": 0, "x": 2}], [], "--tick-column"),
    ([{"x": 1}, {"x": 2}], [], "--tick-by-line"),
    ([{"t": 0, "x": 1}] + [{"y": 2}] * 1001, [], "too many"),
    ([{"t": 0, "p": [{"id": 1, "x": 1}, {"x": 2}]}], [], "element 1 of p has no id"),
    ([{"t": 0, "a": [1, 2]}, {"t": 1, "a": [1]}], ["--mode", "delta"], "--mode frame"),
    ([{"t": 0, "x": 1, "entity": [{"y": 1}]}], [], "--table"),
    ([{"t": 0, "a": {"b": 1}, "a.b": 2}], [], "two columns"),
    ([{"t": 0, "a": [0] * 70000}], [], "65536 keys"),
    ([{"t": 0, "rid": 1, "key": "a.x", "val": []}], ["--format", "triples"], "one value"),
    ('{"t":0,"a":' + "[" * 10000 + "\n", [], "32 deep")], ids=range(12))
def test_what_would_lose_data_is_refused(append, lines, options, cause):
    assert cause in append(lines, *options, check=False)


@pytest.mark.parametrize("text, byte", [
    (INPUTS / "not_json.jsonl", 22), ('{"t":0,"x":1,}', 14), ('{"t":0,"x":[1,]}', 15),
    ('{"t":0,"x":007}', 12), ('{"t":0,"x":-}', 12), ('{"t":0,"x":1e}', 12),
    ('{"t":0,"x":[1 2]}', 15), ('{"t":0,"x":{"y"}}', 16), ('{"t":0,"x":[[1]', 16)])
def test_what_is_not_json_is_refused_with_its_place(append, text, byte):
    assert f":1: at byte {byte}: " in append(text, check=False)


@pytest.mark.parametrize("typed", [[], ["--typed"]])
def test_exported_json_reads_back(append, logctl, typed):
    append([{"t": 0, "id": 3, "m": [[1, 2], [3, None]], "v": [0.5, -0.0], "s": "a\udcff"},
            {"t": 1}, {"t": 2, "id": 4, "s": "é"}])
    assert rows(logctl)[0][-1] == "a\udcff"
    text = logctl("materialize", "run.log", "--format", "jsonl", *typed).stdout
    logctl("append", "back.log", input=text)
    assert logctl("hash", "back.log").stdout == logctl("hash", "run.log").stdout


def test_forces(append, logctl):
    append(INPUTS / "forces_in_brackets.dat")
    assert names(logctl) == ["lift.a", "lift.b", "drag.a", "drag.b"]
    assert rows(logctl) == [[10, 0, [1.5, 2, 0], [0.5, 0, 0], [7, 8, 0], [0, 0, 1]],
                            [20, 0, [1.6, 2, 0], [0.4, 0, 0], [7, 9, 0], [0, 0, 1]]]


def test_forces_under_a_title_are_not_taken_for_text(append, logctl):
    text = "Loads\n" + (INPUTS / "forces_in_brackets.dat").read_text()
    assert "--format openfoam" in append(text, check=False)
    append("#" + text, "--format", "openfoam")
    assert names(logctl) == ["lift.a", "lift.b", "drag.a", "drag.b"]


def test_probes(append, logctl):
    append(INPUTS / "probes_U")
    assert rows(logctl) == [[1, 0, [0.5, 0.25, 0]], [2, 0, [0.6, 0.35, 0]]]


PROBES = "# Probe 0 (0 0 0)\n# Probe 2 (1 0 0)\n"


@pytest.mark.parametrize("text, options, columns, expected", [
    ("# CofR : (0 0 0)\n#\n# Time\t(f_x f_y)\tU\r\n0.5\t(1 2)\t(3 4)\r\n", ["--dt", "0.5"],
     ["f_x", "f_y", "U"], [[1, 0, 1, 2, [3, 4]]]),
    ("# Time f(p, v) m(p, v)\n1 (((1 2) (3 4)) ((5 6) (7 8)))\n", [],
     ["f.p", "f.v", "m.p", "m.v"], [[1, 0, [1, 2], [3, 4], [5, 6], [7, 8]]]),
    ("# Time field max(p) at\n1 mag(U) 2 (3 4)\n", ["--rid-column", "field"],
     ["max(p)", "at"], [[1, "mag(U)", 2, [3, 4]]]),
    ("1 ((1 2) (3 4))\n", ["--columns", "t,m"], ["m"], [[1, 0, [[1, 2], [3, 4]]]]),
    (PROBES + "# Probe 0 2\n# Time\n1 5 6\n", [], ["value"], [[1, 0, 5], [1, 2, 6]]),
    (PROBES + "# Time 0 2\n1 5 6\n", [], ["0", "2"], [[1, 0, 5, 6]]),
    (PROBES + "# Time 0 2\n1 (1 2) (3 4)\n", [], ["value"], [[1, 0, [1, 2]], [1, 2, [3, 4]]])],
    ids=range(7))
def test_headers_of_other_versions(append, logctl, text, options, columns, expected):
    append(text, *options)
    assert (names(logctl), rows(logctl)) == (columns, expected)


@pytest.mark.parametrize("line", ["2 (1 2", "2 (1 2) 3", "2 (1 2 3) 4\n", "2 1 (2 3)\n"])
def test_a_cut_or_changed_row_keeps_the_ticks_before_it(append, logctl, tmp_path, line):
    assert ":3: " in append("# Time U p\n1 (1 2) 3\n" + line, check=False)
    if line.endswith("\n") and (tmp_path / "input").exists():
        assert not (tmp_path / "run.log").exists()  # but a file that is not cut is refused whole
    else:
        assert rows(logctl) == [[1, 0, [1, 2], 3]]


def test_a_header_that_does_not_match_names_the_flag(append):
    assert "--columns" in append("# Time U\n1 (1 2) (3 4)\n", check=False)


def test_probes_after_other_rows_are_refused(append):
    text = "# Time value\n1 2\n# Probe 7\n2 3\n"
    assert "its Probe is empty" in append(text, "--format", "openfoam", check=False)
