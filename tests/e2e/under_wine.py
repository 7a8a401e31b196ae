"""The build for Windows, by itself and against the one for Linux. tests/windows/run.sh runs this,
and makes the fixtures `logctl` and `ecosim` the programs for Windows."""
import gzip
import json
import os
import re
import sqlite3
import subprocess
import time
from collections import namedtuple

import pytest
from conftest import BUILD, Program

WINDOWS = BUILD.with_name("build-windows")
SUITE = WINDOWS / "tests/windows/suite"
RUN = ["--creatures", "300", "--ticks", "200"]

Side = namedtuple("Side", "logctl ecosim")


@pytest.fixture
def windows(logctl, ecosim):
    return Side(logctl, ecosim)


@pytest.fixture
def linux(tmp_path):
    return Side(Program(BUILD / "cli/logctl", tmp_path), Program(BUILD / "sim/ecosim", tmp_path))


@pytest.fixture(params=["from Windows", "from Linux"])
def sides(request, windows, linux):
    return (windows, linux) if request.param == "from Windows" else (linux, windows)


def info(side, log):
    return json.loads(side.logctl("info", log, "--json").stdout)


def suite_tests():
    names = Program(SUITE, WINDOWS)("--list").stdout.split()
    chosen = [name for name in sorted(names) if re.match(os.environ.get("SUITES", ""), name)]
    assert {"model", "kills", "live"} <= {name.split("/")[0] for name in chosen}
    return chosen


@pytest.mark.parametrize("name", suite_tests())
def test_the_library(name):
    subprocess.run([SUITE, name], check=True, timeout=600)


def test_ecosim_gives_the_same_hash_at_every_tick_and_as_large_a_log(windows, linux, tmp_path):
    run = ["--creatures", 2000, "--ticks", 300]
    windows.ecosim(*run, "--threads", 3, "--log", "windows.log")
    linux.ecosim(*run, "--log", "linux.log")
    hashes = {side.logctl("hash", log, text=False).stdout
              for side in (windows, linux) for log in ("windows.log", "linux.log")}
    assert [text.count(b"\n") for text in hashes] == [300]
    ours, theirs = ((tmp_path / log).stat().st_size for log in ("windows.log", "linux.log"))
    assert ours == pytest.approx(theirs, rel=0.1)


def test_the_other_side_reads_a_log_and_a_stream_and_continues_the_run(sides):
    here, there = sides
    here.ecosim(*RUN, "--log", "run.log")
    there.logctl("verify", "run.log")
    window = ["materialize", "run.log", "--from", 100, "--to", 110]
    rows = there.logctl(*window, text=False).stdout
    assert rows.count(b"\n") > 1000 and rows == here.logctl(*window, text=False).stdout
    assert info(there, "run.log") == info(here, "run.log")

    stream = here.logctl("dump", "run.log", "--to", 150, text=False).stdout
    assert b"\n" in stream and b"\x1a" in stream  # which a pipe in text mode would spoil
    there.logctl("append", "copy.log", input=stream, text=False)
    here.ecosim("--resume", "--ticks", 180, "--log", "copy.log")
    there.ecosim("--resume", "--ticks", 200, "--log", "copy.log")
    assert here.logctl("hash", "copy.log").stdout == here.logctl("hash", "run.log").stdout


def test_ecosim_pipes_into_append(windows, linux, tmp_path):
    """Through a pipe of Windows, which cmd makes."""
    ecosim, logctl = (f"Z:{program.path}.exe".replace("/", "\\") for program in windows[::-1])
    wine = Program(BUILD.parent / "tests/windows/wine.sh", tmp_path)
    wine("cmd", "/c", f"{ecosim} {' '.join(RUN)} --log - | {logctl} append piped.log")
    linux.ecosim(*RUN, "--log", "run.log")
    assert linux.logctl("hash", "piped.log").stdout == linux.logctl("hash", "run.log").stdout


def test_a_fault_planted_on_one_side_is_found_from_the_other(sides):
    here, there = sides
    said = here.ecosim(*RUN, "--fault", "ulp@123", "--log", "bad.log").stderr
    there.ecosim(*RUN, "--log", "good.log")
    done = there.logctl("bisect", "good.log", "bad.log", check=False)
    assert done.returncode == 1
    rid = re.search(r"planted ulp at tick 123:.* rid (\d+)", said)[1]
    assert "tick 123" in done.stdout and re.search(rf"\b{rid}\b", done.stdout)
    assert done.stdout == here.logctl("bisect", "good.log", "bad.log", check=False).stdout


