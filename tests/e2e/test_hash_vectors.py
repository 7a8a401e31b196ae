"""The world hashes published in docs/format.md are the ones that logctl computes."""
import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/format.md"
VECTORS = re.findall(r"^\| (\w+\.\w+) \| (\w+) \| (\S+) \| (\S+) \| `([0-9a-f]{16})` \|$",
                     PAGE.read_text(), re.M)


def test_each_vector_and_their_sum(logctl):
    assert len(VECTORS) >= 6
    total = 0
    for tick, (key, kind, rid, value, term) in enumerate(VECTORS):
        table, column = key.split(".")
        logctl("append", "a.log", "--table", table,
               input=f"tick,rid,{column}:{kind}\n{tick},{rid},{value}\n")
        total = (total + int(term, 16)) % 2**64
        assert logctl("hash", "a.log").stdout.split()[-1] == f"{tick},{total:016x}"
