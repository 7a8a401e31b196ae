"""What append makes of CSV: modes, columns, types, time, order and errors."""
import random
import struct

import pytest


@pytest.fixture(params=["file", "pipe"])
def append(request, logctl, tmp_path):
    """Appends text to run.log, once from a file and once from a pipe."""
    def run(text, *options, check=True):
        if request.param == "pipe":
            return logctl("append", "run.log", *options, input=text, check=check)
        (tmp_path / "in.csv").write_bytes(text.encode())
        return logctl("append", "run.log", "in.csv", *options, check=check)
    return run


def typed(logctl, *options):
    return logctl("materialize", "run.log", "--typed", *options).stdout


def ticks(logctl):
    lines = logctl("hash", "run.log", check=False).stdout.splitlines()
    return [int(line.split(",")[0]) for line in lines if line[0].isdigit()]


CASES = {
    "frames": ("tick,id,a,b\n0,2,1,2\n0,1,0,\n1,2,,3\n2\n3,,,\n5,1,0.5,1\n", [],
               "tick,rid,a:f64,b:f64\n0,1,0,\n0,2,1,2\n1,2,,3\n2\n3\n5,1,0.5,1\n"),
    "deltas": ("tick,id,a,b\n0,1,1,x\n0,2,2,y\n1,1,,z\n1,2,7,\n1,2,8,\n2\n", ["--mode", "delta"],
               "tick,rid,a:f64,b:str\n0,1,1,x\n0,2,2,y\n1,1,1,z\n1,2,8,y\n2,1,1,z\n2,2,8,y\n"),
    "events": ("tick,id,n\n0,9,1\n0,9,\n1\n2,4,3\n", ["--mode", "event"],
               "tick,rid,id:f64,n:f64\n0,0,9,1\n0,1,9,\n1\n2,0,4,3\n"),
    "exported events": ("tick,rid,n:u8\n0,0,1\n0,1,2\n1\n2,0,3\n", ["--mode", "event"],
                        "tick,rid,n:u8\n0,0,1\n0,1,2\n1\n2,0,3\n"),
    "events with rids": ("tick,rid,n:u8\n0,0,1\n0,5,2\n", ["--mode", "event"],
                         "tick,rid,n:u8,rid:f64\n0,0,1,0\n0,1,2,5\n"),
    "names": ("x,AgentID,time,STEP\n1,7,0.5,100.00\n", [],
              "tick,rid,x:f64,time:f64\n100,7,1,0.5\n"),
    "given names": ("3,4,5\n", ["--columns", "a,b,c", "--tick-column", "b", "--rid-column", "c"],
                    "tick,rid,a:f64\n4,5,3\n"),
    "no rid": ("t,x\n1,5\n2,\n3e0,6\n", [], "tick,rid,x:f64\n1,0,5\n2\n3,0,6\n"),
    "string rids": ("t,id,x\n0,9,1\n0,10,2\n1,car,3\n", [],
                    "tick,rid:str,x:f64\n0,10,2\n0,9,1\n1,car,3\n"),
    "inference": ("t,id,i,u,z,s,b,m\n0,1,-1,1,1,1,true,0.5\n"
                  "1,1,9007199254740993,18446744073709551615,007,x,FALSE,9007199254740993\n", [],
                  "tick,rid,i:i64,u:u64,z:str,s:str,b:bool,m:str\n0,1,-1,1,1,1,true,0.5\n"
                  "1,1,9007199254740993,18446744073709551615,007,x,false,9007199254740993\n"),
    "declared": ("t,id,a:i8,b,c:f32\n0,1,-128.0,007,1.00000005960464477539062500001\n",
                 ["--type", "entity.b=u16"], "tick,rid,a:i8,b:u16,c:f32\n0,1,-128,7,1.0000001\n"),
    "line endings": ('\ufeff"t",id,s\r\n\r\n0,1,"a,""b"""\r\n1,1,c', [],
                     'tick,rid,s:str\n0,1,"a,""b"""\n1,1,c\n'),
    "time": ("time,id,x\n0.1,1,1\n0.30000000000000004,1,2\n", ["--dt", "0.1"],
             "tick,rid,x:f64\n1,1,1\n3,1,2\n"),
    "triples": ("tick,rid,key,val\n0,1,hp:i32,5\n0,2,hp,6\n0,2,entity.s,a\n1,2,hp,\n2,2,entity.*,\n"
                '2,2,s,""\n3,,entity.*,\n4\n5,1,hp,1\n5,1,hp,2\n', [],
                'tick,rid,hp:i32,s:str\n0,1,5,\n0,2,6,a\n1,1,5,\n1,2,,a\n2,1,5,\n2,2,,""\n3\n4\n'
                "5,1,2,\n"),
    "triples with string rids": ("tick,rid,key,val\n0,b,car.x,1\n0,a,car.x,2\n1,b,car.*,\n", [],
                                 "tick,rid:str,x:f64\n0,a,2\n0,b,1\n1,a,2\n"),
}


