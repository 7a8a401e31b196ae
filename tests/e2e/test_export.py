"""materialize's formats, as the tools that they are for read them."""
import csv
import io
import json
import os
import resource
import sqlite3
import subprocess

import numpy as np
import pytest
from conftest import BUILD, Program

SEEDS = [0, 1, 2, 6, 12]
SMALL = """tick,rid,key,val
10,1,unit.hp:i32,7
10,1,unit.x:f32,0.1
10,2,unit.hp,5
10,2,mark.seen:tag,1
20,1,unit.x,
20,2,unit.x,-inf
30,,unit.*,
40,2,mark.seen,1
"""


@pytest.fixture
def small(logctl):
    logctl("append", "run.log", input=SMALL)
    return lambda *args, **options: logctl("materialize", "run.log", *args, **options)


def record_random(logctl, write_scenario, seed):
    logctl("append", "run.log", input=write_scenario(seed, text=False).stdout, text=False)


def cursor_cells(directory):
    """Each key's type, and {(tick, key, rid): bits or bytes} for the present cells."""
    def parse(word):
        return bytes.fromhex(word[1:]) if word[0] == "x" else int(word)

    program = Program(os.environ.get("PRINT_CURSOR", BUILD / "tests/print-cursor"), directory)
    types, cells = {}, {}
    for line in program("run.log").stdout.splitlines():
        tick, key, types[key], rid, value = line.split()
        cells[int(tick), key, parse(rid)] = parse(value)
    assert cells
    return types, cells


def dtype_of(kind):
    return np.dtype(bool if kind in ("bool", "tag") else f"{kind[0]}{int(kind[1:]) // 8}")


def bytes_of(text):
    return text.replace("\udc00", "\0").encode("utf-8", "surrogateescape")


def bits_of(value, kind):
    """For a value from SQLite or JSON."""
    if kind == "str":
        return value if isinstance(value, bytes) else bytes_of(value)
    if kind[0] != "f":
        assert not isinstance(value, float)
        return int(value) % 256 ** dtype_of(kind).itemsize
    if isinstance(value, str) and "nan" in value:
        width, mantissa = (32, 23) if kind == "f32" else (64, 52)
        payload = int(value.split("(")[1][:-1], 16) if "(" in value else 1 << mantissa - 1
        return (value[0] == "-") << width - 1 | (1 << width - 1) - (1 << mantissa) | payload
    return int.from_bytes(dtype_of(kind).type(value).tobytes(), "little")


def npz_cells(path, types):
    def items(array):
        if array.dtype.kind == "U":
            return [bytes_of(text) for text in array.tolist()]
        return array.view(f"u{array.itemsize}").tolist()

    with np.load(path, allow_pickle=False) as data:
        for key in (name[:-5] for name in data.files if name.endswith(".mask")):
            table, mask = key.split(".")[0], data[key + ".mask"]
            assert mask.dtype == bool
            if mask.any() and types[key] != "str":
                assert data[key].dtype == dtype_of(types[key])
            arrays = (items(data[name][mask]) for name in (table + ".tick", table + ".rid", key))
            yield from (((tick, key, rid), value) for tick, rid, value in zip(*arrays))


def row_cells(table, row, types, string_rids):
    tick = int(row.pop("tick"))
    if row:
        rid = bits_of(row.pop("rid"), "str" if string_rids else "u64")
        for column, value in row.items():
            if value is not None:
                key = f"{table}.{column}"
                yield (tick, key, rid), bits_of(value, types[key])


@pytest.mark.parametrize("seed", SEEDS)
def test_exports_agree_with_the_cursor(logctl, write_scenario, tmp_path, seed):
    record_random(logctl, write_scenario, seed)
    types, cells = cursor_cells(tmp_path)
    logctl("materialize", "run.log", "-o", "run.npz")
    assert dict(npz_cells(tmp_path / "run.npz", types)) == cells

    logctl("materialize", "run.log", "-o", "run.db")
    database = sqlite3.connect(tmp_path / "run.db")
    database.row_factory = sqlite3.Row
    from_sqlite, from_json = {}, {}
    for table, named in {(key.split(".")[0], isinstance(rid, bytes)) for _, key, rid in cells}:
        for row in database.execute(f"SELECT * FROM {table}"):
            from_sqlite.update(row_cells(table, dict(row), types, named))
        if database.execute(f"PRAGMA table_info('{table}.nan')").fetchall():
            for tick, rid, key, val in database.execute(f'SELECT * FROM "{table}.nan"'):
                row = {"tick": tick, "rid": rid, key: val}
                from_sqlite.update(row_cells(table, row, types, named))
        lines = logctl("materialize", "run.log", "--table", table, "--format", "jsonl").stdout
        for line in lines.split("\n")[:-1]:
            row = json.loads(line, parse_constant=pytest.fail)
            from_json.update(row_cells(table, row, types, named))
    assert from_sqlite == cells
    assert from_json == cells


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("window", [[], ["--every", 7]])
def test_triples_read_back_to_the_same_hashes(logctl, write_scenario, seed, window):
    record_random(logctl, write_scenario, seed)
    logctl("materialize", "run.log", *window, "-o", "run.triples")
    logctl("append", "back.log", "run.triples")
    expected = logctl("hash", "run.log").stdout.splitlines()[::7 if window else 1]
    assert logctl("hash", "back.log").stdout.splitlines() == expected


