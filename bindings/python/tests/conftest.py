"""What more than one file of tests needs."""

import signal

import pytest


@pytest.fixture
def ctrl_c():
    """Python's usual handler, which a job that a script put in the background starts without."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)
