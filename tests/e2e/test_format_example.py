"""The worked example of docs/format.md, against the file that it is taken from."""
import re

import numpy as np

import decoder
from golden import GOLDEN

EXAMPLE = GOLDEN / "2/example.stream"
PAGE = (GOLDEN.parents[1] / "docs/format.md").read_text()
TEXT = PAGE.partition("## A tick, byte by byte")[2].partition("\n## ")[0]


def test_its_bytes_are_the_last_segment():
    listing = TEXT.split("```")[1]
    shown = bytes.fromhex(" ".join(line.partition("  ")[0] for line in listing.splitlines()))
    end_record = 64
    assert decoder.read_record(decoder.Bytes(shown)).size == len(shown)
    assert EXAMPLE.read_bytes()[:-end_record].endswith(shown)


def test_its_table_holds_the_cells_and_the_predictions():
    before, after = (tick.cells for tick in decoder.Run(EXAMPLE).ticks[-2:])
    rows = re.findall(r"\| (ball\.\w) \| (\d) \|" + r" `(\w+)` \|" * 4, TEXT)
    assert len(rows) == len(after)
    for key, slot, *numbers in rows:
        cell = key, int(slot)
        old, prediction, r, new = (int(number, 16) for number in numbers)
        x, v = np.array([old, after["ball.v", int(slot)]], np.uint32).view(np.float32)
        assert (old, new, new) == (before[cell], after[cell], prediction + r)
        assert prediction == (old if key == "ball.v" else (x + np.float32(0.1) * v).view(np.uint32))
