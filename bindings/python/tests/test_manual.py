"""The manual's examples of Python, against the installed package."""

import doctest
import importlib.metadata
from pathlib import Path

import logctl
import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.mark.parametrize("pages", [["model.md"], ["python.md", "python-reading.md"],
                                   ["python.md", "python-comparing.md"]], ids=" ".join)
def test_examples(tmp_path, monkeypatch, pages):
    """A second page goes on with the first one's names and files."""
    monkeypatch.chdir(tmp_path)
    names = {}
    for page in pages:
        text = (ROOT / "docs" / page).read_text()
        examples = doctest.DocTestParser().get_doctest(text, names, page, page, 0)
        result = doctest.DocTestRunner().run(examples, clear_globs=False)
        assert result.failed == 0 and result.attempted > 5
        names = examples.globs


def test_installation():
    assert ROOT not in Path(logctl.__file__).parents
    package = importlib.metadata.distribution("logctl")
    assert package.version == logctl.__version__
    assert "logctl/py.typed" in map(str, package.files)
    assert [need for need in package.requires if "extra" not in need] == ["numpy>=1.23"]
