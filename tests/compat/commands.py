"""Runs a release's list of commands with any logctl.

    /usr/bin/python3 tests/compat/commands.py LOGCTL tests/compat/release1

captures what that release's own binary prints, as expected.json in the folder. Capture once, when
the release is made. test_promises.py holds every later logctl to the result.
"""
import hashlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

GOLDEN = Path(__file__).resolve().parents[1] / "golden"


def listed(release):
    lines = (release / "commands.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def run(logctl, release):
    """Gives the exit status and the output of each command, the latter parsed if it is JSON."""
    prelude = ('set -o pipefail; logctl() { "$LOGCTL" "$@"; }; '
               'contents() { "$PYTHON" -B "$SCRIPT" --contents "$1"; }; ')
    environment = {**os.environ, "LOGCTL": str(Path(logctl).resolve()), "PYTHON": sys.executable,
                   "SCRIPT": str(Path(__file__).resolve())}
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for file in [*GOLDEN.glob("*.*"), *(release / "inputs").iterdir()]:
            shutil.copyfile(file, Path(folder, file.name))
        for command in listed(release):
            done = subprocess.run(["bash", "-c", prelude + command], cwd=folder, env=environment,
                                  stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=120)
            text = done.stdout.decode(errors="surrogateescape")
            is_json = "--json" in command.split() and text != ""
            results[command] = {"status": done.returncode,
                                "output": json.loads(text) if is_json else text.split("\n")}
    return results


def print_contents(path):
    """Prints a digest of the names, types and values in an npz or SQLite file."""
    if path.endswith(".npz"):
        import numpy
        parts = [(name, array.dtype.str, array.tobytes())
                 for name, array in sorted(numpy.load(path).items())]
    else:
        query = sqlite3.connect(path).execute
        tables = query("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1").fetchall()
        # Releases 1 and 2 had each NaN as text in its own cell, so it is put back there.
        for name, in [table for table in tables if table[0].endswith(".nan")]:
            tables.remove((name,))
            for tick, rid, key, val in query(f'SELECT * FROM "{name}"').fetchall():
                query(f'UPDATE "{name[:-4]}" SET "{key}" = ? WHERE tick = ? AND rid = ?',
                      (val, tick, rid))
        parts = [(table, [column[1:3] for column in query(f'PRAGMA table_info("{table}")')],
                  query(f'SELECT * FROM "{table}"').fetchall()) for table, in tables]
    print(len(parts), hashlib.sha256(ascii(parts).encode()).hexdigest())


def unused_flags(logctl, release):
    """The flags in the binary's help that no listed command uses."""
    def help_text(*verb):
        return subprocess.check_output([logctl, *verb, "--help"], text=True)

    calls = [call.split() for line in listed(release) for call in line.split("logctl ")[1:]]
    for verb in re.findall(r"^  (\w+)  ", help_text(), re.M):
        used = {word.split("=")[0] for call in calls if call[0] == verb for word in call}
        for flags in re.findall(r"^  (?:(-\w), )?(--[\w-]+)", help_text(verb), re.M):
            yield from (f"{verb} {flag}" for flag in {*flags} - used - {"", "-h", "--help"})


def capture(logctl, release):
    if unused := list(unused_flags(logctl, release)):
        sys.exit(f"commands.txt does not use: {', '.join(unused)}")
    lines = [f"{json.dumps(command)}:\n  {json.dumps(result)}"
             for command, result in run(logctl, release).items()]
    (release / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if sys.argv[1] == "--contents":
        print_contents(sys.argv[2])
    else:
        capture(sys.argv[1], Path(sys.argv[2]))
