"""Collects Mesa's wolf-sheep model in a process of its own, and prints the costs as JSON.

usage: wolf_sheep.py logctl|DataCollector LOG
"""

import hashlib
import json
import re
import sys
import time
from pathlib import Path

import numpy as np
from mesa import DataCollector
from mesa.examples.advanced.wolf_sheep.model import WolfSheep
from mesa.experimental.devs import ABMSimulator

import logctl
from logctl.mesa import Recorder

STEPS = 300
REPORTERS = {"x": lambda agent: agent.cell.coordinate[0],
             "y": lambda agent: agent.cell.coordinate[1],
             "energy": "energy", "grown": "fully_grown"}


def peak_bytes():
    """Not ru_maxrss, which starts at the peak of the process that started this one."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def replayed(path):
    window = logctl.open(path).window()
    return [window.tick, window.rid,
            *(np.where(window.mask(name), window[name], np.nan) for name in REPORTERS)]


def collected(collector):
    frame = collector.get_agent_vars_dataframe().sort_index().reset_index()
    return [frame[name] for name in frame]


def main(tool, path):
    model = WolfSheep(width=60, height=60, initial_sheep=900, initial_wolves=100, seed=1,
                      simulator=ABMSimulator())
    ours, seconds, step_cpu = tool == "logctl", 0, 0

    def timed(action, *arguments):
        nonlocal seconds
        start = time.perf_counter()
        result = action(*arguments)
        seconds += time.perf_counter() - start
        return result

    before, start_cpu = peak_bytes(), time.process_time()
    collector = timed(Recorder, path, None, REPORTERS) if ours else DataCollector(None, REPORTERS)
    for _ in range(STEPS):
        timed(collector.collect, model)
        step_cpu -= time.thread_time()
        model.simulator.run_for(1)
        step_cpu += time.thread_time()
    if ours:
        timed(collector.close)
    peak, cpu = peak_bytes(), time.process_time() - start_cpu - step_cpu

    columns = np.array(replayed(path) if ours else collected(collector), float)
    digest = hashlib.sha256(np.nan_to_num(columns, nan=-1e300).tobytes()).hexdigest()
    print(json.dumps({"seconds": seconds, "cpu_seconds": cpu, "peak": peak, "before": before,
                      "digest": digest, "rows": columns.shape[1]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