def test_paths_and_text_are_utf_8(logctl, ecosim, tmp_path):
    folder = tmp_path / "łódź 日本🐟"
    folder.mkdir()
    (folder / "é.csv.gz").write_bytes(gzip.compress("t,id,größe\r\n0,1,水\r\n".encode()))
    logctl("append", folder / "ж.log", f"{folder.name}\\é.csv.gz")
    logctl("materialize", folder / "ж.log", "--keys", "grö*", "-o", folder / "ψ.csv")
    assert (folder / "ψ.csv").read_bytes().endswith("größe\n0,1,水\n".encode())
    logctl("materialize", folder / "ж.log", "-o", folder / "ψ.sqlite")
    database = sqlite3.connect(folder / "ψ.sqlite")
    assert '水' in "".join(database.iterdump())
    database.close()
    ecosim("--ticks", 2, "--log", folder / "魚.log")
    assert {path.name for path in folder.iterdir()} == {
        "é.csv.gz", "ж.log", "ψ.csv", "ψ.sqlite", "魚.log"}
    assert "ю.log" in logctl("info", "ю.log", check=False).stderr


def test_readers_follow_a_writer_and_a_second_writer_is_refused(logctl, tmp_path):
    def start(*arguments, **pipes):
        return subprocess.Popen(["timeout", "60", logctl.path, *arguments], cwd=tmp_path,
                                text=True, **pipes)

    with start("append", "run.log", stdin=subprocess.PIPE) as writer:
        print("t,id,x\n0,1,5\n1,1,6\n2,1,7", file=writer.stdin, flush=True)
        while not logctl("hash", "run.log", check=False).stdout:
            assert writer.poll() is None
            time.sleep(0.2)
        for command in (["append", "run.log"], ["truncate", "run.log", "--after", 0]):
            done = logctl(*command, input="t,id,x\n9,1,5\n", check=False)
            assert done.returncode == 2 and "writer" in done.stderr
        logctl("verify", "run.log")
        follower = start("materialize", "run.log", "--follow", stdout=subprocess.PIPE)
        assert follower.stdout.readline().endswith("x\n")
        print("3,1,8", file=writer.stdin)
    with follower:
        assert follower.stdout.read() == "0,1,5\n1,1,6\n2,1,7\n3,1,8\n"
    assert (writer.returncode, follower.returncode) == (0, 0)


def test_truncate_prune_slice_and_salvage(windows, linux, tmp_path):
    linux.ecosim(*RUN, "--log", "run.log")
    hashes = linux.logctl("hash", "run.log").stdout.splitlines()
    windows.logctl("truncate", "run.log", "--after", 149)
    windows.logctl("prune", "run.log", "--before", 50)
    windows.logctl("slice", "run.log", "--from", 60, "--to", 99, "-o", "slice.log")
    (tmp_path / "bad.log").write_bytes(bytes(8192) + (tmp_path / "slice.log").read_bytes()[8192:])
    assert windows.logctl("salvage", "bad.log", "-o", "saved.log", check=False).returncode == 1
    for log, first, end in ("run.log", 50, 150), ("slice.log", 60, 100), ("saved.log", 60, 100):
        linux.logctl("verify", log)
        assert linux.logctl("hash", log).stdout.splitlines() == hashes[first:end]


@pytest.mark.parametrize("ending", ["fault", "thread", "abort", "exit", "unguarded"])
def test_the_manuals_guard_saves_the_ticks_of_a_program_that_uses_the_dll(linux, tmp_path, ending):
    crash = WINDOWS / "tests/windows/crash"
    assert b"liblogctl-1.dll" in crash.with_suffix(".exe").read_bytes()
    access_violation = 0xC0000005 & 0xFF
    done = Program(crash, tmp_path)("魚.log", ending, check=False)
    assert done.returncode == {"abort": 3, "exit": 1}.get(ending, access_violation), done.stderr
    linux.logctl("verify", "魚.log")
    rows = linux.logctl("materialize", "魚.log", check=False).stdout.splitlines()[1:]
    assert rows == [f"{tick},0,{tick * tick}" for tick in range(1, 46) if ending != "unguarded"]


def test_the_dll_exports_what_the_shared_library_does():
    table = subprocess.run(["x86_64-w64-mingw32-objdump", "-p", WINDOWS / "liblogctl-1.dll"],
                           capture_output=True, text=True, check=True).stdout
    assert re.findall(r"^\t\[ *\d+\] (\w+)$", table, re.M) == (
        BUILD.parent / "tests/install/symbols.txt").read_text().split()
    assert set(re.findall(r"DLL Name: (.*)", table)) == {
        "ADVAPI32.dll", "KERNEL32.dll", "api-ms-win-core-synch-l1-2-0.dll", "msvcrt.dll",
        "zstd.dll"}


def test_what_the_build_lacks_says_so(logctl, ecosim, tmp_path):
    ecosim("--ticks", 2, "--log", "run.log")
    (tmp_path / "other.ini").write_text(ecosim("--print-blueprint").stdout + "; another\n")
    for done, library in [
        (logctl("materialize", "run.log", "-o", "run.npz", check=False), "libzip"),
        (logctl("view", "run.log", check=False), "libmicrohttpd"),
        (ecosim("--blueprint", "other.ini", check=False), "inih"),
    ]:
        assert done.returncode == 2 and f"built without {library}" in done.stderr
    logctl("view", "run.log", "-o", "page.html")
    assert {path.name for path in tmp_path.iterdir()} == {"run.log", "other.ini", "page.html"}
