"""docs/game.md and its program. Meson runs this file by name, and only where Box2D is installed."""
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, Program
from test_docs import ROOT, console_examples

PAGE = ROOT / "docs/game.md"


@pytest.fixture
def game(tmp_path):
    return Program(os.environ.get("GAME", BUILD / "tests/game"), tmp_path)


def unindented(text):
    return re.sub(r"^ +", "", text, flags=re.M)


def test_the_code_on_the_page_is_the_programs_and_the_glue_is_short():
    blocks = re.findall(r"^```cpp\n(.*?)^```", PAGE.read_text(), re.M | re.S)
    source = unindented((ROOT / "docs/game.cpp").read_text())
    for block in blocks:
        assert unindented(block) in source
    [glue] = [block for block in blocks if "logctl_declare_struct" in block]
    assert "LOGCTL_RID" in glue and "logctl_end_phase" in glue and glue.count("\n") <= 20


def test_the_page_prints_what_it_shows(logctl, game, tmp_path):
    (tmp_path / "game").symlink_to(game.path)
    env = os.environ | {"PATH": f"{Path(logctl.path).parent}{os.pathsep}{os.environ['PATH']}"}
    examples = list(console_examples(PAGE))
    assert examples
    for command, shown in examples:
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, text=True,
                              capture_output=True, timeout=120)
        assert done.stdout == shown, done.stderr


def test_sound_peers_never_differ(logctl, game):
    rewinds = re.fullmatch(r"in step .* through (\d+) and (\d+) rewinds\n", game().stdout).groups()
    assert min(map(int, rewinds)) >= 10
    hashes = logctl("hash", "a.log").stdout
    assert hashes == logctl("hash", "b.log").stdout and hashes.count("\n") > 290


def test_the_bug_is_noticed_soon_and_named(logctl, game):
    noticed, tick, confirmed = map(int, re.findall(r"\d+", game("bug").stdout))
    assert tick == 150 and 0 <= noticed - confirmed <= 3
    answer = json.loads(logctl("bisect", "a.log", "b.log", "--json", check=False).stdout)
    assert (answer["tick"], answer["system"]) == (150, "wind")
    [cell] = answer["phase"]["differences"]
    assert (cell["key"], cell["rid"]) == ("body.vel[0]", "139")


def test_a_crash_loses_no_finished_tick(logctl, game, tmp_path):
    assert subprocess.run([game.path, "crash"], cwd=tmp_path).returncode == -signal.SIGSEGV
    for log in "a.log", "b.log":
        logctl("verify", log)
        assert int(json.loads(logctl("info", log, "--json").stdout)["last_tick"]) == 45
