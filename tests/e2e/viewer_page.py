"""The viewer, used in a browser: what it shows is what materialize and bisect print."""
import csv
import io
import json
import subprocess
from contextlib import ExitStack

import pytest
from browser import Browser, serve, until
from selenium.webdriver import Keys

MARKUP = "</script><img src=x onerror=alert(1)><b id=planted>&amp;"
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
def test_two_runs_open_at_the_verdict_and_its_phase(view, runs, rows, logctl, way):
    verdict = json.loads(logctl("bisect", "a.log", "b.log", "--json", check=False).stdout)
    tick, cell = verdict["tick"], verdict["phase"]["differences"][0]
    page = view("a.log", "b.log", way=way)
    page.is_at(tick)
    page.shows("#verdict", f"tick {tick}")
    page.shows("#verdict", verdict["system"])
    assert page.text("#verdict-text") == logctl("bisect", "a.log", "b.log", check=False).stdout
    assert page.find("#rid").get_attribute("value") == cell["rid"]

    def after(phase):
        page.find_element("xpath", f"//*[@id='phases']/button[.='{phase}']").click()

    before, now = (rows(at)[cell["rid"]] for at in (tick - 1, tick))
    after(verdict["system"])
    until(lambda: [cells(page, side).get("energy") for side in (1, 2)], [cell["a"], cell["b"]])
    page.press(",")
    until(lambda: cells(page, 1) == cells(page, 2) and cells(page).get("x"), now["x"])
    after("food_spawn")
    until(lambda: cells(page).get("x"), before["x"])
    page.press(".")
    until(lambda: cells(page).get("x"), now["x"])
    assert before["x"] != now["x"]


@both_ways
def test_tolerances_move_the_verdict_and_a_reload_keeps_the_view(view, rows, logctl, way):
    """Row 2's y drifts tenfold at each tick from 3, and row 1's heat jumps at 14."""
    for log, wrong in ("a.log", 0), ("b.log", 1):
        logctl("append", log, input="tick,id,x:f64,y:f64,heat:f64\n" + "".join(
            f"{tick},1,{tick},0,{wrong * (tick >= 14) * 1e9}\n"
            f"{tick},2,{tick},{1 + wrong * (tick >= 3) * 10.0 ** (tick - 12)},0\n"
            for tick in range(20)))
    page, options, ticks = view("a.log", "b.log", way=way), [], []
    page.is_at(3)
    for name, value in ("abs", "5e-4"), ("ignore", "y"):
        options += [f"--{name}", value]
        verdict = json.loads(
            logctl("bisect", "a.log", "b.log", "--json", *options, check=False).stdout)
        ticks.append(tick := verdict["tick"])
        page.type(f"#{name}", value)
        page.shows("#verdict-headline", f"tick {tick}")
        page.is_at(tick)
        until(lambda: cells(page, 2), rows(tick, log="b.log")[verdict["largest"]["rid"]])
    assert ticks == [9, 14]

    page.type("#tick", 16)
    page.type("#rid", 2)
    until(lambda: "tick=16" in page.current_url and "rid=2" in page.current_url)
    page.refresh()
    page.is_at(16)
    page.shows("#verdict-headline", "tick 14")
    until(lambda: cells(page, 2), rows(16, log="b.log")["2"])
    page.type("#abs", "much")
    page.shows("#error", "much")


def test_a_click_picks_the_point_under_it(view, rows, logctl):
    logctl("append", "a.log", input="tick,id,x,y\n0,ant,-5,-5\n0,bee,0,0\n0,cow,5,5\n")
    page = view("a.log")
    page.click_at("#world", 0, 0)
    until(lambda: page.find("#rid").get_attribute("value"), "bee")
    until(lambda: cells(page), rows(0)["bee"])


@both_ways
def test_a_table_without_positions_sorts_and_its_markup_stays_text(view, logctl, way):
    text = io.StringIO()
    csv.writer(text).writerows([["tick", "id", "gold", MARKUP], [0, "a", 9, "x"],
                                [0, MARKUP, 10, MARKUP], [0, "c", -1, "y"]])
    logctl("append", "<i id=planted>.log", "--meta", f"note={MARKUP}", input=text.getvalue())
    page = view("<i id=planted>.log", way=way)
    assert not page.find("#world").is_displayed()
    page.find_element("xpath", "//*[@id='rows']//button[contains(., 'gold')]").click()
    until(lambda: page.table("#rows")[1:],
          [["c", "-1", "y"], ["a", "9", "x"], [MARKUP, "10", MARKUP]])
    page.find_elements("css selector", "#rows tr[data-rid]")[2].click()
    until(lambda: cells(page), {"gold": "10", MARKUP: MARKUP})
    assert MARKUP in page.text("#meta") and "<i id=planted>" in page.text("#runs")
    assert page.find_elements("css selector", "#planted, img") == []


def test_a_cell_of_a_grid_is_named_by_its_place(view, rows, logctl, write_scene):
    logctl("append", "a.log", input=write_scene("colony", text=False).stdout, text=False)
    page = view("a.log", at="#table=pher&tick=4")
    assert page.find("#world").is_displayed()
    page.type("#rid", "[2,1]")
    until(lambda: cells(page), *rows(4, "--table", "pher", "--rids", "[2,1]").values())


def test_events_show_at_their_tick(view, run, rows):
    tick = next(tick for tick in range(1, 60) if rows(tick, "--table", "eaten"))
    page = view("a.log", at=f"#tick={tick}")
    page.shows("#events", "eaten")
    until(lambda: all(event["time"] in page.text("#events")
                      for event in rows(tick, "--table", "eaten").values()))


def test_a_large_table_is_thinned_and_says_so_but_keeps_the_chosen_row(view, logctl):
    logctl("append", "a.log", input="tick,id,x,y\n" + "".join(
        f"0,{rid},{rid % 400},{rid // 400}\n" for rid in range(160_000)))
    page = view("a.log", at="#rid=1203")
    page.shows("#notice", "160,000 rows · thinned to ")
    until(lambda: cells(page), {"x": "3", "y": "3"})


def test_a_nan_is_reported(view, logctl):
    logctl("append", "a.log", input="tick,id,x:f32,y:f32\n0,1,0,0\n0,2,nan,1\n0,3,1,1\n")
    view("a.log").shows("#notice", "NaN")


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
    page.is_at(3)
    until(lambda: cells(page), {"x": "3", "y": "9"})


@both_ways
def test_an_empty_log_says_so(view, logctl, way):
    logctl("append", "a.log", input="tick,id,x:f32\n")
    view("a.log", way=way).shows("#empty", "no ticks")


def test_damage_is_shown_and_the_ticks_before_it_still_are(view, rows, logctl, tmp_path):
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
    page.type("#tick", 1)
    page.shows("#error", "hurt.log")
    page.type("#tick", 0)
    page.is_at(0)
    assert not page.find("#error").is_displayed()
