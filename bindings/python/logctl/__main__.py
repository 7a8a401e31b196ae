"""`python -m logctl` is the command."""

import os
import sys

from ._command import command_path

if __name__ == "__main__":
    os.execv(command_path(), ["logctl", *sys.argv[1:]])
