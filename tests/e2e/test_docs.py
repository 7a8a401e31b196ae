"""The manual's examples run, and print what the manual shows."""
import os
import re
import subprocess
from pathlib import Path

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
