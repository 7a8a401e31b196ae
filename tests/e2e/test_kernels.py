"""The vector kernels and the portable ones write the same bytes."""
import os

import pytest


@pytest.mark.parametrize("seed", range(24))
def test_streams_do_not_depend_on_the_kernels(write_scenario, seed):
    env = {name: value for name, value in os.environ.items() if name != "LOGCTL_SIMD"}
    vector = write_scenario(seed, text=False, env=env).stdout
    portable = write_scenario(seed, text=False, env={**env, "LOGCTL_SIMD": "off"}).stdout
    assert vector.startswith(b"\x89LGC")
    assert vector == portable
