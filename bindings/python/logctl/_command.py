"""The `logctl` command, of which the package holds a copy, and the parts borrowed from it."""

import os
import subprocess

from ._abi import INVALID, Error, decode, lib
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


def checked(result: int, status: int = INVALID) -> int:
    """Raises the failure of a call to command_parts.c."""
    if result < 0:
        raise Error(lib.logctl_py_note().decode(errors="replace"), status)
    return result


def take_text(result: int) -> str:
    """Reads and closes the descriptor that such a call gave."""
    with open(checked(result), "rb") as file:
        file.seek(0)
        return file.read().decode(errors="backslashreplace").removesuffix("\n")
