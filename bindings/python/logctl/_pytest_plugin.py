"""The fixture `logctl_golden`. pytest finds this module through an entry point."""

import pathlib
from typing import Any
from urllib.parse import quote

import pytest

from ._handle import Path
from ._writer import Writer
from .testing import assert_golden


class _Recording:
    """Gives a writer, and compares its log at the end of a block that raised nothing."""

    def __init__(self, writer: Writer, golden: pathlib.Path, options: dict[str, Any]) -> None:
        self._writer, self._golden, self._options = writer, golden, options

    def __enter__(self) -> Writer:
        return self._writer

    def __exit__(self, failure: object, *rest: object) -> None:
        __tracebackhide__ = True
        self._writer.__exit__(failure, *rest)
        if failure is None:
            try:
                assert_golden(self._writer.path, self._golden, **self._options)
            except AssertionError as error:
                raise AssertionError(f"{error}\nIf this run is right, pytest --logctl-update "
                                     "makes it the golden one.") from None


class Golden:
    """Records one test's runs. Each is compared with a golden file of its own."""

    def __init__(self, test: pytest.Item, scratch: pathlib.Path) -> None:
        self._test, self._scratch = test, scratch
        self._used: list[pathlib.Path] = []

    def __call__(self, file: Path | None = None, *, writer: dict[str, Any] | None = None,
                 **options: Any) -> _Recording:
        """`file` is from the test's folder. `writer` has Writer's options; the rest, bisect's."""
        module = self._test.path
        name = quote(self._test.nodeid.partition("::")[2].replace("::", "."), safe="[],=+")
        golden = module.parent / (file or f"golden/{module.stem}/{name}.stream")
        if golden in self._used:
            raise ValueError(f"this test has recorded {golden} already; name another file")
        self._used.append(golden)
        log = Writer(self._scratch / f"run{len(self._used)}.log", **(writer or {}))
        update = self._test.config.getoption("logctl_update")
        return _Recording(log, golden, {"update": update, **options})


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("logctl").addoption(
        "--logctl-update", action="store_true",
        help="replace the golden files of logctl_golden that differ or are missing")


@pytest.fixture
def logctl_golden(request: pytest.FixtureRequest,
                  tmp_path_factory: pytest.TempPathFactory) -> Golden:
    """`with logctl_golden() as log:` records a run, and compares it with its golden file."""
    return Golden(request.node, tmp_path_factory.mktemp("logctl"))
