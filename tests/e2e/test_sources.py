"""What append reads besides plain CSV: codings, JSON Lines, odd LAMMPS dumps; and dry runs."""
import csv
import gzip
import json
import struct

import pytest

CSV = "tick,id,x,name\n0,1,1.5,é😀\n0,2,2,b\n1,1,3,c\n"
TABLE = "tick,rid,x:f64,name:str\n0,1,1.5,é😀\n0,2,2,b\n1,1,3,c\n"


def zstd(data):
    """A frame of stored blocks, which needs no compressor."""
    blocks = [data[i:i + 65536] for i in range(0, len(data), 65536)]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        struct.pack("<I", len(block) << 3 | (i + 1 == len(blocks)))[:3] + block
        for i, block in enumerate(blocks))


CODINGS = {
    "gzip": lambda text: gzip.compress(text.encode(), 1),
    "gzip members": lambda text: gzip.compress(text[:3].encode()) + gzip.compress(
        text[3:].encode(), 1),
    "zstd": lambda text: zstd(text.encode()),
    "zstd frames": lambda text: zstd(text[:3].encode()) + zstd(text[3:].encode()),
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "gzip utf-16": lambda text: gzip.compress(text.encode("utf-16"), 1),
}


@pytest.fixture(params=["file", "pipe"])
def append(request, logctl, tmp_path):
    def run(data, *options, check=True):
        data = data.encode() if isinstance(data, str) else data
        if request.param == "file":
            (tmp_path / "input").write_bytes(data)
            options, data = ("input", *options), None
        done = logctl("append", "run.log", *options, input=data, text=False, check=check)
        assert check or done.returncode == 2
        return done.stderr.decode()
    return run


def typed(logctl, *options):
    return logctl("materialize", "run.log", "--typed", *options, text=False).stdout.decode()


def long_rows(ticks):
    return "".join(f"{t},{i},{t * i}.5,😀{t}\n" for t in range(ticks) for i in range(100))


@pytest.mark.parametrize("coding", CODINGS)
def test_codings_give_the_plain_result(append, logctl, coding):
    append(CODINGS[coding](CSV))
    assert typed(logctl) == TABLE


@pytest.mark.parametrize("coding", ["gzip", "zstd", "gzip utf-16"])
def test_codings_span_many_blocks(append, logctl, coding):
    rows = long_rows(700)
    append(CODINGS[coding]("tick,id,x,name\n" + rows))
    assert typed(logctl).split("\n", 1)[1] == rows