@pytest.mark.parametrize("name", CASES)
def test_reads(append, logctl, name):
    text, options, expected = CASES[name]
    append(text, *options)
    assert typed(logctl) == expected


def test_typed_csv_comes_back_as_it_went_in(append, logctl):
    text = ("tick,rid:str,f:f32,d:f64,b:bool,g:tag,i:i64,u:u64,s:str\n"
            '0,"",nan(0x1),-nan(0x8000000000001),true,1,-9223372036854775808,0,""\n'
            '0,007,-0,5e-324,false,,9223372036854775807,18446744073709551615,"a\nb"\n'
            "1\n"
            "18446744073709551615,é,-inf,nan,,1,,,\n")
    append(text)
    assert typed(logctl) == text


def test_random_floats_keep_their_bits(append, logctl):
    rng = random.Random(1)
    values = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(20000)]
    values = [value for value in values if value == value]
    append("t,id,x\n" + "".join(f"0,{i},{value!r}\n" for i, value in enumerate(values)))
    assert [float(line.split(",")[2]) for line in typed(logctl).splitlines()[1:]] == values


def test_quoted_fields_across_read_boundaries(append, logctl):
    rng = random.Random(2)
    pieces = ['""', ",", "\n", "a"]
    words = ("".join(rng.choices(pieces, k=rng.randrange(40))) for _ in range(40000))
    text = "tick,rid,s:str\n" + "".join(f'{i // 999},{i},",{w}"\n' for i, w in enumerate(words))
    append(text)
    assert typed(logctl) == text


ERRORS = [
    ("t,id,x\n0,1,1\n1,1,2\n1,2\n", [], ":4: the line has 2 fields, but the header has 3", [0]),
    ("t,id,x\n0,1,1\n1,1,2\n2,2,3,4\n", [], ":4: the line has 4 fields", [0, 1]),
    ("t,id,x\n10,1,1\n11,1,2\n1,2\n", [], ":4: the line has 2 fields", [10]),
    ("t,id,x\n0,1,1\n1,1,2\nend,1,2\n", [], ':4: the tick "end" is not a whole number', [0]),
    ("t,id,x\n-1,1,1\n", [], ':2: the tick "-1"', []),
    ('t,id,x\n0,1,a\n1,1,"b\nb"\n1,2,"c\n', [], ":5: a quote opens here and never closes", [0]),
    ("t,id,hp:i32\n0,1,1\n1,1,1.5\n", [],
     ':3: "1.5" does not fit hp (i32); pass --type hp=f64', [0]),
    ("t,id,x:u8\n0,1,255\n1,1,256\n", [], ':3: "256" does not fit x (u8)', [0]),
    ("t,id,x:f32\n0,1,1e39\n", [], ':2: "1e39" does not fit x (f32)', []),
    ("t,id,x\n0,1,1\n1,2,1\n1,1,1\n1,2,1\n", [], ":5: rid 2 is repeated in tick 1 (first on line 3",
     [0]),
    ("t,id,x\n0,a,1\n0,a,1\n", [], ":3: rid a is repeated", []),
    ("t,id,x\n0,,1\n", [], ":2: the line has values, but its id is empty", []),
    ("t,id,x\n0,1,1\n1,1,1\n1.5,1,1\n", [], ":4: the time 1.5 is fractional; pass --dt", []),
    ("t,id,x\n0,1,1\n1,1,1\n1.2,2,1\n", ["--dt", "1"], ":4: the times 1 and 1.2 both fall on", [0]),
    ("a,id,x\n0,1,1\n", [], "--tick-column", []),
    ("t,a_id,b_id\n0,1,1\n", [], "--rid-column", []),
    ("t,id,x,x\n0,1,1,1\n", [], 'two columns are named "x"', []),
    ("t,id\n0,1\n", [], "no column besides the tick and the rid", []),
    ("t,id,x\n0,1,1\n", ["--type", "y=f32"], '--type names "y"', []),
    ("tick,rid,key,val\n0,1,x,1\n1,1,x,2\n1,1,entity.*,3\n", [], ":4: entity.* removes rows", [0]),
    ("", [], "the input is empty", []),
]


@pytest.mark.parametrize("text,options,message,kept", ERRORS, ids=[case[2] for case in ERRORS])
def test_an_error_names_its_place_and_a_pipe_keeps_its_ticks(append, logctl, text, options, message,
                                                             kept):
    done = append(text, *options, check=False)
    kept = [] if "in.csv" in done.args else kept
    assert done.returncode == 2
    assert message in done.stderr
    assert (f"the last is tick {kept[-1]}" if kept else "has no ticks") in done.stderr
    assert ticks(logctl) == kept


def test_continuing_keeps_types_and_needs_later_ticks(append, logctl):
    append("t,id,x:f32\n1,a,1\n2,a,2\n")
    more = "t,id,x,y\n2,a,2,\n3,7,0.1,4\n"
    assert "--resume" in append(more, check=False).stderr
    assert "already f32" in append("t,id,x:f64\n3,a,1\n", check=False).stderr
    append(more, "--resume")
    assert typed(logctl) == "tick,rid:str,x:f32,y:f64\n1,a,1,\n2,a,2,\n3,7,0.1,4\n"


