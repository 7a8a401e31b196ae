"""The first promise of docs/install.md: the commands and C of release 2's manual work today.

A failure here means that users' programs would break. Mend the product; or, if users gain by the
change, list it in CHANGELOG.md and in released_manual.py.
"""
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from released_manual import PAGES, RELEASE, blocks, may_differ
from test_promises import LOGCTL, check_kept

BUILD = Path(LOGCTL).resolve().parents[1]
PROGRAMS = BUILD / "tests/compat"


@pytest.fixture
def shell(tmp_path):
    folders = [BUILD / "cli", BUILD / "sim", PROGRAMS, os.environ["PATH"]]
    env = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
    shutil.copy(RELEASE / "melt.in", tmp_path)
    (tmp_path / "game").symlink_to(PROGRAMS / "game")
    return lambda command: subprocess.run(["bash", "-c", command], cwd=tmp_path, env=env, text=True,
                                          stdin=subprocess.DEVNULL, capture_output=True,
                                          timeout=120)


def status_of(command):
    if command == "./game crash":
        return -signal.SIGSEGV
    return int(command.startswith(("logctl bisect", "logctl diff")) and "|" not in command)


def words(text):
    """Chaos makes the numbers, and the keys that they lead to, depend on the build of LAMMPS."""
    return {word.rstrip("s") for word in re.findall(r"\b[A-Za-z]{3,}\b", text)}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_a_page_prints_what_it_showed(shell, page):
    needs = {"files.md": "lmp", "game.md": PROGRAMS / "game"}.get(page)
    if needs and not shutil.which(needs):
        pytest.skip(f"{needs} is missing")
    if page == "instrumenting.md":
        assert shell("pond").returncode == 0
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)",
                                     "".join(blocks(page, "console")), re.M):
        done = shell(command)
        assert done.returncode == status_of(command), f"{command}: {done.stderr}"
        if may_differ(command):
            continue
        if "--json" in command:
            check_kept(json.loads(done.stdout), json.loads(shown), (), command)
        elif page == "files.md":
            assert words(done.stdout) >= words(shown), command
        elif re.match(r"logctl (info|bisect|diff) (?!.*--csv)", command):
            lines = iter(done.stdout.splitlines())  # text for people may gain lines
            assert all(line in lines for line in shown.splitlines()), f"{command}\n{done.stdout}"
        else:
            assert done.stdout == shown, command


def test_the_verdict_in_c(shell):
    for log, fault in ("a", "none"), ("b", "ulp@123"):
        shell(f"ecosim --creatures 200 --ticks 130 --fault {fault} --log {log}.log")
    assert shell("fragments a.log b.log").stdout == "tick 123, system apply_eat\n"


def test_the_guard_against_a_crash(shell):
    assert shell("fragments run.log").returncode == -signal.SIGABRT
    assert json.loads(shell("logctl info run.log --json").stdout)["last_tick"] == 7
