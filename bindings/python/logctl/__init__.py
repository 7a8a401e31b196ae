"""Record every tick of a simulation, replay any of them, and find where two runs differ."""

from . import _abi, _trace, testing
from ._abi import Error
from ._batch import Batch
from ._binding import Binding
from ._bisect import Difference, Pattern, Phase, Relabelled, RowHistory, RowOrder, Verdict, bisect
from ._changes import KeyChanges, NetChange
from ._check import Cause, Check, check
from ._diff import Jump, KeySpread, Spread, diff
from ._find import Finding, FoundCell, find
from ._import_arrays import from_arrays
from ._import_arrow import from_arrow
from ._log import Change, Log, open
from ._upkeep import Damage, DamageError, slice as slice, verify  # noqa: F401
from ._view import View, view
from ._window import Window
from ._writer import Writer

__all__ = ["Batch", "Binding", "Change", "Difference", "Error", "Log", "RowHistory", "Verdict",
           "Window", "Writer", "bisect", "open"]
# Not slice, with which `import *` would hide the built-in.
__all__ += ["Damage", "DamageError", "KeySpread", "Phase", "Spread", "diff", "testing", "verify"]
__all__ += ["Jump", "Pattern", "Relabelled", "RowOrder"]
__all__ += ["from_arrays", "from_arrow"]
__all__ += ["Finding", "FoundCell", "KeyChanges", "NetChange", "find"]
__all__ += ["View", "view"]
__all__ += ["Cause", "Check", "check"]
__version__: str = _abi.lib.logctl_version().decode()
_trace.offer()
