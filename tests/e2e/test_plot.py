"""logctl plot: the points that it keeps, and both ways of drawing them."""
import json
import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def lines(logctl):
    return lambda *args: json.loads(logctl("plot", "run.log", "--json", *args).stdout)["lines"]


def record_series(logctl, points, column="x"):
    logctl("append", "run.log", input=f"tick,{column}\n" + "".join(f"{t},{v}\n" for t, v in points))


def labels(svg, anchor):
    return [text for text in svg.iter(SVG + "text") if text.get("text-anchor") == anchor]


def strokes(svg):
    return [path.get("d") for path in svg.iter(SVG + "path") if path.get("fill") == "none"]


def test_counts_and_statistics_agree_with_numpy(logctl, lines):
    random = np.random.default_rng(5)
    frames = {3 * tick: random.integers(-99, 99, random.integers(2, 9)) for tick in range(50)}
    logctl("append", "run.log", input="tick,id,hp:i16\n" + "".join(
        f"{tick},{rid},{hp}\n" for tick, values in frames.items() for rid, hp in enumerate(values)))
    assert lines() == {"rows": [[tick, len(values)] for tick, values in frames.items()]}
    assert lines("--key", "hp") == {
        name: [[tick, getattr(values, name)()] for tick, values in frames.items()]
        for name in ("max", "mean", "min")}
    assert lines("--key", "entity.hp", "--rid", 1, "--from", 4, "--to", 9) == {
        "value": [[6, frames[6][1]], [9, frames[9][1]]]}


def test_a_long_run_stays_small_and_keeps_its_spikes(logctl, lines, tmp_path):
    values = np.random.default_rng(1).integers(0, 100, 200_000)
    values[[77_777, 123_457]] = 5000, -3000
    record_series(logctl, enumerate(values))
    points = lines("--key", "x")["value"]
    assert len(points) <= 4096 and [77_777, 5000] in points and [123_457, -3000] in points
    assert (points[0][0], points[-1][0]) == (0, 199_999)
    assert all(values[tick] == value for tick, value in points)
    assert all(before[0] < after[0] for before, after in zip(points, points[1:]))
    logctl("plot", "run.log", "--key", "x", "-o", "x.svg")
    assert (tmp_path / "x.svg").stat().st_size < 60_000


def test_absent_and_infinite_values_break_the_line(logctl, lines):
    logctl("append", "run.log", input="tick,id,x,lit:tag\n"
           "0,car1,1,1\n1,car2,7,\n2,car1,2,\n3,car1,inf,1\n3,car2,0,1\n4,car1,3,\n")
    assert lines("--key", "x", "--rid", "car1")["value"] == [[0, 1], None, [2, 2], None, [4, 3]]
    assert lines("--key", "lit")["rows"] == [[0, 1], [1, 0], [2, 0], [3, 2], [4, 0]]
    assert "not drawn: 1, the first at tick 3" in logctl("plot", "run.log", "--key", "x").stderr


def test_each_key_has_a_chart_and_each_run_a_line(logctl):
    logctl("append", "a.log", input="tick,id,x,y\n0,1,1,10\n0,2,3,10\n1,1,5,20\n1,2,7,40\n")
    logctl("append", 'b"<.log', input="tick,id,y,x\n1,1,8,2\n4,1,9,3\n")
    command = "plot", "a.log", 'b"<.log', "--key", "x,y"
    x, y = json.loads(logctl(*command, "--json").stdout)
    assert x == {"title": "mean of entity.x", "from": 0, "to": 4,
                 "lines": {"a.log": [[0, 2], [1, 6]], 'b"<.log': [[1, 2], [4, 3]]}}
    assert y["lines"] == {"a.log": [[0, 10], [1, 30]], 'b"<.log': [[1, 8], [4, 9]]}
    svg = ET.fromstring(logctl(*command, "-o", "-").stdout)
    assert [text.text for text in labels(svg, "start")] == [
        "mean of entity.x", "a.log", 'b"<.log', "mean of entity.y", "a.log", 'b"<.log']
    assert 'mean of entity.y: a.log, b"<.log\n' in logctl(*command).stdout
    assert json.loads(logctl("plot", "a.log", "--key", "y", "--key", "x", "--json").stdout) == [
        json.loads(logctl("plot", "a.log", "--key", key, "--json").stdout) for key in "yx"]


def test_a_comma_may_be_part_of_a_name(logctl, lines):
    record_series(logctl, [(0, 1)], '"a,b"')
    assert lines("--key", "a,b") == {"value": [[0, 1]]}


def test_ticks_with_a_nan_are_marked(logctl):
    """The other row keeps the lines whole, so only the marks can show it."""
    bad = {20: "inf", **dict.fromkeys(range(60, 81), "nan")}
    logctl("append", "run.log", input="tick,id,x:f64\n" + "".join(
        f"{tick},1,{tick}\n{tick},2,{bad.get(tick, 0)}\n" for tick in range(101)))
    command = "plot", "run.log", "--key", "x"
    assert json.loads(logctl(*command, "--json").stdout)["not_finite"] == {
        "mean": [[20, 1], None, *([tick, 1] for tick in range(60, 81))]}

    svg = ET.fromstring(logctl(*command, "-o", "-").stdout)
    x = {text.text: float(text.get("x")) for text in labels(svg, "middle")}
    shading = svg.find(SVG + "path[@class='not-finite']").get("d")
    edges = re.findall(r"M([\d.]+) [\d.]+V[\d.]+H([\d.]+)", shading)
    assert np.array(edges, float) == pytest.approx(
        np.array([[x["20"], x["20"]], [x["60"], x["80"]]]), abs=1.2)

    _, caption, marks, *_, axis, _, _ = logctl(*command).stdout.splitlines()
    columns = [column for column, c in enumerate(axis) if c == "┬"]
    assert "first at tick 20" in caption
    assert [column for column, c in enumerate(marks) if c == "×"] == [
        columns[2], *range(columns[6], columns[8] + 1)]


