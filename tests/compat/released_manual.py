"""The examples of release 2's manual, for the tests here and the Python package's."""
import re
from pathlib import Path

RELEASE = Path(__file__).resolve().parent / "release2"
PAGES = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", (RELEASE / "manual.md").read_text(),
                        re.M | re.S))

# The commands and lines of Python that may print something else today. Each has the words with
# which CHANGELOG.md lists the change. They must still run.
CHANGED = dict.fromkeys([
    "logctl bisect run.log other.log | sed -n 6,10p",
    "logctl bisect good.log bad.log",
    "logctl bisect a.log b.log | head -n 8",
    'print(logctl.bisect("a.log", "b.log"))',
    'print(logctl.bisect(rollout, "resumed.log", t0=240))',
    "print(verdict)",
], "A verdict's text begins with its conclusion")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.M | re.S)


def may_differ(example):
    words = CHANGED.get(example.strip())
    return words is not None and words in (RELEASE.parents[2] / "CHANGELOG.md").read_text()