@pytest.mark.parametrize("seed", range(12))
def test_typed_csv_reads_back_to_the_same_hashes(logctl, write_scenario, seed):
    record_random(logctl, write_scenario, seed)
    info = json.loads(logctl("info", "run.log", "--json").stdout)
    tables = [table["name"] for table in info["tables"]]
    for table in tables:
        logctl("materialize", "run.log", "--table", table, "--typed", "-o", f"{table}.csv")
    logctl("append", "back.log", *(f"{table}={table}.csv" for table in tables))
    assert logctl("hash", "back.log").stdout == logctl("hash", "run.log").stdout


def test_triples_are_net_changes(small):
    assert small("--format", "triples").stdout.splitlines() == [
        "tick,rid,key,val", "10,1,unit.hp:i32,7", "10,1,unit.x:f32,0.1", "10,2,unit.hp,5",
        "10,2,mark.seen:tag,1", "20,1,unit.x,", "20,2,unit.x,-inf", "30,1,unit.*,", "30,2,unit.*,",
        "40"]


def test_table_is_aligned(small):
    assert small("--format", "table", "--to", 30).stdout.splitlines() == [
        "tick  rid  hp     x",
        "  10    1   7   0.1",
        "  10    2   5",
        "  20    1   7",
        "  20    2   5  -inf",
        "  30"]


def test_filters_choose_tables_and_join_them(small, tmp_path):
    small("--with", "mark.seen", "--keys", "hp", "-o", "a.npz")
    assert {name: array.tolist() for name, array in np.load(tmp_path / "a.npz").items()} == {
        "unit.tick": [10, 20], "unit.rid": [2, 2], "unit.hp": [5, 5], "unit.hp.mask": [True, True]}
    assert "leaving out table mark" in small("--without", "x", "-o", "a.db").stderr
    query = sqlite3.connect(tmp_path / "a.db").execute
    assert query("SELECT * FROM unit").fetchall() == [(10, 2, 5, None), (20, 1, 7, None)]
    assert [row[2] for row in query("PRAGMA table_info(unit)")] == ["INTEGER"] * 3 + ["REAL"]
    for column in ("tick", "rid"):
        plan = query(f"EXPLAIN QUERY PLAN SELECT * FROM unit WHERE {column} = 1").fetchall()
        assert "USING INDEX" in plan[0][3]


def test_awkward_names_stay_text_and_apart(logctl, tmp_path):
    names = ["tick", "x", "X", "x.mask", 'a"); DROP TABLE t; --']
    lines = ['1,1,"t.%s:i8",%d\n' % (name.replace('"', '""'), i) for i, name in enumerate(names)]
    logctl("append", "run.log", input="tick,rid,key,val\n" + "".join(lines))
    assert "t.x.mask_" in logctl("materialize", "run.log", "-o", "a.npz").stderr
    data = np.load(tmp_path / "a.npz")
    assert [data[name][0] for name in ("t.tick", "t.tick_", "t.x.mask_")] == [1, 0, 3]
    logctl("materialize", "run.log", "-o", "a.db")
    rows = sqlite3.connect(tmp_path / "a.db").execute("SELECT * FROM t")
    assert [column[0] for column in rows.description][2:] == ["tick_", "x", "X_", *names[3:]]
    assert rows.fetchall() == [(1, 1, 0, 1, 2, 3, 4)]
    assert json.loads(logctl("materialize", "run.log", "--format", "jsonl").stdout) == {
        "tick": 1, "rid": 1, **dict(zip(["tick_", *names[1:]], range(5)))}


