"""Vectors, grids, enums and bytes in every report and export, and rids in hex."""
import csv
import json
import sqlite3

import numpy as np
import pytest

NASTY = "=<b>'\"\033"
GENES = b"\x80N" + bytes(38)


@pytest.fixture(autouse=True)
def logs(logctl, write_scene):
    for name, scene in (("a.log", "colony"), ("b.log", "stray")):
        logctl("append", name, input=write_scene(scene, text=False).stdout, text=False)


def export(logctl, *args):
    return logctl("materialize", "a.log", *args).stdout


def bisect(logctl, *args):
    done = logctl("bisect", "a.log", "b.log", *args, check=False)
    assert done.returncode == 1, done.stderr
    return done.stdout


def test_bisect_shows_each_kind(logctl):
    text = bisect(logctl)
    assert "ant.state  rid 43778  A: IDLE  B: FLEE" in text
    assert "pher.level  pher[2,1]  A: 409  B: 410" in text
    assert ("A: [32]...0x0000000000000000 (40 bytes)  B: [32]...0x0000000000010000 (40 bytes)"
            " (first differs at byte 37)") in text
    assert "Last changes to pher[2,1] in A" in bisect(logctl, "--keys", "level")
    assert "ant.pos[1]  rid 0xab02  A: 24  B: 24.5" in bisect(logctl, "--hex", "--keys", "pos")
    assert "ant.pos" not in bisect(logctl, "--ignore", "ant.pos").split("\n\n")[1]


def test_json_keeps_the_plain_values_and_adds_the_text(logctl):
    verdict = json.loads(bisect(logctl, "--json", "--hex"))
    cells = {cell["key"]: cell for cell in verdict["differences"]}
    assert cells["ant.state"].items() >= {"rid": "43778", "rid_hex": "0xab02", "a": "0", "b": "2",
                                          "a_text": "IDLE", "b_text": "FLEE"}.items()
    assert cells["ant.genes"]["a_text"] == "0x" + GENES.hex()
    assert cells["ant.genes"]["first_differing_byte"] == 37
    assert (cells["pher.level"]["rid"], cells["pher.level"]["coordinates"]) == ("9", [2, 1])
    assert "a_text" not in cells["pher.level"] and "coordinates" not in cells["ant.state"]


def test_history(logctl):
    text = logctl("history", "b.log", "--rid", "0xAB02", "--keys", "state,genes").stdout
    assert "state IDLE -> FLEE" in text and "(first differs at byte 37)" in text
    done = logctl("history", "a.log", "--table", "pher", "--rid", "2,1", "--json")
    story = json.loads(done.stdout)
    assert (story["rid"], story["coordinates"]) == ("9", [2, 1])


@pytest.mark.parametrize("rids", ["9,3", "0x9,0X3", "[2,1],[0, 3]", "pher[2,1],3"])
def test_the_ways_to_give_a_rid(logctl, rids):
    assert export(logctl, "--keys", "level", "--at", 1, "--rids", rids) == (
        "tick,rid,rid[0],rid[1],level\n1,3,0,3,103\n1,9,2,1,109\n")


@pytest.mark.parametrize("rid", ["[3,0]", "[0,4]", "[1]", "1,1,1", "[1,1", "ant[1,1]", "0x",
                                 "0x0x1", "0x-1", "0x1" + 16 * "0"])
def test_a_wrong_rid_is_refused(logctl, rid):
    done = logctl("history", "a.log", "--table", "pher", "--rid", rid, check=False)
    assert done.returncode == 2 and "coordinates up to [2,3]" in done.stderr


def test_info(logctl):
    lines = [" ".join(line.split()) for line in logctl("info", "a.log").stdout.splitlines()]
    for start, end in [("pos f32", "vector [3]"), ("turn i16", "vector [2,2]"), ("genes", "binary"),
                       ("state", "labels 0 IDLE, 2 FLEE, -1 =<b>'\"\\u001b"),
                       ("table pher, grid [3,4],", "rows")]:
        assert sum(line.startswith(start) and line.endswith(end) for line in lines) == 1, start
    ant, pher = json.loads(logctl("info", "a.log", "--json").stdout)["tables"]
    assert pher["shape"] == [3, 4] and "shape" not in ant
    assert ant["keys"][4].items() >= {"vector": "ant.turn", "component": 1, "shape": [2, 2]}.items()
    assert ant["keys"][7]["labels"] == {"0": "IDLE", "2": "FLEE", "-1": NASTY}
    assert ant["keys"][8]["binary"]


