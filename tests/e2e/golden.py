"""The files in tests/golden. Each has its hashes beside it."""
import shutil
from pathlib import Path

GOLDEN = Path(__file__).resolve().parents[1] / "golden"
FORMAT_1 = ["types.stream", "decimals.stream", "orders.stream", "strings.stream", "pruned.log",
            "truncated.log"]
FORMAT_2 = [f"2/{name}.stream" for name in (
    "example", "bodies", "crowd", "colony", "growth", "types", "orders", "drift", "faulty")]
FORMAT_2 += [f"2/{name}.log" for name in ("recorder", "cut", "ecosim", "slice", "pruned", "grid")]
MIXED = "2/mixed.log"
FORMAT_3 = [f"3/{name}.stream" for name in (
    "graded", "bodies", "crowd", "colony", "types", "orders", "pruned")]
TRAIL = "3/trail.log"
FORMAT_3 += [TRAIL, *(f"3/{name}.log" for name in ("ecosim", "pruned", "growth", "tiles"))]
FILES = [*FORMAT_1, *FORMAT_2, MIXED, *FORMAT_3, "3/grid.log"]


def expected_hashes(name):
    return (GOLDEN / name).with_suffix(".hashes").read_text()


def load(logctl, name):
    """As run.log, so that nothing is written beside the golden file."""
    if name.endswith(".log"):
        shutil.copy(GOLDEN / name, logctl.directory / "run.log")
    else:
        logctl("append", "run.log", GOLDEN / name)
