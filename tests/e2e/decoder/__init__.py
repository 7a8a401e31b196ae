"""A reader of logs and streams that follows docs/format.md and shares no code with the library.

It is slow and plain on purpose. `seen` counts the features that it meets, so that a test can tell
what a file covers.
"""
from .key import TYPES, Key
from .predictors import Linear
from .records import Bytes, Damaged, read_record
from .run import Run, log_records

__all__ = ["TYPES", "Bytes", "Damaged", "Key", "Linear", "Run", "log_records", "read_record"]
