"""logctl hash, info and dump, and what all commands share."""
import json
import os
import pty
import re
import subprocess

import pytest

COMMANDS = ["append", "materialize", "bisect", "hash", "info", "dump"]
LAST = 2**64 - 1


@pytest.fixture
def hashes(logctl):
    logctl("append", "run.log", "--table", "car",
           input=f"tick,id,x:f32\n1,a,1\n2,a,2\n5,a,1\n{LAST},,\n")
    return logctl("hash", "run.log").stdout.splitlines()


def test_hash_follows_the_world(logctl, hashes):
    assert all(re.fullmatch(r"\d+,[0-9a-f]{16}", line) for line in hashes)
    ticks, values = zip(*(line.split(",") for line in hashes))
    assert ticks == ("1", "2", "5", str(LAST))
    assert values[0] == values[2] != values[1] and values[3] == "0" * 16
    assert logctl("hash", "run.log", "--from", 2, "--to", 6).stdout.splitlines() == hashes[1:3]
    report = json.loads(logctl("hash", "run.log", "--json").stdout)
    assert [f"{entry['tick']},{entry['hash']}" for entry in report] == hashes


def test_info(logctl, hashes, tmp_path):
    report = json.loads(logctl("info", "--json", "run.log").stdout)
    assert report.items() >= {"ticks": 4, "first_tick": 1, "last_tick": LAST, "writer": "closed",
                              "bytes": (tmp_path / "run.log").stat().st_size}.items()
    assert report["tables"][0].pop("bytes") > 0 and report["tables"][0]["keys"][0].pop("bytes") > 0
    assert report["tables"] == [{"name": "car", "events": False, "string_rids": True, "keys": [
        {"name": "car.x", "column": "x", "type": "f32", "precision": None, "cosmetic": False,
         "system": None, "system_order": None}]}]
    text = logctl("info", "run.log").stdout
    assert f"4, from 1 to {LAST}" in text
    assert re.search(r"table car \(string rids\), \d+ bytes .*\n  x  f32 +\d+ bytes", text)


def test_info_shows_metadata(logctl):
    logctl("append", "run.log", "--dt", "0.5", input="time,id,x\n0.5,1,1\n")
    assert json.loads(logctl("info", "run.log", "--json").stdout)["metadata"]["dt"] == "0.5"
    assert re.search(r"dt +0\.5\n", logctl("info", "run.log").stdout)


def test_dump_reads_back_to_the_same_hashes(logctl, hashes):
    logctl("append", "piped.log", input=logctl("dump", "run.log", text=False).stdout, text=False)
    assert logctl("hash", "piped.log").stdout.splitlines() == hashes
    logctl("dump", "run.log", "--from", 2, "--to", 5, "-o", "part.stream")
    logctl("append", "part.log", "part.stream")
    assert logctl("hash", "part.log").stdout.splitlines() == hashes[1:3]


def test_dump_refuses_a_terminal(logctl, hashes, tmp_path):
    master, terminal = pty.openpty()
    done = subprocess.run([logctl.path, "dump", "run.log"], cwd=tmp_path, stdout=terminal,
                          stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(terminal)
    os.close(master)
    assert done.returncode == 2 and "terminal" in done.stderr


@pytest.mark.parametrize("command", COMMANDS[1:])
@pytest.mark.parametrize("path", ["missing.log", "notes.txt"])
def test_readers_refuse_what_is_no_log(logctl, tmp_path, command, path):
    (tmp_path / "notes.txt").write_text("not a log\n")
    done = logctl(command, *[path] * (2 if command == "bisect" else 1), check=False)
    assert (done.returncode, done.stdout) == (2, "") and path in done.stderr
    assert os.listdir(tmp_path) == ["notes.txt"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(logctl, command):
    assert f"logctl {command} " in logctl("--help").stdout
    assert f"logctl {command} " in logctl(command, "--help").stdout.split("\nExample")[1]
    assert logctl(command, check=False).returncode == 2


def test_version_and_unknown_command(logctl):
    assert re.fullmatch(r"logctl \d+\.\d+\.\d+\n", logctl("--version").stdout)
    done = logctl("frobnicate", check=False)
    assert done.returncode == 2 and "frobnicate" in done.stderr
