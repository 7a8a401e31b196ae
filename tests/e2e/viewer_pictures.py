"""The viewer in a browser: what must stay in sight, and what must not look alike."""
import re

import numpy as np
from random_pairs import U64, Writer
from selenium.webdriver import Keys
from viewer_page import both_ways, browser, cells, view  # noqa: F401

# How many of the picture's pixels have the colour of each dot in the legend.
PIXELS = """const {data} = world.getContext('2d').getImageData(0, 0, world.width, world.height);
    return [...document.querySelectorAll('#legend .dot')].map(dot => {
        const [red, green, blue] = dot.style.background.match(/[0-9]+/g);
        const colour = (red | green << 8 | blue << 16 | 255 << 24) >>> 0;
        return new Uint32Array(data.buffer).filter(pixel => pixel === colour).length})"""


def write_grid(path, *ticks):
    log = Writer(path)
    log.declare("air", {"t": "f64"}, shape=ticks[0].shape)
    for tick, values in enumerate(ticks):
        log.fill("air.t", values)
        log("end_tick", U64(tick))
    log("writer_close")


@both_ways
def test_one_cell_of_a_large_grid_is_seen_at_its_own_size(view, tmp_path, way):  # noqa: F811
    plain = np.zeros((2, 700, 1000))
    odd = plain.copy()
    odd[1, 601, 977] = .5
    write_grid(tmp_path / "a.log", plain, plain)
    write_grid(tmp_path / "b.log", plain, odd)
    page = view("a.log", "b.log", way=way)
    page.press(Keys.ESCAPE)
    page.settle()
    assert page.find("#layer").get_attribute("value") == "1"
    same, differing = page.execute_script(PIXELS)
    assert same > 50000 and 4 <= differing <= 9

    odd[1, 33, 35] = np.nan
    write_grid(tmp_path / "c.log", plain, odd)
    page = view("c.log", way=way, at="#tick=1&layer=1")
    assert page.text("#legend") == "t00.5NaN or infinite"
    assert 4 <= page.execute_script(PIXELS)[0] <= 9
    page.choose("#layer", 0)
    page.choose("#rid", "1,33,35")
    assert cells(page) == {"t": "nan"} and page.find("#layer").get_attribute("value") == "1"
    assert ("Thinning may have left out" in page.text("#row-plots")) == (way == "offline")


@both_ways
def test_strings_that_differ_look_so_and_can_be_typed_as_rids(view, tmp_path, way):  # noqa: F811
    shown = {"a b": "a b", "a  b": '"a  b"', "a b ": '"a b "', "": '""', "–": '"–"',
             "a\nb": r'"a\nb"', r"a\nb": r"a\nb", "a\0b": r'"a\u0000b"', "a\xa0b": r'"a\u00a0b"',
             "\u202eab": r'"\u202eab"', '""': r'"\"\""'}
    for name in "ab":
        log = Writer(tmp_path / f"{name}.log")
        log.declare("t", {"s": "str"}, flags=1)
        log("set_meta", "\u202enote".encode(), name.encode())
        for text in shown:
            log.set("t.s", text.encode() or b"empty", text.encode())
        log("end_tick", U64(0))
        log("writer_close")
    page = view("a.log", "b.log", way=way)
    assert "\u202e" not in page.find("body").text and r"\u202enote" in page.text("#verdict")
    for text, spelling in shown.items():
        page.choose("#rid", spelling if text else "empty")
        assert page.find("#cells td + td").text == spelling


def test_the_timeline_shows_what_was_not_compared_and_no_false_growth(view, logctl):  # noqa: F811
    logctl("append", "a.log", input="tick,id,x:f64\n" + "".join(f"{t},1,0\n" for t in range(11)))
    logctl("append", "b.log", input="tick,id,x:f64\n" + "".join(
        f"{t},1,{.5 + t * 1e-12}\n" for t in range(2, 8)))
    page = view("a.log", "b.log")

    def points(name):
        path = page.find(f"#timeline path.{name}").get_attribute("d")
        return zip(*((float(x), y) for x, y in re.findall(r"([\d.]+) (-?[\d.]+)", path)))

    assert set(next(points("alone"))) == {0, 200, 700, 1000}
    assert len(set(list(points("error"))[1])) == 1
    assert "largest error: up to 0.5," in page.text("#timeline-legend")


def test_the_blame_comes_first_and_a_phone_shows_the_whole_legend(view, ecosim,  # noqa: F811
                                                                  browser):  # noqa: F811
    for name, fault in ("a.log", "none"), ("b.log", "order@5"):
        ecosim("--creatures", 200, "--ticks", 20, "--log", name, "--fault", fault)
    browser.resize(390, 844)
    try:
        page = view("a.log", "b.log")
        assert "guess" in page.find("#verdict-detail > .weighty:first-child").text
        ends = [span.rect["x"] + span.rect["width"]
                for span in page.find_elements("css selector", ".series span")]
        assert len(ends) > 1 and max(ends) <= 390
    finally:
        browser.resize(1024, 768)


def test_a_wide_row_begins_with_the_cell_that_differs(view, logctl):  # noqa: F811
    head = ",".join(f"q{n}" for n in range(40))
    for name, last in ("a.log", 1), ("b.log", 2):
        logctl("append", name, input=f"tick,id,{head}\n0,1,{'0,' * 39}{last}\n")
    rows = view("a.log", "b.log").table("#cells tbody")
    assert rows[:2] == [["q39", "1", "2"], ["q0", "0", "0"]] and len(rows) == 40


def test_far_from_the_origin_the_axes_and_the_saved_camera_stay_exact(view, logctl):  # noqa: F811
    logctl("append", "a.log", input="tick,id,x:f64,y:f64\n" + "".join(
        f"0,{n},{1e9 + n / 1000},{n / 1000}\n" for n in range(3)))
    page = view("a.log")
    page.press("-")
    page.refresh()
    page.settle()
    page.click_at("#world", 0, 0)
    page.settle()
    assert page.find("#rid").get_attribute("value") == "1"
    page.execute_script("""window.labels = [];
        world.getContext('2d').fillText = (text, x, y) => y > world.clientHeight - 7 &&
            x > 6 && x < world.clientWidth && labels.push(+text)""")
    page.choose("#tick", 0)
    labels = page.execute_script("return labels")
    assert len(labels) > 2
    assert all(a != b for a, b in zip(labels, labels[1:]))
