"""logctl materialize: windows, filters, exact text, and files that appear whole."""
import csv
import io
import os
import resource
import subprocess

import numpy as np
import pytest

TRIPLES = """tick,rid,key,val
10,2,unit.hp:i32,5
10,1,unit.hp:i32,7
10,1,unit.pos_x:f32,0.1
10,2,mark.seen:tag,1
20,1,unit.pos_y:f64,-0.0
30,,unit.*,
40,10,unit.hp:i32,-1
"""
HEADER = "tick,rid,hp,pos_x,pos_y"


@pytest.fixture
def rows(logctl):
    logctl("append", "run.log", input=TRIPLES)
    return lambda *args: logctl("materialize", "run.log", *args).stdout.splitlines()


@pytest.fixture
def long_log(logctl):
    lines = "".join(f"{t},{r},{t * r}.5\n" for t in range(200) for r in range(300))
    logctl("append", "long.log", input="tick,id,x\n" + lines)


def test_whole_log(rows):
    assert rows() == [HEADER, "10,1,7,0.1,", "10,2,5,,", "20,1,7,0.1,-0", "20,2,5,,", "30",
                      "40,10,-1,,"]


@pytest.mark.parametrize("args, expected", [
    ("--from 11 --to 30", [HEADER, "20,1,7,0.1,-0", "20,2,5,,", "30"]),
    ("--from=31", [HEADER, "40,10,-1,,"]),
    ("--at 15", [HEADER, "15,1,7,0.1,", "15,2,5,,"]),
    ("--from 11 --to 19", [HEADER]),
    ("--every 3 --keys hp", ["tick,rid,hp", "10,1,7", "10,2,5", "40,10,-1"]),
    ("--at 20 --keys unit.pos_?", ["tick,rid,pos_x,pos_y", "20,1,0.1,-0", "20,2,,"]),
    ("--rids 10,2", [HEADER, "10,2,5,,", "20,2,5,,", "30", "40,10,-1,,"]),
    ("--to 20 --with pos_y", [HEADER, "10", "20,1,7,0.1,-0"]),
    ("--at 10 --with mark.seen", [HEADER, "10,2,5,,"]),
    ("--at 10 --without mark.seen", [HEADER, "10,1,7,0.1,"]),
    ("--at 40 --table mark --typed", ["tick,rid,seen:tag", "40,2,1"]),
    ("--at 40 --keys mark.*", ["tick,rid,seen", "40,2,1"]),
])
def test_narrowing(rows, args, expected):
    assert rows(*args.split()) == expected


def test_other_tables_are_named(logctl, rows):
    assert "mark" in logctl("materialize", "run.log").stderr
    assert logctl("materialize", "--table", "unit", "run.log").stderr == ""


@pytest.mark.parametrize("args, words", [
    ("--at 41", "41"),
    ("--at 9", "9"),
    ("--at 10 --to 20", "--at"),
    ("--from 30 --to 20", "after"),
    ("--from -1", "whole number"),
    ("--to 18446744073709551616", "whole number"),
    ("--every 0", "at least 1"),
    ("--table nope", "unit, mark"),
    ("--keys hp,nope*", "nope*"),
    ("--with nope", "nope"),
    ("--rids car1", "car1"),
    ("--format xml", "xml"),
    ("--form 3", "unknown option --form"),
    ("--to", "needs a value"),
    ("-o run.log", "the log being read"),
    ("-o nowhere/out.csv", "nowhere/out.csv"),
])
def test_bad_requests(logctl, rows, args, words):
    done = logctl("materialize", "run.log", *args.split(), check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


@pytest.mark.parametrize("kind, texts", [
    ("f64", "0 -0 100 0.0001 1e-05 1.5e-07 123.456 100000000000000 1e+15 9007199254740992 5e-324 "
            "1.7976931348623157e+308 inf -inf nan -nan nan(0x1) -nan(0xfffffffffffff)"),
    ("f32", "0.1 9.250001 1000000 1e+07 16777216 3.4028235e+38 1e-45 nan nan(0x400001)"),
    ("i64", "-9223372036854775808 9223372036854775807 0 -100000000"),
    ("u64", "18446744073709551615 99999999 100000000 9999999999999999 10000000000000000"),
    ("i8", "-128 127"),
    ("i16", "-32768 32767"),
    ("bool", "true false"),
])
def test_values_keep_their_text(logctl, kind, texts):
    text = f"tick,rid,v:{kind}\n" + "".join(f"0,{i},{v}\n" for i, v in enumerate(texts.split()))
    logctl("append", "run.log", input=text)
    assert logctl("materialize", "run.log", "--typed").stdout == text


@pytest.mark.parametrize("width", [4, 8])
def test_random_floats_are_exact_and_shortest(logctl, width):
    def digits(text):
        return text.split("e")[0].replace(".", "").strip("-0")

    random = np.random.default_rng(width)
    anything = np.frombuffer(random.bytes(width * 3000), f"f{width}")
    everyday = random.normal(size=3000) * 10.0 ** random.integers(-6, 18, 3000)
    values = np.concatenate([anything[np.isfinite(anything)], everyday.astype(anything.dtype)])
    lines = "".join(f"0,{i},{float(v)!r}\n" for i, v in enumerate(values))
    logctl("append", "run.log", input=f"tick,rid,v:f{8 * width}\n{lines}")
    texts = [line.split(",")[2] for line in logctl("materialize", "run.log").stdout.split()[1:]]
    assert np.array([float(t) for t in texts], values.dtype).tobytes() == values.tobytes()
    assert all(len(digits(t)) <= len(digits(np.format_float_scientific(v)))
               for t, v in zip(texts, values))


def test_strings_and_string_rids_round_trip(logctl):
    text = ('tick,rid:str,"a,b:str",n:u8\n'
            '1,007,"",1\n1,car10,"say ""hi""",\n1,car2," x",\n1,"x,y","two\nlines",\n'
            '2\n3,é,,2\n')
    logctl("append", "run.log", input=text)
    assert logctl("materialize", "run.log", "--typed").stdout == text
    chosen = logctl("materialize", "run.log", "--at", 1, "--rids", r"x\,y,car10,none").stdout
    assert list(csv.reader(io.StringIO(chosen)))[1:] == [
        ["1", "car10", 'say "hi"', ""], ["1", "x,y", "two\nlines", ""]]


def test_output_file_is_replaced_through_a_link(rows, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    (tmp_path / "out.csv").chmod(0o640)
    (tmp_path / "link.csv").symlink_to("out.csv")
    assert rows("-o", "link.csv") == []
    assert (tmp_path / "out.csv").read_text().splitlines() == rows()
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o640


def test_failed_output_leaves_the_old_file_and_nothing_else(logctl, long_log, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (tmp_path / "out.csv").write_text("old")
    before = sorted(os.listdir(tmp_path))
    done = logctl("materialize", "long.log", "-o", "out.csv", check=False,
                  preexec_fn=limit_file_size)
    assert done.returncode == 2 and "cannot write out.csv" in done.stderr
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == before


@pytest.mark.parametrize("command", ["materialize", "hash", "info", "dump"])
def test_closed_pipe_ends_quietly(logctl, long_log, tmp_path, command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([logctl.path, command, "long.log"], cwd=tmp_path, stdout=writer,
                          stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
