"""The manual's examples run, and print what the manual shows."""
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD

ROOT = Path(__file__).resolve().parents[2]


def console_examples(page):
    """Each `$ command` of the page's console blocks, with the output shown under it."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def test_the_instrumenting_example_records_what_the_page_shows(logctl, tmp_path):
    subprocess.run([os.environ.get("POND", BUILD / "tests/pond")], cwd=tmp_path, check=True)
    examples = list(console_examples(ROOT / "docs/instrumenting.md"))
    assert examples
    for command, shown in examples:
        assert logctl(*command.split()[1:]).stdout == shown


@pytest.mark.parametrize("page", ["README.md", "docs/cli.md", "docs/export.md",
                                  "docs/formats-in.md"])
def test_a_page_prints_what_it_shows(logctl, ecosim, tmp_path, page):
    folders = [str(Path(program.path).parent) for program in (logctl, ecosim)]
    env = os.environ | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
    examples = list(console_examples(ROOT / page))
    assert examples
    for command, shown in examples:
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, text=True,
                              capture_output=True, timeout=120)
        assert (done.returncode, done.stdout) == (0, shown), done.stderr


def test_every_option_that_the_manual_shows_exists(logctl):
    commands = re.findall(r"^  (\w+)  ", logctl("--help").stdout, re.M)
    helps = {command: logctl(command, "--help").stdout for command in commands}
    checked = 0
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for command, rest in re.findall(r"logctl (\w+) ([^`|#\n]*)", page.read_text()):
            for option in re.findall(r" (--[a-z-]+)", rest) if command in helps else []:
                assert option in helps[command], f"{page.name}: logctl {command} {option}"
                checked += 1
    assert checked >= 20
