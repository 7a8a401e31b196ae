"""`logctl bisect` on two NetCDF files of 1 GB as they lie, against `cdo diffn`."""

import json
import shutil

from bench import require, run, timed
from result import Cost, Result

GRID, RECORDS, PARTS_AT = "r1440x720", 250, 3


def beside_cdo(bench):
    first, second = bench.scratch / "a.nc", bench.scratch / "b.nc"
    run("cdo", "-s", "-f", "nc2", "-setname,temp", "-settaxis,2000-01-01,00:00,6hour", "-add",
        f"-enlarge,{GRID}", f"-seq,1,{RECORDS}", f"-random,{GRID},1", first)

    def measure(tick):
        status = 0 if tick is None else 1

        def ours():
            cost, text = timed(lambda: bench.logctl("bisect", "--json", first, second,
                                                    status=status))
            require(json.loads(text)["tick"] == tick, "bisect of NetCDF")
            return cost

        return map(Cost.median, bench.take_turns(
            ours, lambda: timed(lambda: run("cdo", "-s", "diffn", first, second, status=status))[0],
            rounds=3))

    shutil.copy(first, second)
    ours, theirs = measure(None)
    yield Result("bisect NetCDF, equal", "1 GB field", "s", ours, "cdo diffn", theirs, within=1)
    run("cdo", "-s", f"-expr,temp=temp+(ctimestep()>{PARTS_AT})/1024", first, second)
    ours, theirs = measure(PARTS_AT)
    yield Result("bisect NetCDF, parting early", "1 GB field", "s", ours, "cdo diffn", theirs,
                 beats=10, note=f"every cell differs from record {PARTS_AT} on")
    first.unlink()
    second.unlink()