@pytest.mark.parametrize("coding", ["gzip", "zstd", "utf-16"])
def test_cut_input_keeps_whole_ticks(append, logctl, coding):
    data = CODINGS[coding]("tick,id,x,name\n" + long_rows(200))
    assert "cut short" in append(data[:len(data) // 2 | 1], check=False)
    rows = typed(logctl).split("\n", 1)[1]
    assert rows and rows == long_rows(rows.count("\n") // 100)


def test_nothing_of_a_damaged_file_is_recorded(logctl, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(CSV.encode(), 0).replace(b"1.5", b"1.6"))
    done = logctl("append", "run.log", "a.gz", check=False)
    assert done.returncode == 2 and "damaged" in done.stderr and "has no ticks" in done.stderr


def test_json_lines_are_wide_rows(append, logctl):
    rows = [{"tick": 0},
            {"tick": 1, "id": 2**64 - 1, "u": 2**64 - 1, "i": -2**63 + 1, "s": 'é😀"\\/'},
            {"s": "", "id": 3, "tick": 2, "u": None, "x:f32": float("-inf"), "ok": True},
            {"tick": 3}]
    append("// a run\n" + "\r\n\r\n# more\n".join(map(json.dumps, rows)))
    assert typed(logctl) == (
        "tick,rid,u:u64,i:i64,s:str,x:f32,ok:bool\n0\n"
        f'1,{2**64 - 1},{2**64 - 1},{-2**63 + 1},"é😀""\\/",,\n2,3,,,"",-inf,true\n3\n')


def test_json_lines_are_events(append, logctl):
    append('{"t":0,"id":9,"n":1}\n{"t":0,"id":9}\n{"t":1}\n{"t":2,"n":3}\n', "--mode", "event")
    assert typed(logctl) == "tick,rid,id:f64,n:f64\n0,0,9,1\n0,1,9,\n1\n2,0,,3\n"
    logctl("append", "back.log", "--mode", "event", input=typed(logctl, "--format", "jsonl"))
    assert logctl("hash", "back.log").stdout == logctl("hash", "run.log").stdout


def test_json_lines_take_deltas_out_of_order(logctl, tmp_path):
    (tmp_path / "a").write_text('{"time":0.5,"id":"a","y":3}\n{"time":0,"id":"a","x":1,"y":2}\n')
    logctl("append", "run.log", "a", "--mode", "delta", "--dt", "0.5", "--sort")
    assert typed(logctl) == "tick,rid:str,y:f64,x:f64\n0,a,2,1\n1,a,3,1\n"


def test_json_lines_are_triples(append, logctl):
    triples = [(0, None, "a.*:str", None), (0, "7", "a.x:i32", 1), (0, "", "a.x", 2),
               (1, "7", "a.x", None), (2, "", "a.*", None)]
    append("".join(json.dumps(dict(zip(["tick", "rid", "key", "val"], triple))) + "\n"
                   for triple in triples))
    assert typed(logctl) == 'tick,rid:str,x:i32\n0,"",2\n0,7,1\n1,"",2\n2\n'


@pytest.mark.parametrize("line, cause", [
    ('{"t":1,"id":1,"x":[1}', "comma or ]"), ('{"t":1,"id":1,"x":1', "does not end"),
    ('{"t":1,"id":1,"x":1,"x":2}', "two columns"), ('{"t":1,"x":2}', "id is empty"),
    ('{"t":1,"id":1,"x":"\\ud800"}', "surrogate"), ('{"t":1,"id":1,"x":1}{}', "text follows"),
    ('{"t":1,"id":1,"x":1}\r{}', "carriage return"),
    ('{"t":1,"id":1,"x":None}', "expected a JSON value")])
def test_bad_json_names_its_line(append, logctl, tmp_path, line, cause):
    message = append('{"t":0,"id":1,"x":5}\n' + line + "\n", check=False)
    assert ":2: " in message and cause in message
    if (tmp_path / "input").exists():
        assert not (tmp_path / "run.log").exists()
    else:
        assert typed(logctl) == "tick,rid,x:f64\n0,1,5\n"


def test_triples_fill_event_tables(append, logctl):
    append("tick,rid,key,val\n0,,hit.*:event,\n0,0,hit.n:u8,1\n0,1,hit.n,2\n0,0,hit.s:str,a\n"
           "0,2,hit.s,b\n1\n2,0,hit.n,3\n")
    append("tick,rid,key,val\n3,,hit.*:event,\n3,0,hit.n,4\n")
    logctl("append", "wide.log", "--table", "hit", "--mode", "event",
           input="tick,n:u8,s:str\n0,1,a\n0,2,\n0,,b\n1\n2,3,\n3,4,\n")
    assert logctl("hash", "run.log").stdout == logctl("hash", "wide.log").stdout
    assert typed(logctl) == "tick,rid,n:u8,s:str\n0,0,1,a\n0,1,2,\n0,2,,b\n1\n2,0,3,\n3,0,4,\n"


def test_a_late_declaration_is_refused(append):
    assert "must come before" in append("tick,rid,key,val\n0,0,a.n,1\n1,,a.*:event,\n", check=False)


def frame(tick, box, columns, *atoms, extra=""):
    return (f"{extra}ITEM: TIMESTEP\n{tick}\nITEM: NUMBER OF ATOMS\n{len(atoms)}\n"
            f"ITEM: BOX BOUNDS {box}\n{extra}ITEM: ATOMS {columns}\n"
            + "".join(atom + "\n" for atom in atoms))


def test_lammps_frames_may_all_differ(append, logctl):
    notes = append(frame(0, "xy xz yz pp pp pp\n0 1 .1\n0 2 .2\n0 3 .3", "x y", "1 2", "3 4")
                   + frame(5, "pp pp pp\n0 4\n0 5\n0 6", "q x", "5 6", extra="ITEM: MOOD\n.5\n")
                   + frame(9, "abc origin pp pp pp\n1 0 0 7\n0 1 0 8\n0 0 1 9", "x"))
    assert notes.count("no id column") == 1
    assert typed(logctl, "--table", "atom") == (
        "tick,rid,x:f64,y:f64,q:f64\n0,1,1,2,\n0,2,3,4,\n5,1,6,,5\n9\n")
    names, *rows = csv.reader(typed(logctl, "--table", "box").splitlines(keepends=True))
    columns = dict(zip(names, zip(*rows)))
    assert columns["xz:f64"] == ("0.2", "", "") and columns["yhi:f64"] == ("2", "5", "")
    assert columns["originy:f64"] == ("", "", "8")
    assert columns["MOOD:str"] == ("", ".5\n.5", "")


def test_a_dry_run_writes_nothing(logctl, tmp_path):
    (tmp_path / "a.csv").write_bytes(CSV.encode())
    assert logctl("append", "run.log", "a.csv", "--dry-run", "--mode", "delta").stdout == (
        "table entity: delta mode, integer rids\n  f64  x\n  str  name\n")
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
    logctl("append", "run.log", "a.csv", "--type", "x=f32")
    before = (tmp_path / "run.log").read_bytes()
    assert "f32  x" in logctl("append", "run.log", "--dry-run", input="t,id,x\n9,1,1\n").stdout
    again = logctl("append", "run.log", "a.csv", "--dry-run", check=False)
    assert again.returncode == 2 and "--resume" in again.stderr
    assert (tmp_path / "run.log").read_bytes() == before


@pytest.mark.parametrize("data, name", [
    (b'<?xml version="1.0"?>\n<a/>', "XML"), (b"<fcd-export>\n <timestep/>", "XML"),
    (gzip.compress(b"<?xml ?>"), "xml2csv"), (b"PK\x03\x04\x14\0\0\0", "xlsx"),
    (b"PAR1\x15\x04\x15\0", "Parquet"), (b"ARROW1\0\0", "logctl.from_arrow("),
    (b"\xff\xff\xff\xff\x78\0\0\0", "logctl.from_arrow("),
    (b"\x89HDF\r\n\x1a\n\0", "logctl.from_arrays("),
    (b"PK\x03\x04" + bytes(22) + b"\5\0\0\0x.npy", "npz archive"),
    (b'[\n {"tick": 0}]', "JSON array")])
def test_other_formats_are_named(append, data, name):
    assert name in append(data, check=False)
