"""Inputs and exports with many tables, many columns or rare columns."""
import json
import sqlite3

import numpy as np
import pytest

import decoder
from random_pairs import U64, Writer


@pytest.mark.parametrize("text", [
    "tick,id," + "x," * 140_000 + "y\n",
    "tick,id,x\n0,1,2\n1,1" + "," * 140_000 + "\n",
    '{"tick":0' + ',"x":1' * 140_000 + "}\n",
    "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n1\nITEM: ATOMS id" + " x" * 140_000 + "\n",
], ids=["header", "row", "jsonl", "lammps"])
def test_a_line_with_too_many_fields_is_refused(logctl, text):
    result = logctl("append", "run.log", input=text, check=False)
    assert result.returncode == 2
    assert "more than 131072 fields" in result.stderr


@pytest.mark.parametrize("mode", ["frame", "delta"])
def test_rare_and_patchy_columns_keep_their_rows(logctl, mode):
    rows = [{"tick": tick, "rid": rid, "x": rid}
            | ({"patchy": f"s{rid}"} if rid % 3 == 1 else {})
            | ({f"rare{rid}": tick + 0.5} if rid % 40 == 7 else {})
            for tick in range(2) for rid in range(100)]
    logctl("append", "run.log", "--mode", mode, input="".join(json.dumps(r) + "\n" for r in rows))
    lines = logctl("materialize", "run.log", "--format", "jsonl").stdout.splitlines()
    assert [{k: v for k, v in json.loads(line).items() if v is not None} for line in lines] == rows


def test_many_tables_as_sqlite_and_npz(logctl, tmp_path):
    lines = "".join(f"{t},{t},t{n}.x:i32,{n + t}\n" for t in range(2) for n in range(100))
    logctl("append", "run.log", input="tick,rid,key,val\n" + lines)
    logctl("materialize", "run.log", "-o", "run.db")
    logctl("materialize", "run.log", "-o", "run.npz")
    database = sqlite3.connect(tmp_path / "run.db")
    arrays = np.load(tmp_path / "run.npz")
    assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert database.execute("SELECT count(*) FROM sqlite_master").fetchall() == [(300,)]
    for n in range(100):
        expected = [(0, 0, n), (1, 0, n), (1, 1, n + 1)]
        assert database.execute(f"SELECT * FROM t{n}").fetchall() == expected
        assert list(zip(*(arrays[f"t{n}.{name}"] for name in ("tick", "rid", "x")))) == expected
    database.close()


def test_a_log_with_many_keys_gains_more_in_an_addition(logctl, tmp_path):
    writer = Writer(tmp_path / "run.log")
    for tick in range(3):
        writer.declare("t", {f"k{i}": "i32" for i in range(200 + tick)})
        writer.set(f"t.k{199 + tick}", 0, tick)
        writer("end_tick", U64(tick))
        writer("flush")
    writer("writer_close")
    run = decoder.Run(tmp_path / "run.log")
    assert (run.seen["addition"], len(run.world.keys), len(run.ticks)) == (1, 202, 3)
    assert logctl("find", "run.log", "k201 == 2").returncode == 0
