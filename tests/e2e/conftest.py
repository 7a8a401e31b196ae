"""Fixtures that run the built programs in the test's own directory."""
import os
import subprocess
import sys
from itertools import groupby
from math import ceil
from pathlib import Path

import pytest

BUILD = Path(__file__).resolve().parents[2] / "build"
sys.path.append(str(Path(__file__).resolve().parents[1] / "zoo"))


def pytest_addoption(parser):
    parser.addoption("--half", type=int, choices=(1, 2), help="run every other test")


def pytest_collection_modifyitems(config, items):
    if seeds := os.environ.get("LOGCTL_TEST_SEEDS"):
        items[:] = [item for item in items if not hasattr(item, "callspec")
                    or item.callspec.params.get("seed", 0) < int(seeds)]
    if most := os.environ.get("LOGCTL_TEST_CASES"):
        tests = [list(cases) for _, cases in groupby(items, lambda item: item.function)]
        items[:] = [case for cases in tests for case in cases[::ceil(len(cases) / int(most))]]
    if half := config.getoption("half"):
        items[:] = items[half - 1::2]


class Program:
    """Calling it gives a CompletedProcess; `path` is there for pipes and background runs."""

    def __init__(self, path, directory):
        self.path = str(Path(path).resolve())
        self.directory = directory

    def __call__(self, *args, input=None, check=True, text=True, **options):
        done = subprocess.run([self.path, *map(str, args)], cwd=self.directory,
                              input=input, stdin=subprocess.DEVNULL if input is None else None,
                              capture_output=True, text=text, timeout=120, **options)
        # A crash or a sanitizer's abort is never the failure that a test expects.
        assert done.returncode >= 0, f"{done.args} died of signal {-done.returncode}: {done.stderr}"
        if check:
            assert done.returncode == 0, f"{done.args} exited {done.returncode}: {done.stderr}"
        return done


@pytest.fixture
def logctl(tmp_path):
    return Program(os.environ.get("LOGCTL", BUILD / "cli/logctl"), tmp_path)


@pytest.fixture
def ecosim(tmp_path):
    return Program(os.environ.get("ECOSIM", BUILD / "sim/ecosim"), tmp_path)


@pytest.fixture
def write_scenario(tmp_path):
    return Program(os.environ.get("WRITE_SCENARIO", BUILD / "tests/write-scenario"), tmp_path)


@pytest.fixture
def write_scene(tmp_path):
    return Program(os.environ.get("WRITE_SCENE", BUILD / "tests/write-scene"), tmp_path)
