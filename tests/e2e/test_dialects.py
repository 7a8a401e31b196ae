"""However a table is spelled, append gives the clean file's result or says what is ambiguous."""
import csv
import io
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"

CLEAN = "t,id,x,s\n0,1,1.5,a\n0,2,,b\n1,1,-20,c\n"
RESULT = "tick,rid,x:f64,s:str\n0,1,1.5,a\n0,2,,b\n1,1,-20,c\n"
HEADER, ROWS = CLEAN.split("\n", 1)
SPACED = "t  id  x  s\n 0  1  1.5  a\n 0 \t2  NA  b \n 1  1  -20  c\n"


@pytest.fixture(params=["file", "pipe"])
def append(request, logctl, tmp_path):
    def run(text, *options, check=True):
        if request.param == "pipe":
            return logctl("append", "run.log", *options, input=text, check=check)
        (tmp_path / "in.txt").write_bytes(text.encode())
        return logctl("append", "run.log", "in.txt", *options, check=check)
    return run


def typed(logctl):
    return logctl("materialize", "run.log", "--typed").stdout


SAME = {
    "tabs": [CLEAN.replace(",", "\t")],
    "semicolons": [CLEAN.replace(",", ";")],
    "bars": [CLEAN.replace(",", "|")],
    "given separator": [CLEAN.replace(",", "^"), "--separator", "^"],
    "decimal commas": [CLEAN.replace(",", ";").replace(".", ",")],
    "decimal commas and tabs": [CLEAN.replace(",", "\t").replace(".", ",")],
    "runs of spaces": [SPACED],
    "spaces and quotes": [SPACED.replace("a", '"a"').replace("id", '"id"')],
    "crlf": [CLEAN.replace("\n", "\r\n")],
    "cr": [CLEAN.replace("\n", "\r")],
    "blank lines": ["\n" + CLEAN.replace("\n", "\n\n  \n,,,\n")],
    "trailing separators": [CLEAN.replace("\n", ",\n")],
    "trailing separators in rows": [HEADER + "\n" + ROWS.replace("\n", ",,\n")],
    "comments": ["# t, id\n" + CLEAN.replace("\n", '\n# time,"is up\n  # more\n')],
    "other comments": [CLEAN.replace("\n", "\n% 1,2\n"), "--comment", "%"],
    "comments after rows": [SPACED.replace("c\n", "c # last one\n")],
    "preamble": ["Position by time\nstep,0.1\nseed,7\n\n" + CLEAN],
    "padded preamble": ["Run 4,,,\ntime,12,,\n,,,\n" + CLEAN],
    "title over spaces": ["ants id by time\n" + SPACED],
    "separator hint": ["sep=;\n" + CLEAN.replace(",", ";")],
    "header in a comment": ["# step 0.1\n#" + HEADER + "\n# time in s\n" + ROWS],
    "header in a comment, spaced": ["# Columns: t id x s\n" + ROWS],
    "no header": ["# run 4\n" + ROWS.replace(",", "\t"), "--columns", HEADER],
    "replaced header": ["a,b,c,d\n" + ROWS, "--columns", HEADER],
    "units": [HEADER + "\ns,,m,\n" + ROWS],
    "repeated header": [CLEAN.replace("\n1,", f"\n{HEADER}\ns,,m,\n1,")],
    "index": [",t,id,x,s\n0,0,1,1.5,a\n1,0,2,,b\n2,1,1,-20,c\n"],
    "empty column": ["t,,id,x,s\n0,,1,1.5,a\n0,,2,,b\n1,,1,-20,c\n"],
    "names": ["Time (s),Agent ID,x,s\n" + ROWS],
    "padding": [CLEAN.replace(",", " ,\t").replace("\n", " \n").replace("a", ' "a"')],
    "numbers": [CLEAN.replace("1.5", "0.15D+01").replace("-20", "\u22122E1")],
    "null words": [CLEAN.replace(",,", ",null,")],
    "given null": [CLEAN.replace(",,", ",-999,"), "--null", "?,-999"],
    "triples": ["Run 4\nTICK; RID; KEY; VAL\n0;1;x;1,5\n0;1;s;a\n0;2;x;NA\n0;2;s;b\n"
                "1,0;2;entity.*;\n1;1;x;-20\n1;1;s;c\n"],
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_clean_result(append, logctl, name):
    append(*SAME[name])
    assert typed(logctl) == RESULT


READS = {
    "text is kept": ('t;id;s;c\n0;1;NA;1,5\n0;2;" b ";x\n', [],
                     'tick,rid,s:str,c:str\n0,1,NA,"1,5"\n0,2," b ",x\n'),
    "words": ("t,id,b,x,s\n0,1,True,NaN,12d3\n0,2,NA,-Inf,1\n0,3,FALSE,1E5,2\n", [],
              "tick,rid,b:bool,x:f64,s:str\n0,1,true,nan,12d3\n0,2,,-inf,1\n0,3,false,100000,2\n"),
    "grouping points": ("t;id;x\n0;1;1.234\n0;2;1.234,5\n", ["--decimal", ","],
                        "tick,rid,x:f64\n0,1,1234\n0,2,1234.5\n"),
    "grouping commas": ('t,id,x\n0,1,"1,234.5"\n', ["--decimal", "."],
                        "tick,rid,x:f64\n0,1,1234.5\n"),
    "rids with a mark": ("id,t,x\n#a,0,1\n", ["--comment", ""], "tick,rid:str,x:f64\n0,#a,1\n"),
    "triples and more": ("t,id,key,val,note\n0,1,x,2,hm\n", ["--format", "triples"],
                         "tick,rid,x:f64\n0,1,2\n"),
    "SUMO": ("timestep_time;vehicle_id;vehicle_x\n0.00;;\n1.00;v0;5.10\n2.00;;\n", [],
             "tick,rid:str,vehicle_x:f64\n0\n1,v0,5.1\n2\n"),
    "Mesa": (",Step,AgentID,rich,pos\n0,0,1,True,\"(1, 2)\"\n1,1,1,False,\n", [],
             'tick,rid,rich:bool,pos:str\n0,1,true,"(1, 2)"\n1,1,false,\n'),
}


@pytest.mark.parametrize("name", READS)
def test_reads(append, logctl, name):
    text, options, expected = READS[name]
    append(text, *options)
    assert typed(logctl) == expected


@pytest.mark.parametrize("text,flag", [
    (ROWS, "--columns"),
    ("t\tid\tx\n0\t1\t1,234\n", "--decimal"),
    ("t;id;x;n\n0;1;1,5;1.234\n", "--decimal"),
    ("id,t,x\n#7,0,1\n", "--comment"),
    ("t,,id,x\n0,5,1,1\n", "--columns"),
    ("step_size,id,x\n0,1,1\n", "--tick-column"),
])
def test_what_is_ambiguous_names_its_flag(append, text, flag):
    done = append(text, check=False)
    assert done.returncode == 2
    assert flag in done.stderr and "has no ticks" in done.stderr


@pytest.mark.parametrize("text,flag", [
    ('t,id,x\n0,1,"1,234.5"\n', "--decimal"),
    ("t,id,x\n0,1,?\n0,2,5\n", "--null"),
    ("t,id,key,val,note\n0,1,x,2,hm\n", "--format triples"),
])
def test_a_doubtful_reading_gets_a_note(append, text, flag):
    assert flag in append(text).stderr


def test_a_spreadsheet_error_is_no_comment(append):
    assert ':2: the tick "#N/A"' in append("t,id,x\n#N/A,1,1\n1,1,1\n", check=False).stderr


def test_line_numbers_count_what_was_skipped(append):
    done = append("Run 4\n\n# t,id,x\n0,1,1\n# note\n1,2\n", check=False)
    assert ":6: the line has 2 fields" in done.stderr


def test_both_halves_of_a_large_file_share_its_dialect(logctl, tmp_path):
    rows = "".join(f'{i // 1000};{i};0,25\n# a;"b\n' for i in range(60000))
    (tmp_path / "in.csv").write_text(f"t;id;x\n{rows}t;id;x\n60;1;NA\n60;2;7,5\n")
    logctl("append", "run.log", "in.csv")
    assert typed(logctl).endswith("59,59999,0.25\n60,2,7.5\n")


def recorded_rows(logctl, name, *options):
    if not (DATA / name).exists():
        pytest.skip(f"{DATA / name} is absent")
    logctl("append", "run.log", DATA / name, *options)
    return list(csv.reader(io.StringIO(logctl("materialize", "run.log").stdout)))[1:]


def test_corridor_trajectories_come_back_exact(logctl):
    found = recorded_rows(logctl, "juelich_corridor_tabs.txt")
    lines = (DATA / "juelich_corridor_tabs.txt").read_text().splitlines()
    rows = [[*map(float, line.split())] for line in lines if line[:1].isdigit()]
    assert [[*map(float, row)] for row in found] == sorted([f, p, *xyz] for p, f, *xyz in rows)


def test_pathfinder_output_comes_back_exact(logctl):
    def values(row):
        return [cell if i in (2, 9, 10) else float(cell) for i, cell in enumerate(row)]
    found = recorded_rows(logctl, "pathfinder.csv", "--dt", "0.025")
    rows = list(csv.reader((DATA / "pathfinder.csv").read_text().splitlines()))[2:]
    expected = sorted(values([round(float(row[0]) / 0.025), *row[1:]]) for row in rows)
    assert [*map(values, found)] == expected
