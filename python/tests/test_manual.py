"""The examples of docs/python.md, against the installed package."""

import doctest
import importlib.metadata
from pathlib import Path

import logctl

ROOT = Path(__file__).resolve().parents[2]


def test_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
    assert result.failed == 0 and result.attempted > 15


def test_installation():
    assert ROOT not in Path(logctl.__file__).parents
    package = importlib.metadata.distribution("logctl")
    assert package.version == logctl.__version__
    assert "logctl/py.typed" in map(str, package.files)
    assert [need for need in package.requires if "extra" not in need] == ["numpy>=1.23"]
