"""The manual's examples print what it shows, and its links, options and names exist."""
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LINKING = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "tests/zoo/README.md"]


def console_examples(page, section=None):
    """Each `$ command` in the console blocks of a page or one section, with the output shown."""
    text = page.read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    for block in re.findall(r"^```console\n(.*?)^```", text, re.M | re.S):
        yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def test_the_instrumenting_example_records_what_the_page_shows(logctl, tmp_path):
    subprocess.run([os.environ.get("POND", BUILD / "tests/pond")], cwd=tmp_path, check=True)
    examples = list(console_examples(ROOT / "docs/instrumenting.md"))
    assert examples
    for command, shown in examples:
        assert logctl(*command.split()[1:]).stdout == shown


@pytest.mark.parametrize("page, section", [
    ("README.md", None), ("docs/cli.md", None), ("docs/append.md", None), ("docs/check.md", None),
    ("docs/physics.md", "NetCDF")])
def test_a_page_prints_what_it_shows(logctl, ecosim, tmp_path, page, section):
    folders = [str(Path(program.path).parent) for program in (logctl, ecosim)]
    env = os.environ | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
    examples = list(console_examples(ROOT / page, section))
    assert examples
    for command, shown in examples:
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, text=True,
                              capture_output=True, timeout=120)
        assert (done.returncode, done.stdout) == (0, shown), done.stderr


def helps_of(logctl):
    commands = re.findall(r"^  (\w+)  ", logctl("--help").stdout, re.M)
    return {command: logctl(command, "--help").stdout for command in commands}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def test_every_option_in_the_manual_is_in_the_help(logctl, ecosim):
    helps = {command: options_in(text) for command, text in helps_of(logctl).items()}
    known = options_in(ecosim("--help").stdout).union(*helps.values())
    manual = "".join(page.read_text() for page in PAGES)

    shown = [(command, option) for command, rest in re.findall(r"logctl (\w+) ([^`|#\n]*)", manual)
             if command in helps for option in options_in(rest)]
    assert len(shown) >= 20
    assert [(command, option) for command, option in shown if option not in helps[command]] == []

    of_pip_and_pytest = {"--no-build-isolation", "--logctl-update"}
    assert set(re.findall(r"`(--[a-z-]+)", manual)) - known - of_pip_and_pytest == set()


def test_every_c_name_in_the_manual_is_in_the_header():
    pattern = r"\b(?:logctl|LOGCTL)_\w+"
    declared = set(re.findall(pattern, (ROOT / "include/logctl.h").read_text()))
    used = {name for page in PAGES for name in re.findall(pattern, page.read_text())}
    of_fortran = {"logctl_c", "logctl_message"}
    used -= of_fortran
    of_pytest_and_cmake = {"logctl_golden", "LOGCTL_LMDB_LIBRARY", "LOGCTL_ZSTD_LIBRARY"}
    assert len(used) > 50 and used - declared == of_pytest_and_cmake


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """Each link's file, and its anchor or ''."""
    for target in re.findall(r"\]\((?!https?:)([^)]*)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def test_every_link_leads_somewhere():
    found = [(page.name, path, anchor) for page in LINKING for path, anchor in links(page)]
    assert len(found) > 100
    assert [(name, path.name, anchor) for name, path, anchor in found
            if not path.exists() or anchor and anchor not in anchors(path)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {path for path, _ in links(ROOT / "README.md")} == set()