def test_csv_guards_formulas_but_not_numbers(logctl):
    text = 'tick,rid:str,=s:str,x:f64\n1,+a,=1+1,-2\n1,@b," -c",-inf\n1,d,e=f,3\n'
    logctl("append", "run.log", input=text)
    guarded = '''tick,rid,"'=s",x\n1,"'+a","'=1+1",-2\n1,"'@b","' -c",-inf\n1,d,e=f,3\n'''
    done = logctl("materialize", "run.log")
    assert done.stdout == guarded and done.stderr.count("--raw") == 1
    assert logctl("materialize", "run.log", "--spreadsheet").stdout == guarded.replace(
        "-inf", '"\'-inf"')
    for flag, exact in ("--typed", text), ("--raw", text.replace(":str", "").replace(":f64", "")):
        done = logctl("materialize", "run.log", flag)
        assert (done.stdout, done.stderr) == (exact, "")


def test_text_that_is_a_number_is_left_alone(logctl):
    numbers = ["-1", "+1", "-.5", "-5.", "-2.5e-3", "+1E9", "a-1", "'=x", " ", "\uff21"]
    formulas = ["-", "-.", "-1+2", "-1e", "-1e+", "-e5", "-1e5x", "-inf", "\t1", "\n=1", "\uff1d1"]
    logctl("append", "run.log", input="tick,s:str\n" + "".join(
        f'{tick},"{text}"\n' for tick, text in enumerate(numbers + formulas)))
    rows = list(csv.reader(io.StringIO(logctl("materialize", "run.log").stdout)))[1:]
    assert [row[2] for row in rows] == numbers + ["'" + text for text in formulas]
    assert logctl("materialize", "run.log", "--to", len(numbers) - 1).stderr == ""


def test_sqlite_leaves_nan_out_of_sums_and_lists_it(logctl, tmp_path):
    logctl("append", "run.log", input="tick,id,x,X\n0,a,2,1\n0,b,nan,1\n0,c,4,-nan(0x1)\n0,d,,1\n")
    assert '"entity.nan"' in logctl("materialize", "run.log", "-o", "a.db").stderr
    query = sqlite3.connect(tmp_path / "a.db").execute
    assert query("SELECT avg(x), max(x), sum(x > 3) FROM entity").fetchall() == [(3, 4, 1)]
    assert query('SELECT * FROM "entity.nan"').fetchall() == [
        (0, "b", "x", "nan"), (0, "c", "X_", "-nan(0x1)")]


@pytest.mark.parametrize("name", ["npz", "sqlite"])
def test_a_pipe_gets_the_same_bytes_as_a_file(small, tmp_path, name):
    small("-o", f"a.{name}")
    piped = small("--format", name, text=False, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert piped.stdout == (tmp_path / f"a.{name}").read_bytes()
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("name", ["npz", "sqlite", "jsonl", "triples", "table"])
def test_a_failed_export_leaves_the_earlier_file(small, tmp_path, name):
    (tmp_path / f"a.{name}").write_text("earlier")
    done = small("-o", f"a.{name}", check=False,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)))
    assert done.returncode == 2 and f"cannot write a.{name}" in done.stderr
    assert (tmp_path / f"a.{name}").read_text() == "earlier"
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("args, message", [
    ("-o a.parquet", "does not write .parquet"),
    ("-o a.npz --follow", "cannot --follow"),
    ("-o a.db --spreadsheet", "is for csv"),
    ("-o a.csv --spreadsheet --raw", "not both"),
    ("-o a.npz --keys nothing", "matches no key"),
    ("-o a.db --with nothing", "no table is left"),
])
def test_refusals(small, tmp_path, args, message):
    done = small(*args.split(), check=False)
    assert done.returncode == 2 and message in done.stderr
    assert not list(tmp_path.glob("a.*"))


@pytest.mark.parametrize("name", ["csv", "npz", "sqlite", "jsonl", "triples", "table"])
def test_a_window_ten_times_longer_takes_the_same_memory(logctl, tmp_path, name):
    lines = [f"0,{rid},x,{rid}\n" for rid in range(2000)]
    lines += [f"{tick},0,x,{tick}\n" for tick in range(1, 400)]
    logctl("append", "run.log", input="tick,rid,key,val\n" + "".join(lines))

    def peak_kib(ticks):
        done = subprocess.run(
            ["time", "-f", "%M", logctl.path, "materialize", "run.log", "--to", str(ticks - 1),
             "-o", f"a.{name}"], cwd=tmp_path, capture_output=True, check=True,
            env={**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"})
        return int(done.stderr.split()[-1])

    # Holding the longer window would take 18 MiB.
    assert peak_kib(400) < peak_kib(40) + 4096
