"""The `logctl` command, of which the package holds a copy."""

import os
import subprocess

from ._abi import Error, decode
from ._handle import Path


def command_path() -> str:
    """The command that was built with this package, whatever is on the PATH."""
    return os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", "logctl")


def run_command(*arguments: Path) -> bytes:
    """Gives the command's output, or raises its message."""
    done = subprocess.run([command_path(), *arguments], stdin=subprocess.DEVNULL,
                          capture_output=True)
    if done.returncode != 0:
        message = decode(done.stderr).strip().removeprefix("logctl: ")
        raise Error(message or f"logctl {arguments[0]} ended with status {done.returncode}")
    return done.stdout
