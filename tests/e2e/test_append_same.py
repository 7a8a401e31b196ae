"""The same bytes give the same log, from a file or a pipe, however they are timed."""
import fcntl
import gzip
import os
import random
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest

INPUTS = Path(__file__).resolve().parents[1] / "inputs"
PAUSE = None  # among pieces, a wait that outlasts a pipe's sample


def contents(logctl, log):
    """The hashes cover every key's name, type and value."""
    return logctl("hash", log).stdout


def from_file(logctl, data, *options):
    (logctl.directory / "input").write_bytes(data)
    (logctl.directory / "file.log").unlink(missing_ok=True)
    return logctl("append", "file.log", "input", *options, check=False)


def from_pipe(logctl, pieces, *options):
    """Gives the exit code and the messages. Each piece is read before the next is written."""
    (logctl.directory / "pipe.log").unlink(missing_ok=True)
    source, sink = os.pipe()
    with subprocess.Popen([logctl.path, "append", "pipe.log", *options], cwd=logctl.directory,
                          stdin=source, stderr=subprocess.PIPE, text=True) as child:
        for piece in pieces:
            if piece is PAUSE:
                time.sleep(0.15)
                continue
            os.write(sink, piece)
            while any(fcntl.ioctl(source, termios.FIONREAD, bytes(4))) and child.poll() is None:
                time.sleep(0.0001)
        os.close(sink)
        os.close(source)
        messages = child.stderr.read()
    return child.returncode, messages


def scatter(rng, data):
    cuts = sorted({0, len(data), rng.randrange(8), *rng.choices(range(len(data)), k=30)})
    return [data[start:end] for start, end in zip(cuts, cuts[1:])]


KINDS = [["1", "2.5", "-3e2"], ["", "None", "NA"], ['""', '"NA"', "Na"], ["walk", "007", '"a\nb"'],
         ["true", "false"], ["0", "1"], ["9007199254740993"], ["1.234", "1.5"], ["1,5", "1,234"]]


def random_table(rng):
    """Each column changes its kind of value after two ticks, where the pipe will pause."""
    separator, end = rng.choice(",\t"), rng.choice(["\n", "\r\n", "\r"])
    kinds = KINDS if separator == "\t" else KINDS[:-1]
    columns = [(rng.choice(kinds), rng.choice(kinds)) for _ in range(rng.choice([1, 1, 2]))]
    lines = [["tick", "id", "c", *"ab"[:len(columns)]]]
    lines += [[str(tick), str(rid), "5", *(rng.choice(column[tick > 1]) for column in columns)]
              for tick in range(4) for rid in range(2)]
    text = [(separator.join(line) + end).encode() for line in lines]
    return b"".join(text[:5]), b"".join(text[5:])


@pytest.mark.parametrize("seed", range(24))
def test_a_pipe_gives_the_log_of_the_file_or_names_an_option(logctl, seed):
    rng = random.Random(seed)
    early, late = random_table(rng)
    whole = from_file(logctl, early + late)
    code, messages = from_pipe(logctl, [*scatter(rng, early), PAUSE, *scatter(rng, late)])
    if code == 0:
        assert whole.returncode == 0, whole.stderr
        assert contents(logctl, "pipe.log") == contents(logctl, "file.log")
    else:
        assert code == 2 and ("--type" in messages or "--decimal" in messages), messages


@pytest.mark.parametrize("path", sorted(filter(Path.is_file, INPUTS.iterdir())),
                         ids=lambda path: path.name)
def test_the_size_of_a_read_decides_nothing(logctl, path):
    data = path.read_bytes()
    code, messages = from_pipe(logctl, [data])
    expected = code == 0 and contents(logctl, "pipe.log")
    if code == 0:
        assert from_file(logctl, data).returncode == 0
        assert contents(logctl, "file.log") == expected
    rng = random.Random(path.name)
    for pieces in scatter(rng, data), scatter(rng, gzip.compress(data, mtime=0)):
        found, messages = from_pipe(logctl, pieces)
        assert found == code, messages
        assert code != 0 or contents(logctl, "pipe.log") == expected


@pytest.mark.parametrize("early,late,advice", [
    ("None", "walk", '"None" on line 2 was read as a gap; pass --type a=str'),
    ('""', "1.5", "--type a=f64 or --type a=str"),
    ("true", "1", "--type a=str"),
    ("9007199254740993", "1.0", "--type a=str"),
    ("1", "1,234", "--decimal"),
    ("1.234", "1,5", "--decimal"),
    ("1,5", "1.234", "--decimal"),
])
def test_a_pipe_that_learns_too_late_stops(logctl, early, late, advice):
    start = f"t\tid\ta\n0\t1\t{early}\n1\t1\t{early}\n".encode()
    code, messages = from_pipe(logctl, [start, PAUSE, PAUSE, f"2\t1\t{late}\n".encode()])
    assert code == 2 and advice in messages


