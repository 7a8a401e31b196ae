"""A file's bits depend on neither the kernels nor the caller's floating-point mode.

`./dev cross` runs this again for other builds, whose programs are in the folder OTHER_BUILD, and
holds each of them against the plain build.
"""
import json
import os
from pathlib import Path

import pytest

from conftest import BUILD, Program
from golden import FILES, expected_hashes, load

KERNELS = ["best", "avx2", "off"]
MODES = ["default", "flush", "upward", "flush-downward"]


@pytest.fixture
def other(tmp_path):
    """Runs a program of the build under test, with a choice of kernels."""
    def run(name, *args, kernels, **options):
        path = os.environ.get(name.upper().replace("-", "_"), BUILD / "tests" / name)
        if folder := os.environ.get("OTHER_BUILD"):
            path = Path(folder) / name
        return Program(path, tmp_path)(*args, env={**os.environ, "LOGCTL_SIMD": kernels},
                                       **options).stdout
    return run


@pytest.fixture(params=KERNELS)
def kernels(request, other):
    lesser = KERNELS[KERNELS.index(request.param) + 1:]
    chosen = other("write-scenario", "--kernels", kernels=request.param)
    if not lesser:
        assert chosen == "portable\n"
    elif chosen == other("write-scenario", "--kernels", kernels=lesser[0]):
        pytest.skip(f"this CPU has no better kernels than {chosen.strip()}")
    return request.param


@pytest.mark.parametrize("name", FILES)
def test_a_reader_replays_a_golden_file_in_any_mode(logctl, other, kernels, name):
    load(logctl, name)
    with_cells = json.loads(logctl("info", "run.log", "--json").stdout)["ticks"]
    hashes = expected_hashes(name).split()
    expected = hashes[len(hashes) - with_cells:]
    for mode in MODES:
        assert other("replay-hashes", "run.log", mode, kernels=kernels).split() == expected


@pytest.mark.parametrize("scene", ["bodies", "crowd"])
def test_a_writer_gives_the_same_bytes_in_any_mode(write_scene, other, kernels, scene):
    plain = write_scene(scene, text=False).stdout
    assert plain.startswith(b"\x89LGC")
    for mode in MODES:
        assert other("write-scene", scene, mode, kernels=kernels, text=False) == plain, mode


@pytest.mark.parametrize("seed", range(24))
def test_a_scenario_is_the_same_stream_and_replays(logctl, write_scenario, other, kernels, seed):
    plain = write_scenario(seed, text=False).stdout
    assert other("write-scenario", seed, kernels=kernels, text=False) == plain
    logctl("append", "run.log", input=plain, text=False)
    assert len(other("replay-hashes", "run.log", "flush-downward", kernels=kernels).split()) == 50
