"""Reading a diffusing field into one numpy array."""

import json
from functools import partial

from bench import HERE, medians, python_with_logctl, require, run
from result import Cost, Result


def field(bench):
    def do(what):
        return run(*python_with_logctl(bench.build), HERE / "engines/field.py", what, bench.scratch)

    def read(tool):
        return json.loads(do(tool))

    do("write")
    ours, theirs = bench.take_turns(partial(read, "logctl"), partial(read, "h5py"))
    require(len({sample["digest"] for sample in ours + theirs}) == 1, "Window.array")
    ours, theirs = medians(ours), medians(theirs)
    yield Result("array, peak memory", "100 MB field", "MB", ours["peak"] / 1e6, "the result",
                 ours["result"] / 1e6, within=1.5, note="beyond what the imports took")
    yield Result("array", "100 MB field", "ms", Cost.of(ours) * 1e3, "HDF5 with LZF",
                 Cost.of(theirs) * 1e3)
