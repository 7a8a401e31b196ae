"""The viewer, used in a browser: its controls, its camera, and logs that change under it.
viewer_pairs.py holds what it shows to what the commands print.
"""
import csv
import io
import json
import subprocess
from contextlib import ExitStack

import pytest
from browser import Browser, serve, until
from selenium.webdriver import Keys

both_ways = pytest.mark.parametrize("way", ["served", "offline"])


@pytest.fixture(scope="session")
def browser():
    with Browser() as browser:
        yield browser


@pytest.fixture
def view(browser, logctl, tmp_path):
    """Opens logs in the browser. A test fails if the page throws or breaks its own policy."""
    with ExitStack() as servers:
        def open_logs(*args, way="served", at="", state="ready"):
            if way == "offline":
                logctl("view", *args, "-o", "page.html")
                address = (tmp_path / "page.html").as_uri()
            else:
                address = servers.enter_context(serve(logctl.path, *args, cwd=tmp_path)).address
            browser.get("about:blank")  # or an address that differs only after # would not load
            browser.open(address + at, state)
            return browser

        yield open_logs
        browser.get("about:blank")
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []


@pytest.fixture
def run(ecosim):
    ecosim("--creatures", 40, "--ticks", 60, "--log", "a.log")


@pytest.fixture
def runs(run, ecosim):
    ecosim("--creatures", 40, "--ticks", 60, "--log", "b.log", "--fault", "ulp@30")


@pytest.fixture
def rows(logctl):
    """What materialize prints: for each rid, the cells that it has."""
    def read(tick, *options, log="a.log"):
        printed = logctl("materialize", log, "--at", tick, *options).stdout
        return {row["rid"]: {column: text for column, text in row.items()
                             if text and not column.startswith(("tick", "rid"))}
                for row in csv.DictReader(io.StringIO(printed)) if row["rid"]}
    return read


def cells(page, side=1):
    """The chosen row, in A or with 2 in B."""
    return page.execute_script("""
        const rows = [...document.querySelectorAll('#cells tr')].map(r => r.querySelectorAll('td'));
        return Object.fromEntries(rows.map(td => [0, arguments[0]].map(i => td[i]?.textContent))
            .filter(([, text]) => text && text !== '–'))""", side)


def picture(page):
    return page.execute_script("return document.querySelector('#world').toDataURL()")


