"""first_over.py A.dump B.dump BOUND: the first step at which a value differs by more than BOUND."""
import sys
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray


def frames(path: str) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Each step with its atoms, which melt.in sorts by id."""
    with open(path) as dump:
        while header := list(islice(dump, 9)):
            yield int(header[1]), np.loadtxt(list(islice(dump, int(header[3]))))


for (step, a), (_, b) in zip(frames(sys.argv[1]), frames(sys.argv[2])):
    over = np.abs(a - b) > float(sys.argv[3])
    if over.any():
        print(f"step {step}, values over the bound: {over.sum()}")
        break
