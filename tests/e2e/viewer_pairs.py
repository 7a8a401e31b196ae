"""Random pairs of logs in a browser: the page, served and offline, shows what bisect, diff, plot
and materialize print. VIEWER_SEEDS=100 tries more, and VIEWER_PICTURES=FOLDER keeps screenshots."""
import csv
import functools
import io
import json
import os
import random
import re

import pytest
from browser import until
from random_pairs import KINDS, MARKUP, Pair
from test_view_server import recorded
from viewer_page import browser, view  # noqa: F401

SHEET = """return [...document.querySelectorAll('#rows tbody tr')].map(row => [...row.cells].map(
    cell => [cell.className, ...[...cell.childNodes].map(node => node.textContent)]))"""
PLOTS = """return Object.fromEntries([...document.querySelectorAll(arguments[0] + ' figure')].map(
    f => [f.querySelector('b').textContent, f.querySelector('span').textContent]))"""
CENTRE = """const {width, height} = world, pixel = (x, y) =>
    world.getContext('2d').getImageData(x, y, 1, 1).data.join();
    return pixel(width / 2, height / 2) !== pixel(width - 1, 1)"""


def legible(text):
    """Of these logs' strings, the page quotes those that are not UTF-8 or that end in a space."""
    return json.dumps(text) if re.search("[\udc80-\udcff]| $", text) else text


class Commands:
    """What the commands print about a pair. Ticks are A's."""

    def __init__(self, logctl, pair):
        self.logctl = functools.partial(logctl, check=False, errors="surrogateescape")
        self.pair, self.options = pair, pair.options
        self.logs = ["a.log", "whole.log" if pair.kind == "headless" else "b.log"]
        self.sound_logs = ["a.log", "whole.log"] if pair.kind == "damaged" else self.logs
        self.text = self.logctl("bisect", *self.logs, *self.options)
        self.verdict = json.loads(self.logctl("bisect", *self.logs, *self.options, "--json").stdout
                                  or "null")
        self.chooses_keys = bool({"--keys", "--ignore"} & set(self.options))
        self.first = int(self.option("--from") or pair.start)
        self.last = min(int(self.option("--to") or 2 ** 64), pair.start + pair.length - 1)

    def option(self, name):
        return self.options[self.options.index(name) + 1] if name in self.options else None

    @functools.cache
    def rows(self, side, table, tick):
        """For each rid, its cells. None if the log cannot give that tick."""
        done = self.logctl("materialize", self.logs[side], "--table", table, "--raw",
                           "--at", tick + side * self.pair.offset)
        return None if done.returncode else {
            legible(row["rid"]): {column: legible(text) for column, text in row.items()
                                  if column != "tick" and not column.startswith("rid")}
            for row in csv.DictReader(io.StringIO(done.stdout)) if row["rid"]}

    @functools.cache
    def differences(self, tick):
        """The cells that differ, as (key, rid). None if the tick is not compared."""
        done = self.logctl("bisect", *self.sound_logs, *self.options, "--from", tick, "--to", tick,
                           "--json", "--limit", 9999)
        if done.returncode == 2:
            return set() if "have no cell" in done.stderr else None
        cells = json.loads(done.stdout)["differences"]
        return {(cell["key"], legible(cell["rid"])) for cell in cells}

    @functools.cache
    def lost(self):
        printed = self.logctl("verify", self.logs[1]).stdout
        return {tick - self.pair.offset
                for first, last in re.findall(r"ticks (\d+) to (\d+) cannot be replayed", printed)
                for tick in range(int(first), int(last) + 1)}

    def spread(self):
        """For each tick that differs, its rows and its largest error."""
        printed = self.logctl("diff", *self.sound_logs, *self.options, "--csv").stdout
        return {int(row["tick"]): row for row in csv.DictReader(io.StringIO(printed))
                if row["rows"] != "0"}

    def values(self, table, column, *more):
        """The least and greatest value in the plots of both runs, and whether one is not finite."""
        charts = [json.loads(printed) for side in (0, 1) if (printed := self.logctl(
            "plot", self.logs[side], "--key", f"{table}.{column}", "--json", *more[2:],
            "--from", more[0] + side * self.pair.offset, "--to", more[1] + side * self.pair.offset
        ).stdout)]
        values = [point[1] for chart in charts for line in chart["lines"].values()
                  for point in line if point]
        return values and [min(values), max(values)], any("not_finite" in c for c in charts)


def rid_of(text, table, commands):
    if table == "heat" and "," in text:
        row, column = map(int, text.split(","))
        return str(row * 7 + column)
    return str(int(text, 16)) if "--hex" in commands.options and table != "shop" else text