@both_ways
def test_each_way_of_moving_shows_that_ticks_cells(view, run, rows, way):
    page = view("a.log", way=way)
    rid = next(rid for rid in rows(0) if rid in rows(59))
    page.type("#rid", rid)
    pictures = {}
    for move, tick in [(lambda: page.type("#tick", 17), 17),
                       (lambda: page.find("#step-forward").click(), 18),
                       (lambda: page.press(Keys.LEFT), 17),
                       (lambda: page.press(Keys.END), 59),
                       (lambda: page.click_at("#scrub", -page.find("#scrub").size["width"] // 6, 0),
                        20),
                       (lambda: page.find("#first").click(), 0)]:
        move()
        page.is_at(tick)
        until(lambda: cells(page), rows(tick)[rid])
        page.shows("#notice", f"{len(rows(tick))} rows")
        pictures[tick] = picture(page)
    assert len(set(pictures.values())) == len(pictures)


@both_ways
def test_fixed_point_cells_are_shown_as_the_command_shows_them(view, logctl, way):
    logctl("append", "a.log", "--fixed", "a=2^16,b=2^16,c=100,d=2^32,e=3,f=1000001",
           input="tick,id,a,b,c,d,e,f\n0,1,98304,-6554,-300,9223372036854775807,2,100000\n")
    changes = json.loads(logctl("history", "a.log", "--rid", 1, "--json").stdout)["changes"]
    page = view("a.log", way=way)
    page.type("#rid", "1")
    until(lambda: cells(page), {change["key"][-1]: change["after_text"] for change in changes})


@both_ways
def test_play_runs_to_the_end_and_pause_holds(view, run, way):
    page = view("a.log", way=way)
    page.press(Keys.SPACE)
    until(lambda: int(page.data("tick")) > 1)
    page.press(Keys.SPACE)
    page.type("#tick", 50)
    page.is_at(50)
    assert page.find("#play").get_attribute("aria-pressed") == "false"
    page.find("#play").click()
    page.is_at(59)
    until(lambda: page.find("#play").get_attribute("aria-pressed"), "false")


@both_ways
def test_shift_steps_ten_recorded_ticks(view, logctl, way):
    logctl("append", "a.log", input="tick,id,x\n" + "".join(f"{n ** 3},1,{n}\n" for n in range(30)))
    page = view("a.log", way=way, at="#tick=8")
    for key, tick in (Keys.RIGHT, 12 ** 3), (Keys.RIGHT, 22 ** 3), (Keys.LEFT, 12 ** 3):
        page.find("body").send_keys(Keys.SHIFT, key)
        page.is_at(tick)


@both_ways
def test_phases_are_stepped_and_go_there_returns_to_the_blamed_one(view, runs, rows, way):
    page = view("a.log", "b.log", way=way)
    rid = page.find("#rid").get_attribute("value")
    for key, phase, differ in [(",", "next_event", 0), (".", "apply_eat", 1),
                               (Keys.LEFT, "inspect", 0)]:
        page.press(key)
        page.shows("#phases [aria-pressed=true]", phase)
        page.shows("#notice", f"· {differ} differ")
    assert cells(page) == rows(29)[rid]
    page.press(".")
    until(lambda: (page.data("tick"), page.data("phase")), ("30", "0"))
    page.find("#to-divergence").click()
    page.shows("#phases [aria-pressed=true]", "apply_eat")
    assert page.find("#abs").is_displayed() == (way == "served")


def test_tolerances_move_the_verdict_and_a_reload_keeps_the_view(view, rows, logctl):
    """Row 2's y drifts tenfold at each tick from 3, and row 1's heat jumps at 14."""
    for log, wrong in ("a.log", 0), ("b.log", 1):
        logctl("append", log, input="tick,id,x:f64,y:f64,heat:f64\n" + "".join(
            f"{tick},1,{tick},0,{wrong * (tick >= 14) * 1e9}\n"
            f"{tick},2,{tick},{1 + wrong * (tick >= 3) * 10.0 ** (tick - 12)},0\n"
            for tick in range(20)))
    page = view("a.log", "b.log")
    page.is_at(3)
    for name, value, tick in ("abs", "5e-4", 9), ("ignore", "x, y", 14):
        page.type(f"#{name}", value)
        page.shows("#verdict-headline", f"tick {tick}")
        page.is_at(tick)
        page.shows("#notice", "1 differs")

    page.type("#tick", 16)
    page.type("#rid", 2)
    until(lambda: "tick=16" in page.current_url and "rid=2" in page.current_url)
    page.refresh()
    page.is_at(16)
    page.shows("#verdict-headline", "with --abs 5e-4 --ignore x,y")
    until(lambda: cells(page, 2), rows(16, log="b.log")["2"])
    page.type("#abs", "much")
    page.shows("#verdict", "much")


def test_a_click_picks_the_point_under_it(view, rows, logctl):
    logctl("append", "a.log", input="tick,id,x,y\n0,ant,-5,-5\n0,bee,0,0\n0,cow,5,5\n")
    page = view("a.log")
    page.click_at("#world", 0, 0)
    until(lambda: page.find("#rid").get_attribute("value"), "bee")
    until(lambda: cells(page), rows(0)["bee"])


def test_a_click_in_3d_picks_the_point_in_front(view, logctl):
    """Seen along y, `near` covers `far`, whose centre is closer to the click."""
    logctl("append", "a.log",
           input="tick,id,x,y,z\n0,far,0,1,0\n0,near,0.01,-1,0\n0,low,-1,0,-1\n0,high,1,0,1\n")
    page = view("a.log", at="#camera=1_0_0_0_0_-1_1_-1_1_-1_1")
    page.click_at("#world", 0, 0)
    until(lambda: page.find("#rid").get_attribute("value"), "near")


def test_flat_data_opens_flat_and_a_blown_up_tick_leaves_the_camera_alone(view, logctl):
    logctl("append", "a.log", input="tick,id,x,y,z,heat,wet\n" + "".join(
        f"{tick},{n},{n * (1e9 if tick == 1 else 1)},{n % 3},7,{300 + n / 10},"
        f"{'nan' if n == 2 else 0.5}\n" for tick in range(3) for n in range(5)))
    page = view("a.log")
    assert page.find("#key-z").get_attribute("value") == ""
    assert page.text("#legend") == "heat300300.4" and "1 with a NaN" in page.text("#notice")
    before = picture(page)
    page.choose("#tick", 1)
    page.choose("#tick", 2)
    assert picture(page) == before


def test_fit_takes_in_a_row_that_only_b_has(view, logctl):
    for log, more in ("a.log", ""), ("b.log", "0,3,100,100\n"):
        logctl("append", log, input="tick,id,x,y\n0,1,0,0\n0,2,-100,-100\n" + more)
    page = view("a.log", "b.log")
    page.click_at("#world", 0, 0)
    until(lambda: page.find("#rid").get_attribute("value"), "1")


def test_a_category_keeps_its_colour(view, logctl):
    logctl("append", "a.log", input="tick,id,x,y,kind\n0,1,0,0,wolf\n1,1,0,0,wolf\n1,2,1,1,ant\n")
    page, colours = view("a.log"), []
    for tick in 0, 1:
        page.choose("#tick", tick)
        colours += [page.find_element("xpath", "//*[@id='legend']/span[.='wolf']/i")
                    .get_attribute("style")]
    assert colours[0] == colours[1]


@both_ways
def test_more_rows_stay_when_one_is_chosen_and_a_latin_1_rid_survives_a_reload(view, logctl, way):
    logctl("append", "a.log", "--format", "triples", text=False, input=b"tick,rid,key,val\n"
           + b"".join(b"0,caf\xe9%03d,t.gold,%d\n" % (n, n) for n in range(150)))
    page = view("a.log", way=way)
    page.find("#more-rows").click()
    until(lambda: len(page.table("#rows tbody")), 150)
    page.find("#rows tbody tr:nth-child(121)").click()
    until(lambda: "rid=" in page.current_url)
    page.refresh()
    until(lambda: cells(page), {"gold": "120"})
    assert len(page.table("#rows tbody")) == 150


def test_a_cell_of_a_grid_is_named_by_its_place(view, rows, logctl, write_scene):
    logctl("append", "a.log", input=write_scene("colony", text=False).stdout, text=False)
    page = view("a.log", at="#table=pher&tick=4")
    assert page.find("#world").is_displayed()
    page.type("#rid", "[2,1]")
    until(lambda: cells(page), *rows(4, "--table", "pher", "--rids", "[2,1]").values())
    page.type("#rid", "0,9")
    page.shows("#row-note", "no such row")


def test_events_show_at_their_tick(view, run, rows):
    tick = next(tick for tick in range(1, 60) if rows(tick, "--table", "eaten"))
    page = view("a.log", at=f"#tick={tick}")
    page.shows("#events", "eaten")
    until(lambda: all(event["time"] in page.text("#events")
                      for event in rows(tick, "--table", "eaten").values()))


def test_a_phone_has_room_for_the_picture(view, runs, browser):
    browser.resize(390, 844)
    try:
        page = view("a.log", "b.log")
        assert min(page.find("#world").size.values()) > 350
        assert page.execute_script("return document.documentElement.scrollWidth") <= 390
    finally:
        browser.resize(1024, 768)


def test_a_live_log_is_followed(view, logctl, tmp_path):
    def stored():
        return logctl("hash", "a.log", check=False).stdout != ""

    command = [logctl.path, "append", "a.log", "--flush-ms", "10", "--type", "x=f32,y=f32"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, text=True) as writer:
        print("tick,id,x,y\n0,1,0,0\n1,1,1,1", file=writer.stdin, flush=True)
        until(stored)
        page = view("a.log", at="#rid=1")
        assert page.find("#follow").is_selected()
        print("2,1,2,4\n3,1,3,9", file=writer.stdin, flush=True)
        page.is_at(2)
        assert cells(page) == {"x": "2", "y": "4"}
        writer.kill()
    page.shows("#notes", "died")
    logctl("append", "a.log", input="tick,id,x,y\n3,1,3,9\n")
    until(lambda: page.text("#notes"), "")
    page.press(Keys.END)
    until(lambda: cells(page), {"x": "3", "y": "9"})


def test_the_verdict_follows_a_live_run_and_one_that_is_recorded_again(view, logctl, tmp_path):
    text = "tick,id,x:f32\n0,1,0\n1,1,1\n2,1,2\n"
    logctl("append", "a.log", input=text)
    with subprocess.Popen([logctl.path, "append", "b.log", "--flush-ms", "10"], cwd=tmp_path,
                          stdin=subprocess.PIPE, text=True) as writer:
        print(text, end="", file=writer.stdin, flush=True)
        until(lambda: logctl("hash", "b.log", check=False).stdout != "")
        page = view("a.log", "b.log")
        page.shows("#verdict-headline", "So far: The runs are the same")
    until(lambda: page.text("#verdict-headline"), "The runs are the same.")
    logctl("append", "b.log", "--overwrite", input=text.replace("1,1,1", "1,1,5"))
    page.shows("#verdict-headline", "first differ at tick 1")
    (tmp_path / "b.log").write_bytes((tmp_path / "a.log").read_bytes())
    until(lambda: page.text("#verdict-headline"), "The runs are the same.")


@both_ways
def test_an_empty_log_says_so(view, logctl, way):
    logctl("append", "a.log", input="tick,id,x:f32\n")
    view("a.log", way=way).shows("#empty", "no ticks")


def test_damage_is_shown_and_the_ticks_and_plots_before_it_still_are(view, rows, logctl, tmp_path):
    for tick in range(3):
        logctl("append", "a.log", input=f"tick,id,x,y\n{tick},1,{tick},7\n")
    data = bytearray((tmp_path / "a.log").read_bytes())
    record = b"S" + (1).to_bytes(8, "big") + b"\x89LGC"
    assert record in data
    for at in range(len(data)):
        if data.startswith(record, at):
            data[at + len(record) + 40] ^= 0xff
    (tmp_path / "hurt.log").write_bytes(data)
    page = view("hurt.log", at="#tick=0&rid=1")
    until(lambda: cells(page), rows(0)["1"])
    page.shows("#notes", "Ticks 1 to 2 of hurt.log are lost")
    assert len(page.find_elements("css selector", "#row-plots figure")) == 2
    page.type("#tick", 1)
    page.shows("#error", "hurt.log")
    page.press(Keys.END)
    until(lambda: page.find("#tick").get_attribute("value"), "2")
    page.type("#tick", 0)
    page.is_at(0)
    assert not page.find("#error").is_displayed()


@both_ways
def test_a_leap_is_told_and_marked_and_go_there_shows_it(view, logctl, way):
    for log, slip, bug in ("a.log", 0, 0), ("b.log", 1e-15, 0.25):
        logctl("append", log, input="tick,id,x,y\n" + "".join(
            f"{tick},{rid},{(rid + tick) / 7 + slip * (tick >= 5) + bug * (tick >= 30)},{rid / 3}\n"
            for tick in range(41) for rid in range(4)))
    page = view("a.log", "b.log", way=way)
    until(lambda: page.text("#growth").split(":")[0], "The error leaps at tick 30")
    told = logctl("diff", "a.log", "b.log", check=False).stdout.split(" To see")[0]
    assert page.text("#growth").split() == told.split()
    assert page.text(".jump") == "leap" and "left: 75%" in page.find(".jump").get_attribute("style")
    page.is_at(5)
    page.find("#to-jump").click()
    page.is_at(30)
