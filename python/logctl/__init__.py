"""Record every tick of a simulation, replay any of them, and find where two runs differ."""

from . import _abi
from ._abi import Error
from ._bisect import Difference, RowHistory, Verdict, bisect
from ._log import Change, Log, open
from ._window import Batch, Window
from ._writer import Writer

__all__ = ["Batch", "Change", "Difference", "Error", "Log", "RowHistory", "Verdict", "Window",
           "Writer", "bisect", "open"]
__version__: str = _abi.lib.logctl_version().decode()
