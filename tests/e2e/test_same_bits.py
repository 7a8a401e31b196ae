"""The vector kernels and the portable ones write the same bytes."""
import os

import pytest


@pytest.mark.parametrize("seed", range(24))
def test_streams_do_not_depend_on_the_kernels(write_scenario, seed):
    env = {name: value for name, value in os.environ.items() if name != "LOGCTL_SIMD"}
    if write_scenario("--kernels", env=env).stdout == "portable\n":
        pytest.skip("this CPU runs only the portable kernels, so there is nothing to compare")
    assert write_scenario("--kernels", env={**env, "LOGCTL_SIMD": "off"}).stdout == "portable\n"
    vector = write_scenario(seed, text=False, env=env).stdout
    portable = write_scenario(seed, text=False, env={**env, "LOGCTL_SIMD": "off"}).stdout
    assert vector.startswith(b"\x89LGC")
    assert vector == portable