def test_a_pipe_waits_for_all_of_its_first_tick(logctl):
    assert from_pipe(logctl, [b"t,id,a\n0,1,None\n", PAUSE, b"0,2,walk\n"])[0] == 0
    assert logctl("materialize", "pipe.log").stdout == "tick,rid,a\n0,1,None\n0,2,walk\n"


def test_na_is_sodium_unless_it_is_among_numbers(logctl):
    logctl("append", "dump.log", INPUTS / "sodium.dump")
    assert logctl("materialize", "dump.log", "--table", "atom").stdout == (
        "tick,rid,element,x\n0,1,Na,1.5\n0,2,Na,2.5\n")
    pieces = [b"t,id,a,b,x\n0,1,Na,Na,1\n1,1,Na,Na,Na\n", PAUSE, b"2,1,Cl,Na,2\n"]
    assert from_pipe(logctl, pieces)[0] == 0
    assert logctl("materialize", "pipe.log").stdout == (
        "tick,rid,a,b,x\n0,1,Na,Na,1\n1,1,Na,Na,\n2,1,Cl,Na,2\n")


def values(logctl, data):
    assert from_file(logctl, data).returncode == 0
    header, *rows = logctl("materialize", "file.log", "--typed").stdout.splitlines()
    return header.split(":")[-1], [row.split(",")[-1] for row in rows]


def column_of(*texts):
    return ("t,c\n" + "".join(f"{tick},{text}\n" for tick, text in enumerate(texts))).encode()


def test_numbers_as_fortran_and_microsoft_c_print_them(logctl):
    assert values(logctl, (INPUTS / "fortran_exponent.csv").read_bytes()) == (
        "f64", ["1.5e-41", "2.5e-241"])
    assert values(logctl, (INPUTS / "msvc_inf.csv").read_bytes()) == ("f64", ["1.5", "inf"])
    assert values(logctl, column_of("-.25+101", "-1.#INF00", "-1.#IND", "1.#QNAN0e+000")) == (
        "f64", ["-2.5e+100", "-inf", "-nan", "nan"])
    for text in "2-241", "2.5-24", "12.5-241", "2.5-024", "2.5-2410", "1.#INFO", "-1.#J":
        assert values(logctl, column_of("1", text)) == ("str", ["1", text])


@pytest.mark.parametrize("rows,place", [(3, 0), (3, 2), (150000, 10), (150000, 140000)])
def test_the_note_on_a_mixed_column_gives_the_line_and_value(logctl, rows, place):
    done = from_file(logctl, column_of(*("***" if i == place else "1.5" for i in range(rows))))
    assert f'input:{place + 2}: entity.c is str, because no number type holds "***"' in done.stderr


def test_compressed_input_may_have_padding_and_skippable_frames(logctl):
    text = b"t,id,x\n0,1,5\n"
    zstd = b"\x28\xb5\x2f\xfd\x20" + struct.pack("<BHB", len(text), len(text) << 3 | 1, 0) + text
    skippable = [struct.pack("<II", 0x184d2a50 + kind, 10) + bytes(10) for kind in (0, 7, 15)]
    for data in gzip.compress(text) + bytes(500), *(frame + zstd for frame in skippable):
        assert from_file(logctl, data).returncode == 0
        assert from_pipe(logctl, scatter(random.Random(1), data))[0] == 0
        for log in "file.log", "pipe.log":
            assert logctl("materialize", log).stdout == "tick,rid,x\n0,1,5\n"
    assert from_file(logctl, gzip.compress(text) + bytes(9) + b"rubbish").returncode == 2


def test_an_npz_does_not_depend_on_the_time_zone(logctl, tmp_path):
    logctl("append", "run.log", input="t,id,x\n0,1,5\n")
    archives = set()
    for i, zone in enumerate(["UTC0", "WEST11", "EAST-13:45"]):
        logctl("materialize", "run.log", "-o", f"{i}.npz", env={**os.environ, "TZ": zone})
        archives.add((tmp_path / f"{i}.npz").read_bytes())
    assert len(archives) == 1


def test_a_column_of_gaps_is_a_key_from_a_pipe_too(logctl):
    assert from_pipe(logctl, [b"t,id,x,a\n0,1,5,NA\n1,1,5,\n", PAUSE, b"2,1,5,\n"])[0] == 0
    assert logctl("materialize", "pipe.log", "--typed").stdout.startswith("tick,rid,x:f64,a:f64\n")


def test_a_dump_has_no_word_for_a_gap(logctl):
    logctl("append", "run.log", input=(INPUTS / "sodium.dump").read_text().replace("Na", "NA"))
    assert "0,1,NA,1.5" in logctl("materialize", "run.log", "--table", "atom").stdout


def test_a_lammps_log_without_its_banner_may_come_line_by_line(logctl):
    text = (b"thermo_style custom step temp\ntimestep 0.5\nrun 5\nPer MPI rank memory = 1\n"
            b"Step Temp\n0 1\n5 2\nLoop time of 1\n")
    assert from_pipe(logctl, text.splitlines(keepends=True))[0] == 0
    assert logctl("materialize", "pipe.log", "--table", "thermo").stdout == (
        "tick,rid,Temp\n0,0,1\n5,0,2\n")
