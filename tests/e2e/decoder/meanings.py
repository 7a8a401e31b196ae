"""What a codebook's attributes and marks say."""
import struct

from .records import require


def read_labels(value):
    labels = {}
    while value:
        name, _, rest = value[8:].partition(b"\0")
        labels.setdefault(int.from_bytes(value[:8], "little", signed=True), name.decode())
        value = rest
    return labels


def read_attribute(name, value):
    """One that is not known stays as its bytes."""
    if name == "precision":
        return struct.unpack("<d", value)[0]
    if name == "shape":
        return [size for size, in struct.iter_unpack("<Q", value)]
    if name == "scale":
        return struct.unpack("<Q", value)[0]
    if name == "reference":
        return value.decode()
    if name == "labels":
        return read_labels(value)
    if name in ("cosmetic", "binary", "half"):
        require(not value, f"a value for {name}")
        return True
    return value


def read_marks(text):
    """For each tick that may be cut: its number, its rows, and whether it ended inside a line."""
    lines = (map(int, line.split(" ")) for line in text.splitlines())
    return [(tick, rows, bool(inside_line)) for tick, rows, inside_line in lines]
