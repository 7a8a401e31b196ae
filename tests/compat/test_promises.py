"""The two promises of docs/install.md, for files and for the command.

A failure here means that users' scripts or logs would break: mend the product, not this folder.
"""
import hashlib
import json
import os
from pathlib import Path

import pytest

import commands

RELEASE = Path(__file__).resolve().parent / "release1"
LOGCTL = os.environ.get("LOGCTL", RELEASE.parents[2] / "build/cli/logctl")
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
PINNED = {(folder / name).resolve(): digest
          for folder in (RELEASE, commands.GOLDEN / "2", commands.GOLDEN / "3")
          for digest, name in map(str.split, (folder / "SHA256SUMS").read_text().splitlines())}


# What was changed on purpose. CHANGELOG.md has the upgrade steps.
CHANGED = {
    # --resume compares the ticks that it skips, and completes a last one that may be cut.
    "logctl append wide.log --resume --flush-ms 10 <<< $'tick,id,x\\n2,7,1\\n3,7,2' && "
    "logctl materialize wide.log --from 2":
        {"output": ["tick,rid,x,hp,name", "2,7,1,,", "3,7,2,,", ""]},
    # salvage exits with 1 if something was lost.
    "head -c 20000 strings.stream > cut.stream; logctl salvage cut.stream -o rest.log --json":
        {"status": 1},
}


def check_kept(found, expected, free, place):
    """Objects may gain fields, and a field named in `free` keeps only its type."""
    assert type(found) is type(expected), place
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert name in found, f"{place}.{name} is gone"
            if name in free:
                assert type(found[name]) is type(value), f"{place}.{name}"
            else:
                check_kept(found[name], value, free, f"{place}.{name}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for i, pair in enumerate(zip(found, expected)):
            check_kept(*pair, free, f"{place}[{i}]")
    else:
        assert found == expected, place


@pytest.fixture(scope="module")
def results():
    return commands.run(LOGCTL, RELEASE)


@pytest.mark.parametrize("command", EXPECTED, ids=lambda command: command[:60])
def test_a_command_keeps_its_meaning(results, command):
    sizes = {"bytes", "format_version"} if command.endswith("# newly written") else set()
    # A verdict's history is now that of the cell with the largest error.
    expected = {**EXPECTED[command], **CHANGED.get(command, {})}
    check_kept(results[command], expected, {"message", "history", *sizes}, command)


@pytest.mark.parametrize("file", PINNED, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_released_file_is_unchanged(file):
    assert hashlib.sha256(file.read_bytes()).hexdigest() == PINNED[file]


def test_every_golden_file_is_pinned():
    files = [file for suffix in ("log", "stream", "hashes")
             for file in commands.GOLDEN.rglob(f"*.{suffix}")]
    assert files and [file for file in files if file not in PINNED] == []
