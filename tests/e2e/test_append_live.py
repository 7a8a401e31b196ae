"""LAMMPS dumps, and pipes that stay open while the log is read."""
import io
import os
import shutil
import signal
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest

POLYMER = Path(__file__).resolve().parents[3] / "shared/data/lammps_polymer.lammpstrj"

MELT = """
lattice fcc 0.8442
region box block 0 3 0 3 0 3
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 1
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
dump live all custom 10 live.dump id type x y z vx
dump copy all custom 10 copy.dump id type x y z vx
dump_modify live format float %.17g
dump_modify copy format float %.17g
run 50
shell cat gate
run 50
"""


def frame(tick, columns, *atoms):
    return (f"ITEM: TIMESTEP\n{tick}\nITEM: NUMBER OF ATOMS\n{len(atoms)}\n"
            f"ITEM: BOX BOUNDS pp pp pp\n0 1\n0 2\n-3 3.5e+00\nITEM: ATOMS {columns}\n"
            + "".join(f"{atom}\n" for atom in atoms))


def read_dump(path):
    """Rows of tick, id and the other columns, in the order that materialize gives."""
    frames = []
    for block in path.read_text().split("ITEM: TIMESTEP\n")[1:]:
        lines = block.splitlines()
        atoms = np.loadtxt(lines[8:])
        atoms = atoms[np.argsort(atoms[:, 0])]
        frames.append(np.column_stack([np.full(len(atoms), float(lines[0])), atoms]))
    return np.concatenate(frames)


def assert_same_bits(logctl, expected):
    text = logctl("materialize", "run.log").stdout
    found = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1)
    assert np.array_equal(found.view(np.uint64), expected.view(np.uint64))


def wait_for_tick(logctl, tick):
    deadline = time.monotonic() + 60
    while (done := logctl("materialize", "run.log", "--at", tick, check=False)).returncode != 0:
        assert time.monotonic() < deadline, done.stderr
        time.sleep(0.02)
    return done.stdout


@pytest.fixture
def start(tmp_path):
    """Starts programs that are killed, if need be, when the test ends."""
    started = []

    def run(*command):
        started.append(subprocess.Popen(command, cwd=tmp_path, text=True, stdin=subprocess.PIPE,
                                        stdout=subprocess.DEVNULL, stderr=subprocess.PIPE))
        return started[-1]
    yield run
    for process in started:
        with process:
            process.kill()


def start_append(start, logctl, text):
    writer = start(logctl.path, "append", "run.log", "--flush-ms", "20")
    writer.stdin.write(text)
    writer.stdin.flush()
    return writer


def test_a_quoted_field_may_arrive_byte_by_byte(start, logctl):
    writer = start_append(start, logctl, "tick,id,s:str\n0,1,a\n1,1,b\n")
    wait_for_tick(logctl, 0)
    for character in '1,2,"x\n""\n""""y"""\n2,1,""\n':
        writer.stdin.write(character)
        writer.stdin.flush()
        time.sleep(0.005)
    assert wait_for_tick(logctl, 1) == 'tick,rid,s\n1,1,b\n1,2,"x\n""\n""""y"""\n'


def test_dump_columns_are_matched_by_name_in_each_frame(logctl):
    dump = (frame(0, "id x element", "2 0.5 C ", "1\t1.5  H") + frame(5, "id x")
            + frame(10, "q x id", "-1 2.5 2"))
    logctl("append", "run.log", input=dump)
    assert logctl("materialize", "run.log").stdout == (
        "tick,rid,x,element,q\n0,1,1.5,H,\n0,2,0.5,C,\n5\n10,2,2.5,,-1\n")
    assert logctl("materialize", "run.log", "--table", "box", "--at", 10).stdout == (
        "tick,rid,xlo,xhi,ylo,yhi,zlo,zhi\n10,0,0,1,0,2,-3,3.5\n")


def test_a_cut_dump_keeps_its_whole_frames(logctl):
    dump = frame(0, "id x", "1 1", "2 2") + frame(5, "id x", "1 1", "2 2")
    done = logctl("append", "run.log", input=dump[:-4], check=False)
    assert done.returncode == 2
    assert "stdin:21: the input ends after 1 of the frame's 2 atoms" in done.stderr
    assert "the last is tick 0" in done.stderr


@pytest.mark.skipif(not POLYMER.exists(), reason="../shared/data is not beside the checkout")
def test_polymer_dump_comes_back_exact(logctl):
    logctl("append", "run.log", POLYMER)
    assert_same_bits(logctl, read_dump(POLYMER))


@pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")
def test_a_live_lammps_run_is_read_while_it_is_recorded(logctl, start, tmp_path):
    os.mkfifo(tmp_path / "live.dump")
    os.mkfifo(tmp_path / "gate")
    (tmp_path / "melt.in").write_text(MELT)
    writer = start(logctl.path, "append", "run.log", "live.dump", "--flush-ms", "20")
    lammps = start("lmp", "-in", "melt.in", "-log", "none")
    assert len(wait_for_tick(logctl, 50).splitlines()) == 1 + 108
    assert lammps.poll() is None and writer.poll() is None
    (tmp_path / "gate").write_text("")
    assert lammps.wait(60) == 0 and writer.wait(60) == 0
    assert_same_bits(logctl, read_dump(tmp_path / "copy.dump"))


def test_an_open_pipe_commits_ticks_and_excludes_a_second_writer(logctl, start):
    writer = start_append(start, logctl, "t,id,x\n0,1,5\n1,1,6\n")
    assert wait_for_tick(logctl, 0) == "tick,rid,x\n0,1,5\n"
    second = logctl("append", "run.log", input="t,id,x\n9,1,1\n", check=False)
    assert second.returncode == 2 and "run.log" in second.stderr and "writer" in second.stderr
    writer.stdin.write("1,2,7\n")
    writer.stdin.close()
    assert writer.wait(60) == 0
    assert logctl("materialize", "run.log").stdout == "tick,rid,x\n0,1,5\n1,1,6\n1,2,7\n"


@pytest.mark.parametrize("stop,code", [(signal.SIGTERM, 2), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_writer_leaves_whole_ticks_to_resume_from(logctl, start, stop, code):
    text = "t,id,x\n0,1,5\n1,1,6\n"
    writer = start_append(start, logctl, text)
    wait_for_tick(logctl, 0)
    writer.send_signal(stop)
    assert writer.wait(60) == code
    logctl("append", "run.log", "--resume", input=text + "1,2,7\n")
    assert logctl("materialize", "run.log").stdout == "tick,rid,x\n0,1,5\n1,1,6\n1,2,7\n"


def test_a_compressed_pipe_is_recorded_as_it_is_flushed(logctl, start):
    writer = start_append(start, logctl, "")
    packer = zlib.compressobj(wbits=31)
    for tick, text in enumerate([b"t,id,x\n0,1,5\n1,1,5\n", b"2,1,5\n"]):
        os.write(writer.stdin.fileno(), packer.compress(text) + packer.flush(zlib.Z_SYNC_FLUSH))
        assert wait_for_tick(logctl, tick) == f"tick,rid,x\n{tick},1,5\n"