def check_verdict(page, commands):
    verdict, shown = commands.verdict, page.text("#verdict")
    if verdict is None:
        assert "no verdict" in shown and commands.text.stderr.split(": ", 1)[1].strip() in shown
        return
    text = commands.text.stdout.replace("whole.log", "b.log")
    if page.current_url.startswith("file:") and {"--keys", "--ignore"} & set(commands.options):
        text = re.sub(r"^Next, .*\n.*\n", "", text, flags=re.M)  # it would name hidden keys
    assert page.text("#verdict-text") == text
    for line in text.splitlines():
        assert line in shown or re.match(r" |[AB]: |.*:$|Cells per key|Events that differ", line)
    headline = page.text("#verdict-headline")
    assert re.search("^The runs .*", text, re.M)[0] in headline
    assert all(word in headline for word in commands.options if word.startswith("--")
               and word not in ("--hex", "--sort"))
    if verdict["largest"]:
        assert page.data("tick") == str(verdict["tick"])
        cell = verdict["largest"]
        table, column = cell["key"].split(".")
        chosen = page.find("#rid").get_attribute("value")
        assert rid_of(chosen, table, commands) == legible(cell["rid"])
        texts = [cell.get(f"{side}_text", cell[side]) for side in "ab"]
        assert [column, *(legible(text or "–") for text in texts)] in page.table("#cells")


def check_phases(page, commands):
    """No row differs before a phase that is proven, or in a shared phase before one that is not."""
    verdict = commands.verdict
    if not verdict or not verdict["phase"] or verdict["blame"] == "scratch":
        return
    if not verdict["largest"]:  # a trail blames a phase, but has no rows to show
        return
    assert verdict["system"] in page.text("#phases .blamed[aria-pressed=true]")
    buttons = page.find_elements("css selector", "#phases button")
    blamed = buttons.index(page.find("#phases .blamed"))
    for table in "body", verdict["largest"]["key"].split(".")[0]:
        page.choose("#table", table)
        for button in buttons[:blamed]:
            page.execute_script("arguments[0].click()", button)
            page.settle()
            assert re.search("· 0 differ|out of step", page.text("#notice")), button.text


def check_timeline(page, commands):
    spread, legend = commands.spread(), page.text("#timeline-legend")
    if commands.verdict is None and not commands.lost():
        assert "cannot tell" in legend or "pruned" not in commands.text.stderr
        return

    def drawn(selector):
        path = page.execute_script(
            "return document.querySelector(arguments[0])?.getAttribute('d') ?? ''", selector)
        ticks = [[commands.first + round(float(x) / 1000 * (commands.last - commands.first))
                  for x in re.findall(r"(?:^|L)([\d.]+)", part)] for part in path.split("M")[1:]]
        return {tick for part in ticks for tick in range(min(part), max(part) + 1)}

    slack = (commands.last - commands.first) // 1024 + ("--common-ticks" in commands.options)
    unread = drawn("#timeline .lost")
    assert len(unread) <= 4 * len(commands.lost()) + 20 * bool(commands.lost())
    for selector, has_cells in ("#timeline .band", True), ("#timeline .hashed", False):
        ticks = {tick for tick, row in spread.items() if bool(row["rows"]) == has_cells}
        near = {tick + step for tick in ticks for step in range(slack + 1)}
        if commands.first < commands.last:
            assert (ticks - unread - drawn(selector), drawn(selector) - near) == (set(), set())
    if not unread and (rows := [int(row["rows"]) for row in spread.values() if row["rows"]]):
        assert f"up to {max(rows):,}" in legend
    errors = [float(row["max_error"]) for row in spread.values() if row["max_error"]]
    if errors and not unread:
        assert float(re.search(r"error: up to (\S+),", legend)[1]) >= max(errors) * .99


