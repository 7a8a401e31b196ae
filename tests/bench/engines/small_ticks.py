"""Small ticks recorded from Python: one MuJoCo humanoid, or a column of states.

usage: small_ticks.py WAY LOG

It prints the time a tick in the package's calls, closing included, in the form of live.c.
"""

import sys
import time
from pathlib import Path

import numpy as np

import logctl

MODEL = Path(sys.prefix, "share/mujoco/model/humanoid/humanoid.xml")
STEPS = 5000
ROWS, FRAMES, TICKS, CHANGING = 5000, 50, 1000, 0.1
STATES = np.array(["resting", "grazing", "fleeing", "hunting", "mating", "asleep", "dead"])


def humanoid(way, log):
    import mujoco

    model = mujoco.MjModel.from_xml_path(str(MODEL))
    data = mujoco.MjData(model)
    qpos, qvel, xpos = data.qpos, data.qvel, data.xpos

    def columns(tick):
        log.set_columns("qpos", None, value=qpos)
        log.set_columns("qvel", None, value=qvel)
        log.set_columns("body", None, x=xpos[:, 0], y=xpos[:, 1], z=xpos[:, 2])
        log.end_tick(tick)

    if way == "row":
        record = log.bind("sim", 0, qpos=qpos, qvel=qvel, xpos=xpos).tick
    elif way == "tables":
        record = log.bind("qpos", value=qpos).bind("qvel", value=qvel).bind(
            "body", x=xpos[:, 0], y=xpos[:, 1], z=xpos[:, 2]).tick
    else:
        record = columns
    return STEPS, lambda: mujoco.mj_step(model, data), record


def states(way, log):
    rng, frames = np.random.default_rng(1), []
    codes = rng.integers(len(STATES), size=ROWS)
    for _ in range(FRAMES):
        codes = np.where(rng.random(ROWS) < CHANGING, rng.integers(len(STATES), size=ROWS), codes)
        frames.append({"integers": codes, "array": STATES[codes],
                       "list": STATES.astype(object)[codes].tolist()}[way])

    def record(tick):
        log.set_columns("agent", None, state=frames[tick % FRAMES])
        log.end_tick(tick)

    return TICKS, lambda: None, record


def main(way, path):
    Path(path).unlink(missing_ok=True)
    log = logctl.Writer(path)
    ticks, step, record = (humanoid if way in ("row", "tables", "columns") else states)(way, log)
    clock, stepping, step_cpu = time.perf_counter, 0, 0
    start, start_cpu = clock(), time.process_time()
    for tick in range(ticks):
        began = clock()
        step_cpu -= time.thread_time()
        step()
        step_cpu += time.thread_time()
        stepping += clock() - began
        record(tick)
    log.close()
    print("seconds", (clock() - start - stepping) / ticks)
    print("cpu_seconds", (time.process_time() - start_cpu - step_cpu) / ticks)
    print("step_seconds", stepping / ticks)
    print("step_cpu_seconds", step_cpu / ticks)


if __name__ == "__main__":
    main(*sys.argv[1:])
