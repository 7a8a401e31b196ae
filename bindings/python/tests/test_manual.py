"""The manual's examples of Python, against the installed package."""

import doctest
import importlib.metadata
from pathlib import Path

import logctl
import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.mark.parametrize("page", ["model.md", "python.md"])
def test_examples(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(ROOT / "docs" / page), module_relative=False)
    assert result.failed == 0 and result.attempted > 5


def test_installation():
    assert ROOT not in Path(logctl.__file__).parents
    package = importlib.metadata.distribution("logctl")
    assert package.version == logctl.__version__
    assert "logctl/py.typed" in map(str, package.files)
    assert [need for need in package.requires if "extra" not in need] == ["numpy>=1.23"]