def test_the_step_may_be_a_fraction(append, logctl):
    append("time,x\n0.016667,1\n1,2\n", "--dt", "1/60")
    append("time,x\n2,3\n", "--dt", "2/120")
    assert ticks(logctl) == [1, 60, 120]
    assert repr(1 / 60) in logctl("info", "run.log").stdout
    for step in ("1/0", "1/", "/2", "1/2/3", "1e300/1e-300"):
        assert "such as 1/60" in append("time,x\n9,3\n", "--dt", step, check=False).stderr


def test_notes(append):
    rows = "".join(f"{t + 0.2},{t},16777217\n" for t in range(4))
    notes = append("t,id,x:f32\n" + rows, "--dt", "1").stderr
    for note in ["tick column t, rid column id", "off the grid", "is rounded", "--mode delta"]:
        assert notes.count(note) == 1
    assert "--dt 1, not 2" in append("t,id,x\n20,1,1\n", "--dt", "2", check=False).stderr


def test_a_late_type_is_seen_in_a_file_and_named_in_a_pipe(logctl, tmp_path):
    text = "t,id,x,y\n" + "".join(f"{i // 1000},{i % 1000},{i},\n" for i in range(150000))
    text += "150,1,5,word\n151,1,9007199254740993,\n"
    (tmp_path / "in.csv").write_text(text)
    logctl("append", "run.log", "in.csv")
    assert typed(logctl, "--at", 151) == "tick,rid,x:i64,y:str\n151,1,9007199254740993,\n"
    done = logctl("append", "pipe.log", input=text, check=False)
    assert done.returncode == 2
    assert "stdin:150003:" in done.stderr and "--type x=i64" in done.stderr
    assert "the last is tick 150" in done.stderr


def test_a_pipe_may_not_go_backwards(logctl):
    done = logctl("append", "run.log", input="t,id,x\n1,1,1\n3,1,1\n2,1,1\n", check=False)
    assert done.returncode == 2
    assert "stdin:4: the tick goes backwards, from 3 to 2" in done.stderr
    assert ticks(logctl) == [1, 3]


def test_an_unsorted_file_gives_the_sorted_files_hashes(logctl, tmp_path):
    # Long enough for the sorter to merge runs; rids repeat, so the order within a tick matters.
    rng = random.Random(3)
    padding = "p" * 1000
    rows = [(rng.randrange(50), f"{rng.randrange(40)},{i},{padding}\n") for i in range(40000)]
    for name, order in [("mixed", rows), ("sorted", sorted(rows, key=lambda row: row[0]))]:
        (tmp_path / "in.csv").write_text("t,id,x,s\n" + "".join(f"{t},{r}" for t, r in order))
        logctl("append", f"{name}.log", "in.csv", "--mode", "delta", "--sort")
    assert logctl("hash", "mixed.log").stdout == logctl("hash", "sorted.log").stdout


def test_files_merge_by_tick(logctl, tmp_path):
    (tmp_path / "a.csv").write_text("t,id,x\n0,1,1\n2,1,2\n")
    (tmp_path / "b.csv").write_text("t,id,x\n3,b,6\n1,a,5\n")
    logctl("append", "run.log", "creature=a.csv", "food=b.csv")
    assert typed(logctl, "--table", "creature") == "tick,rid,x:f64\n0,1,1\n1,1,1\n2,1,2\n3,1,2\n"
    assert typed(logctl, "--table", "food") == "tick,rid:str,x:f64\n0\n1,a,5\n2,a,5\n3,b,6\n"
    assert "TABLE=FILE" in logctl("append", "x.log", "a.csv", "b.csv", check=False).stderr


def test_streams(logctl):
    logctl("append", "a.log", input=CASES["inference"][0])
    stream = logctl("dump", "a.log", text=False).stdout
    logctl("append", "b.log", input=stream, text=False)
    assert logctl("hash", "b.log").stdout == logctl("hash", "a.log").stdout
    assert logctl("append", "b.log", input=stream, text=False, check=False).returncode == 2
    logctl("append", "b.log", "--resume", input=stream, text=False)
    assert logctl("append", "c.log", input=stream[:-1], text=False, check=False).returncode == 2
    assert logctl("hash", "c.log").stdout == logctl("hash", "a.log").stdout


def test_a_file_that_is_no_log_is_left_alone(logctl, tmp_path):
    text = "t,id,x\n0,1,1\n"
    (tmp_path / "in.csv").write_text(text)
    done = logctl("append", "in.csv", input=text, check=False)
    assert done.returncode == 2 and "in.csv" in done.stderr
    assert (tmp_path / "in.csv").read_text() == text


def test_a_missing_input_makes_no_log(logctl, tmp_path):
    done = logctl("append", "run.log", "nowhere.csv", check=False)
    assert done.returncode == 2 and "nowhere.csv: No such file" in done.stderr
    assert not list(tmp_path.iterdir())