def check_sheet(page, commands, table, tick, is_offline):
    page.choose("#table", table)
    page.choose("#tick", tick)
    page.execute_script("document.querySelector('#mode-table').click()")
    page.settle()
    runs = [commands.rows(side, table, tick) for side in (0, 1)]
    if commands.pair.kind == "damaged" and (runs[1] is None or tick in commands.lost()):
        assert ("damage" in page.text("#error") or is_offline and page.data("tick") != str(tick)
                or runs[1] is not None and page.data("tick") == str(tick))
        return
    assert page.data("tick") == str(tick) and page.text("#error") == ""
    differences = commands.differences(tick) if runs[1] is not None else None
    runs[1] = runs[1] or {}
    heads = [head[0] for head in zip(*page.table("#rows thead"))]
    found, rids = set(), set()
    for line in page.execute_script(SHEET):
        rids.add(rid := rid_of(line[0][1], table, commands))
        for column, (marks, *texts) in list(zip(heads, line))[1 + (differences is not None):]:
            printed = [run[rid].get(column, "") for run in runs if rid in run]
            for text, whole in zip(texts, printed):
                assert text.strip("–") == whole or text[0] == "…" and whole.endswith(text[1:])
            assert len(set(texts)) == len(texts) or commands.pair.kind == "clash"
            found |= {(f"{table}.{column}", rid)} if marks == "differs" else set()
    assert rids == runs[0].keys() | runs[1].keys()
    notice = page.text("#notice")
    assert ("not compared" in notice) == (differences is None)
    if differences is not None:
        assert found == {cell for cell in differences if cell[0].startswith(f"{table}.")}
        assert f"· {len({rid for _, rid in found})} differ" in notice
    if not commands.chooses_keys:
        odd = sum(any(re.match("-?(nan|inf)$", text) for text in row.values())
                  for row in runs[0].values())
        assert (f"· {odd} in A with a NaN" in notice) == (odd > 0)


def check_plots(page, commands, held):
    """The row 2^64 - 1 lives for one tick, and has a spike in x."""
    page.choose("#tick", held[0])
    page.choose("#table", "body")
    page.execute_script("document.querySelector('#mode-table').click()")
    for box, rid in ("#plots", 3), ("#row-plots", 3), ("#row-plots", 2 ** 64 - 1):
        page.choose("#rid", rid)
        page.settle()
        plots = page.execute_script(PLOTS, box)
        for column in {"x", "a_f32"} & set(page.table("#rows thead")[0]):
            row = ["--rid", rid] * (box != "#plots")
            ends, is_odd = commands.values("body", column, *held, *row)
            assert (column in plots) == bool(ends or is_odd)
            assert ("NaN" in plots.get(column, "")) == is_odd
            if ends:
                shown = re.findall(r"-?\d[\d.]*(?:e-?\d+)?", plots[column])
                assert [float(shown[0]), float(shown[-1])] == pytest.approx(
                    ends, rel=1e-6, abs=(ends[1] - ends[0]) / 20)


def check_large(page, commands, tick):
    page.choose("#table", "crowd")
    page.choose("#tick", tick)
    page.settle()
    wrong = {rid for key, rid in commands.differences(tick) if key == "crowd.wealth"}
    assert re.match(rf"200,000 rows · thinned to \S+ · {len(wrong)} differ", page.text("#notice"))
    page.find("#mode-table").click()
    page.settle()
    assert {row[0] for row in page.table("#rows tbody")[:len(wrong)]} == wrong
    rows = commands.rows(0, "crowd", tick)
    by_wealth = sorted(rows, key=lambda rid: int(rows[rid]["wealth"]))
    for order in by_wealth, by_wealth[::-1]:
        page.find_element("xpath", "//*[@id='rows']//button[.='wealth']").click()
        page.settle()
        assert [row[0] for row in page.table("#rows tbody")] == order[:100]
    page.choose("#table", "cube")
    for layer in 0, 1, 79:
        page.choose("#layer", layer)
        page.settle()
        assert page.execute_script(CENTRE)


@pytest.mark.parametrize("seed", range(int(os.environ.get("VIEWER_SEEDS", len(KINDS)))))
def test_the_page_shows_what_the_commands_print(view, logctl, tmp_path, seed):  # noqa: F811
    pair, rng = Pair(seed, logctl), random.Random(seed)
    commands = Commands(logctl, pair)
    print(pair.kind, *pair.options)
    for way in "served", "offline":
        page = view("a.log", "b.log", *pair.options, way=way, state=None)
        if folder := os.environ.get("VIEWER_PICTURES"):
            page.save_screenshot(f"{folder}/{seed}-{pair.kind}-{way}.png")
        check_verdict(page, commands)
        check_timeline(page, commands)
        check_phases(page, commands)
        held = commands.first, commands.last
        if way == "offline":
            ticks = recorded((tmp_path / "page.html").read_text())["ticks"]
            held = int(ticks[0]), int(ticks[-1])
        tables = page.execute_script("return [...table.options].map(({value}) => value)")
        near = [pair.start + pair.fault + step for step in (0, 2, 20)] + [held[1]]
        for table in tables[:4]:
            for tick in rng.sample(near, 2):
                tick = min(max(tick, held[0]), held[1])
                check_sheet(page, commands, table, tick, way == "offline")
        if pair.kind == "large":
            check_large(page, commands, pair.start + pair.fault)
        else:
            check_plots(page, commands, held)
        until(lambda: MARKUP in page.text("#meta"))
        assert page.find_elements("css selector", "#planted, img") == []
