"""usage: field.py write|logctl|h5py FOLDER. Writes a 100 MB field both ways, or reads it whole."""

import json
import re
import sys
import time
import zlib
from pathlib import Path

import h5py
import numpy as np

import logctl

TICKS, SIDE = 100, 500


def memory_bytes(name):
    return 1024 * int(re.search(name + r":\s*(\d+)", Path("/proc/self/status").read_text())[1])


def write(folder):
    heat = np.random.default_rng(1).random((SIDE, SIDE), np.float32)
    with logctl.Writer(folder / "field.log") as log, h5py.File(folder / "field.h5", "w") as peer:
        stored = peer.create_dataset("heat", (TICKS, SIDE, SIDE), "f4", chunks=(1, SIDE, SIDE),
                                     compression="lzf", shuffle=True)
        for tick in range(TICKS):
            heat += 0.05 * (sum(np.roll(heat, by, axis) for by in (1, -1) for axis in (0, 1))
                            - 4 * heat)
            stored[tick] = heat
            log.set_grid("air", heat=heat)
            log.end_tick(tick)


def read(tool, folder):
    before, start, start_cpu = memory_bytes("VmRSS"), time.perf_counter(), time.process_time()
    if tool == "logctl":
        heat = logctl.open(folder / "field.log").window().array("heat")
    else:
        heat = h5py.File(folder / "field.h5")["heat"][:]
    print(json.dumps({"seconds": time.perf_counter() - start,
                      "cpu_seconds": time.process_time() - start_cpu,
                      "peak": memory_bytes("VmHWM") - before, "result": heat.nbytes,
                      "digest": zlib.crc32(heat)}))


if sys.argv[1] == "write":
    write(Path(sys.argv[2]))
else:
    read(sys.argv[1], Path(sys.argv[2]))
