"""The formats of simulators: LAMMPS dumps and logs, XYZ and xvg, and a run in many files."""
import csv
import gzip
import io
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

INPUTS = Path(__file__).resolve().parents[1] / "inputs"

SETUP = """
pair_style lj/cut 1.5
pair_coeff 1 1 1 1
fix 1 all nve
thermo 5
"""
FIRST = """
lattice fcc 0.8442
region b block 0 2 0 2 0 2
create_box 1 b
create_atoms 1 box
mass 1 1
velocity all create 3 1
""" + SETUP + """
compute p all pair/local dist
dump 1 all local 5 pairs.dump index c_p
dump 2 all xyz 5 atoms.xyz
dump 3 all custom 5 step.* id x vx
dump 4 all custom 5 first.dump id x vx
dump_modify 4 time yes units yes
dump 5 all atom 10 atom.bin
dump 6 all custom 10 custom.bin id x
run 10
write_restart saved
thermo_style custom time step temp temp
print "Step two"
run 10
"""
SECOND = "read_restart saved" + SETUP + """
velocity all scale 1
thermo_style multi
dump 4 all custom 5 second.dump id x vx
run 15
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    if not shutil.which("lmp"):
        pytest.skip("LAMMPS is not installed")
    folder = tmp_path_factory.mktemp("lammps")
    for name, script in ("first", FIRST), ("second", SECOND):
        subprocess.run(["lmp", "-log", name + ".txt"], input=script, text=True, cwd=folder,
                       check=True, capture_output=True, timeout=60)
    return folder


def table(logctl, name):
    return logctl("materialize", "run.log", "--table", name, "--format", "csv").stdout


def numbers(logctl, name, *columns):
    rows = csv.DictReader(io.StringIO(table(logctl, name)))
    return [[float(row[column]) for column in columns] for row in rows if row[columns[-1]]]


def refusal(logctl, *args, **options):
    done = logctl("append", "run.log", *args, check=False, **options)
    assert done.returncode == 2
    return done.stderr


def read_dumps(*paths):
    """The step and the numbers of each line, where a later frame of a step replaces an earlier."""
    frames = {}
    for path in paths:
        for block in path.read_text().split("ITEM: TIMESTEP\n")[1:]:
            lines = block.splitlines()
            frames[int(lines[0])] = sorted(np.loadtxt(lines[8:8 + int(lines[2])]).tolist())
    return [[step, *row] for step in sorted(frames) for row in frames[step]]


def frame(step):
    return f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n1\nITEM: ATOMS id x\n1 {step}.5\n"


def test_time_is_a_key_and_units_are_metadata(logctl):
    logctl("append", "run.log", INPUTS / "item_time.dump")
    assert numbers(logctl, "box", "tick", "time") == [[0, 0], [10, 0.37]]
    assert '"units":"real"' in logctl("info", "run.log", "--json").stdout.replace(" ", "")


def test_a_local_dump_is_events(logctl):
    logctl("append", "run.log", INPUTS / "local.dump")
    assert numbers(logctl, "entries", "tick", "index", "c_b") == [[0, 1, 0.5], [10, 1, 0.5]]
    assert "entries: event" in logctl("append", "x", INPUTS / "local.dump", "--dry-run").stdout


def test_a_comment_in_a_dump_is_skipped(logctl):
    logctl("append", "run.log", INPUTS / "comment.dump")
    assert numbers(logctl, "atom", "rid", "x") == [[1, 1], [2, 2]]


def test_a_log_of_two_runs(logctl, tmp_path):
    assert "--rewind" in refusal(logctl, INPUTS / "thermo.log")
    (tmp_path / "run.log").unlink(missing_ok=True)
    logctl("append", "run.log", INPUTS / "thermo.log", "--rewind")
    assert table(logctl, "thermo") == (
        "tick,rid,Temp,Press\n0,0,1.5,2\n10,0,1.6,2.1\n20,0,1.7,\n30,0,1.8,\n")


@pytest.mark.parametrize("text", [
    "LAMMPS (x)\nStep A\n0 1\nSHAKE stats on step 5\n  1 0.9\n  2 1 0\n3 atoms added\n5 2\n",
    "run 5\nPer MPI rank memory = 1\nA Step\r\nhello\r\n1 0\r\n2 5\r\nLoop time of 1\n7 7\n",
    "LAMMPS (x)\n---\nkeywords: ['Step', 'A', ]\ndata:\n  - [0, 1, ]\n  - [5, 2, ]\n...\n"])
def test_only_thermo_lines_are_rows(logctl, text):
    logctl("append", "run.log", input=text)
    assert table(logctl, "thermo") == "tick,rid,A\n0,0,1\n5,0,2\n"


@pytest.mark.parametrize("text, words", [
    ("LAMMPS (x)\nStep A B\n0 1 2\n5 1\n", "has 2 fields"),
    ("LAMMPS (x)\nStep A\n0 1\n5 1.2", "stdin:4"),
    ("LAMMPS (x)\nStep A\n0 1\n5 1.2WARNING\n", "not a number"),
    ("LAMMPS (x)\n----- Step 0 ----- CPU = 0 (sec)\nA = 1\n", "ends inside"),
    ("LAMMPS (x)\nPer MPI rank memory\nTime A\n0 1\n", "--tick-column"),
    ("LAMMPS (x)\nStep A\n0, 1\nLoop time of 1\n", "no line of it"),
    ("LAMMPS (x)\nERROR: none\n", "no thermo output"),
    ("2\n\nH 0 0 0\n", "1 of the frame's 2"),
    ("1\n\nH 0 0 0\nH 0 0 0\n", "more atoms"),
    ("1\nProperties=pos:R\n0 0 0\n", "NAME:KIND:COUNT"),
    ("1\nstep=4\nH 0 0 0\n1\n\nH 0 0 0\n", "--tick-by-line"),
    ("@TYPE xy\n0 1\n&\n0 2\n", "second data set"),
    ("@TYPE xy\n0 1 2\n1 2\n", "has 2 fields"),
    ("---\ncreator: LAMMPS\ntimestep: 0\n", "LAMMPS dump in YAML")])
def test_mistakes_are_named(logctl, text, words):
    assert words in refusal(logctl, input=text)


@pytest.mark.parametrize("name", [
    "thermo.log", "grace.xvg", "frames.xyz", "local.dump"])
def test_any_line_end_gives_the_same_log(logctl, tmp_path, name):
    logctl("append", "run.log", INPUTS / name, "--rewind")
    for i, end in enumerate([b"\r", b"\r\n"]):
        (tmp_path / "other").write_bytes((INPUTS / name).read_bytes().replace(b"\n", end))
        logctl("append", f"{i}.log", "other", "--rewind")
        assert logctl("hash", f"{i}.log").stdout == logctl("hash", "run.log").stdout


def test_xyz(logctl):
    logctl("append", "run.log", INPUTS / "frames.xyz")
    assert table(logctl, "atom") == (
        "tick,rid,species,x,y,z\n1,1,O,0,0,0\n1,2,H,1,0,0\n2,1,O,0,0,0.1\n2,2,H,1,0,0.1\n")
    assert table(logctl, "frame") == "tick,rid,time,E\n1,0,0,-1.5\n2,0,0.5,-1.6\n"


def test_extended_xyz(logctl):
    text = '1\nLattice="9 0 8" Properties=species:S:1:id:I:1:pos:R:2 pbc="T F" e=-1\nNa 7 1 2.5\n'
    logctl("append", "run.log", input=text * 2)
    assert table(logctl, "atom") == "tick,rid,species,pos[0],pos[1]\n0,7,Na,1,2.5\n1,7,Na,1,2.5\n"
    assert numbers(logctl, "frame", "Lattice[2]", "e") == [[8, -1]] * 2
    assert '"pos":[1.0,2.5]' in logctl(
        "materialize", "run.log", "--table", "atom", "--format", "jsonl").stdout


def test_a_table_under_a_count_is_not_xyz(logctl):
    logctl("append", "run.log", input="1\ntick id x y\n0 1 2 3\n")
    assert table(logctl, "entity") == "tick,rid,x,y\n0,1,2,3\n"


def test_xvg(logctl):
    logctl("append", "run.log", INPUTS / "grace.xvg")
    assert table(logctl, "entity") == "tick,rid,Warmth\n0,0,280.5\n1,0,281.5\n"


@pytest.mark.parametrize("name, columns", [
    ("energy", ["LJ (SR)", "Kinetic En.", "Temperature", "Pres-XX"]),
    ("gyrate", ["Rg", "RgX", "RgY", "RgZ"]), ("rmsd", ["RMSD (nm)"])])
def test_what_gromacs_wrote(logctl, name, columns):
    path = INPUTS / "gromacs" / f"{name}.xvg"
    assert "--dt" in refusal(logctl, path)
    logctl("append", "run.log", path, "--dt", "0.002")
    expected = np.loadtxt(path, comments=("#", "@"))
    expected[:, 0] = range(0, 51, 10)
    assert numbers(logctl, "entity", "tick", *columns) == expected.tolist()


def test_all_that_lammps_wrote_goes_in_at_once(logctl, run):
    steps = sorted(run.glob("step.*"))
    logctl("append", "run.log", run / "pairs.dump", *steps, f"xyz={run}/atoms.xyz")
    assert numbers(logctl, "atom", "tick", "rid", "x", "vx") == read_dumps(*steps)
    assert numbers(logctl, "entries", "tick", "index", "c_p") == read_dumps(run / "pairs.dump")
    lines = (run / "atoms.xyz").read_text().splitlines()
    assert numbers(logctl, "xyz", "tick", "species", "x", "y", "z") == [
        [i // 34 * 5, *map(float, line.split())] for i, line in enumerate(lines) if i % 34 > 1]


def test_a_restart_of_lammps(logctl, run):
    names = "second.dump", "second.txt", "first.dump", "first.txt"
    logctl("append", "run.log", *(run / name for name in names), "--rewind")
    assert numbers(logctl, "atom", "tick", "rid", "x", "vx") == read_dumps(
        run / "first.dump", run / "second.dump")
    first = (run / "first.txt").read_text().split("Press")[1].strip().splitlines()[:2]
    second = (run / "second.txt").read_text().split("Temp     =")[1:]
    temperatures = [line.split()[1] for line in first] + [text.split()[0] for text in second]
    assert numbers(logctl, "thermo", "tick", "Temp") == [
        [5 * i, float(text)] for i, text in enumerate(temperatures)]


def test_a_lammps_log_whose_columns_change(logctl, run):
    logctl("append", "run.log", run / "first.txt", "--rewind")
    lines = (run / "first.txt").read_text().split("Temp Temp")[1].strip().splitlines()[:3]
    assert numbers(logctl, "thermo", "Time", "tick", "Temp", "Temp_2") == np.loadtxt(lines).tolist()


def test_binary_files_are_refused_by_name(logctl, run):
    assert "binary LAMMPS dump" in refusal(logctl, run / "atom.bin")
    assert "binary LAMMPS dump" in refusal(logctl, run / "custom.bin")
    assert "LAMMPS restart file" in refusal(logctl, run / "saved")


def test_our_own_npz_is_refused_by_name(logctl):
    logctl("append", "a.log", input=frame(0))
    logctl("materialize", "a.log", "-o", "a.npz")
    assert "npz archive" in refusal(logctl, "a.npz")


def test_more_files_than_may_be_open(logctl, tmp_path):
    for step in range(300):
        pack = gzip.compress if step % 7 == 0 else bytes
        (tmp_path / f"dump.{step}").write_bytes(pack(frame(step).encode()))
    logctl("append", "run.log", *sorted(tmp_path.glob("dump.*")),
           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)))
    assert numbers(logctl, "atom", "tick", "x") == [[step, step + 0.5] for step in range(300)]


def test_mistakes_in_a_series_name_their_file(logctl, tmp_path):
    for name, text in dict(a=frame(1), twin=frame(1), b=frame(2), cut=frame(3)[:-5]).items():
        (tmp_path / name).write_text(text)
    assert "a and twin both begin at tick 1" in refusal(logctl, "a", "b", "twin", "--rewind")
    assert "cut:6" in refusal(logctl, "cut", "b", "a")
    assert numbers(logctl, "atom", "tick") == [[1], [2]]