def test_plot(logctl):
    def chart(*args):
        return json.loads(logctl("plot", "a.log", "--json", *args).stdout)

    vector = chart("--key", "wind", "--rid", "2,1")
    assert vector["title"] == "pher.wind, pher[2,1]"
    assert [vector["lines"][index][-1] for index in ("[0]", "[1]")] == [[5, 9], [5, 5]]
    both = chart("b.log", "--key", "wind", "--rid", "2,1")
    assert [each["lines"]["a.log"] for each in both] == list(vector["lines"].values())
    assert chart("--key", "state")["title"].startswith("ant.state: 0 IDLE, 2 FLEE")
    assert "--key 'ant.turn[0]'" in logctl("plot", "a.log", "--key", "turn", check=False).stderr


def test_csv_and_table(logctl):
    text = export(logctl, "--at", 1, "--keys", "state,genes", "--hex")
    rows = list(csv.reader(text.splitlines()))
    assert rows[1:] == [["1", "0xab00", "1", "0x"], ["1", "0xab01", "'" + NASTY, "0x804e00"],
                        ["1", "0xab02", "FLEE", "0x" + GENES.hex()]]
    text = export(logctl, "--at", 1, "--keys", "level", "--rids", 9, "--format", "table")
    assert text.split() == ["tick", "rid", "level", "1", "[2,1]", "109"]


def test_labels_stay_text(logctl):
    assert ",\"'=<b>" in export(logctl)
    history = logctl("history", "a.log", "--rid", "0xab01").stdout
    for text in (export(logctl, "--format", "table"), history):
        assert "\033" not in text and "\\u001b" in text
    page = logctl("diff", "a.log", "b.log", "--html", "-", "--offset", 1, "--overlap", check=False)
    svg = logctl("plot", "a.log", "--key", "state", "-o", "-").stdout
    assert "=<b>" not in page.stdout + svg and "=&lt;b&gt;" in svg


def test_jsonl(logctl):
    def first(*args):
        return json.loads(export(logctl, "--at", 1, "--format", "jsonl", *args).splitlines()[0])

    assert first() == {"tick": 1, "rid": 0xab00, "pos": [0, 1, 2], "turn": [[0, 1], [2, None]],
                       "state": 1, "genes": "0x"}
    assert first("--keys", "pos[1],state", "--rids", "0xab02", "--hex") == {
        "tick": 1, "rid": "0xab02", "pos[1]": 21, "state": "FLEE"}
    assert first("--keys", "wind", "--rids", 9) == {
        "tick": 1, "rid": 9, "coordinates": [2, 1], "wind": [9, 1]}


def test_npz(logctl, tmp_path):
    export(logctl, "-o", "all.npz")
    data = np.load(tmp_path / "all.npz")
    assert data["ant.pos"].tolist() == [[tick * i + 10 * ant for i in range(3)]
                                        for tick in range(6) for ant in range(3)]
    assert data["ant.pos.mask"].shape == (18, 3) and data["ant.pos.mask"].all()
    assert data["ant.turn"][1].tolist() == [[1, 2], [3, 4]]
    assert data["ant.turn.mask"][0].tolist() == [[True, True], [True, False]]
    assert data["ant.genes"][2] == "0x" + GENES.hex()
    assert data["pher.level"].shape == data["pher.tick"].shape == (6, 3, 4)
    assert (data["pher.level"][5, 2, 1], data["pher.wind"][5, 2, 1].tolist()) == (509, [9, 5])
    done = logctl("materialize", "a.log", "--table", "pher", "--rids", "3,9", "-o", "part.npz")
    assert "only part of the grid pher" in done.stderr
    assert np.load(tmp_path / "part.npz")["pher.wind"].shape == (12, 2)


def test_sqlite(logctl, tmp_path):
    export(logctl, "--at", 1, "-o", "a.db")
    db = sqlite3.connect(tmp_path / "a.db")
    assert db.execute("SELECT state, genes FROM ant").fetchall() == [
        (1, b""), (NASTY, b"\x80N\0"), ("FLEE", GENES)]
    assert db.execute('SELECT level FROM pher WHERE "rid[0]" = 2 AND "rid[1]" = 1').fetchall() == [
        (109,)]
    db.close()


@pytest.mark.parametrize("options", [["--format", "triples"], ["--typed", "--table", "ant"],
                                     ["--typed", "--table", "pher"],
                                     ["--typed", "--table", "pher", "--format", "jsonl"]])
def test_append_reads_it_back(logctl, options):
    text = logctl("materialize", "a.log", *options, text=False).stdout
    table = options[1:3] if "--table" in options else []
    logctl("append", "back.log", *table, input=text, text=False)
    logctl("bisect", "a.log", "back.log", *(["--keys", table[1] + ".*"] if table else []))
    if not table:
        assert logctl("hash", "back.log").stdout == logctl("hash", "a.log").stdout
    assert logctl("materialize", "a.log", "--hex", *options, check=False).returncode == 2