def test_a_key_that_is_always_nan_is_still_marked(logctl):
    record_series(logctl, [(3, "nan"), (4, "nan")], "x:f64")
    for output in [], ["-o", "-"]:
        assert "first at tick 3" in logctl("plot", "run.log", "--key", "x", *output).stdout


def test_damage_leaves_a_gap_that_is_named(logctl, ecosim, tmp_path):
    def plot(name):
        done = logctl("plot", name, "--key", "energy", "--json", check=False)
        return done, json.loads(done.stdout)["lines"]["mean"]

    ecosim("--creatures", 1000, "--ticks", 1000, "--log", "run.log")
    sound, whole = (tmp_path / "run.log").read_bytes(), plot("run.log")[1]
    starts, resumed = set(), False
    # A large record begins just after the header of a page.
    for at in [at for at in range(16, len(sound), 4096) if sound[at:at + 4] == b"\x89LGC"]:
        (tmp_path / "hurt.log").write_bytes(sound[:at + 20] + bytes(100) + sound[at + 120:])
        done, left = plot("hurt.log")
        gaps = [range(int(first), int(last) + 1) for first, last
                in re.findall(r"ticks (\d+) to (\d+) are not drawn: hurt.log", done.stderr)]
        assert done.returncode == (2 if gaps else 0)
        assert [point for point in left if point] == [
            point for point in whole if not any(point[0] in gap for gap in gaps)]
        starts |= {gap[0] for gap in gaps}
        resumed |= None in left
    assert 0 in starts and resumed


def test_svg_points_lie_level_with_their_labels(logctl):
    record_series(logctl, [(0, 10), (50, 30), (100, 20)])
    svg = ET.fromstring(logctl("plot", "run.log", "--key", "x", "-o", "-").stdout)
    x = {text.text: float(text.get("x")) for text in labels(svg, "middle")}
    y = {text.text: float(text.get("y")) - 4 for text in labels(svg, "end")}
    (stroke,) = strokes(svg)
    assert [float(number) for number in stroke[1:].split()] == pytest.approx(
        [x["0"], y["10"], x["50"], y["30"], x["100"], y["20"]], abs=0.11)


def test_the_terminal_chart_rises_from_corner_to_corner(logctl):
    record_series(logctl, [(tick, tick / 10) for tick in range(101)])
    title, *rows, _, ticks, _ = logctl("plot", "run.log", "--key", "x").stdout.splitlines()
    assert title == "entity.x" and rows[0].startswith("10 ┤") and rows[-1].startswith(" 0 ┤")
    ends = [len(row) for row in rows]
    assert ends[0] == 80 and ends[-1] < 12 and ends == sorted(set(ends), reverse=True)
    assert ticks.split() == [str(tick) for tick in range(0, 101, 10)]


@pytest.mark.parametrize("points", [
    [(7, 0)],
    [(0, -2.5), (1, -2.5)],
    [(0, 1), (1, 1.0000000000000002)],
    [(0, 0), (1, 5e-324)],
    [(0, -1.7e308), (2**64 - 1, 1.7e308)],
    [(2**64 - 3, 1), (2**64 - 1, 2)],
])
def test_extreme_ticks_and_values_get_distinct_labels(logctl, points):
    record_series(logctl, points, "x:f64")
    svg = ET.fromstring(logctl("plot", "run.log", "--key", "x", "-o", "-").stdout)
    marks = [text.text for text in labels(svg, "end")]
    assert 2 <= len(marks) == len(set(marks)) and "n" not in strokes(svg)[0]
    drawn = logctl("plot", "run.log", "--key", "x").stdout
    assert max(map(len, drawn.splitlines())) <= 80 and any("⠀" < c <= "⣿" for c in drawn)


def test_names_stay_text(logctl):
    name = "</title><b>&amp;\x1b[2J\uffff"
    record_series(logctl, [(0, 1)], name)
    svg = ET.fromstring(logctl("plot", "run.log", "--key", name, "-o", "-").stdout)
    assert svg.find(SVG + "title").text == "entity.</title><b>&amp;\\u001b[2J\\uffff"
    assert "\x1b" not in logctl("plot", "run.log", "--key", name).stdout


@pytest.mark.parametrize("args, message", [
    ("--key y", 'no key "y"'),
    ("--key x,y", 'no key "y"'),
    ("run.log " * 6, "room for 6 logs"),
    ("--table food", 'no table "food"'),
    ("--key name", "holds strings"),
    ("--rid 1", "--rid needs --key"),
    ("--key x --rid one", "whole numbers"),
    ("--key x --rid 2", "entity.x, rid 2 has no value"),
    ("--from 9", "spans ticks 0 to 0"),
    ("-o out.png", "writes SVG"),
    ("-o run.log", "the log being read"),
])
def test_mistakes_are_explained_and_leave_no_file(logctl, tmp_path, args, message):
    logctl("append", "run.log", input="tick,id,x,name\n0,1,5,ant\n")
    done = logctl("plot", "run.log", "-o", "out.svg", *args.split(), check=False)
    assert done.returncode == 2 and message in done.stderr
    assert not list(tmp_path.glob("out.*"))
