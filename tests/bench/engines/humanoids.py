"""MuJoCo's own model of 22 humanoids, which fall over and twitch, logged from Python.

usage: humanoids.py [--log FILE]

It is timed as live.c times the other engines, and prints its figures in the same form.
"""

import argparse
import sys
import time
from pathlib import Path

import mujoco
import numpy as np

MODEL = Path(sys.prefix, "share/mujoco/model/humanoid/22_humanoids.xml")
TICKS = 1000
MODES = {"hinge": "update", "root": "update", "contact": "events"}
ROOT_POSITIONS = ("x", "y", "z", "qw", "qx", "qy", "qz")
ROOT_VELOCITIES = ("vx", "vy", "vz", "wx", "wy", "wz")


class Humanoids:
    def __init__(self):
        self.model = model = mujoco.MjModel.from_xml_path(str(MODEL))
        self.data = mujoco.MjData(model)
        hinge = model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE
        free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
        self.hinge_qpos, self.hinge_qvel = model.jnt_qposadr[hinge], model.jnt_dofadr[hinge]
        self.root_qpos = model.jnt_qposadr[free] + np.arange(len(ROOT_POSITIONS))[:, None]
        self.root_qvel = model.jnt_dofadr[free] + np.arange(len(ROOT_VELOCITIES))[:, None]

    def step(self):
        mujoco.mj_step(self.model, self.data)

    def tables(self):
        """A row for each hinge, each free joint and each contact. Some arrays are MuJoCo's own."""
        qpos, qvel, contact = self.data.qpos, self.data.qvel, self.data.contact
        return {
            "hinge": {"qpos": qpos[self.hinge_qpos], "qvel": qvel[self.hinge_qvel]},
            "root": dict(zip(ROOT_POSITIONS + ROOT_VELOCITIES,
                             [*qpos[self.root_qpos], *qvel[self.root_qvel]])),
            "contact": {"geom1": contact.geom1, "geom2": contact.geom2, "dist": contact.dist}
            | dict(zip("xyz", contact.pos.T)),
        }


def main(path):
    import logctl  # here, since the workload is made without it

    sim, log, ticks, step_cpu = Humanoids(), None, [], 0
    if path:
        path.unlink(missing_ok=True)

    start, start_cpu = time.perf_counter(), time.process_time()
    if path:
        log = logctl.Writer(path)
        log.declare_table("contact", events=True)
    for tick in range(TICKS):
        began = time.perf_counter()
        step_cpu -= time.thread_time()
        sim.step()
        step_cpu += time.thread_time()
        if path:
            for name, columns in sim.tables().items():
                log.set_columns(name, None, **columns)
            log.end_tick(tick)
        ticks.append(time.perf_counter() - began)
    if path:
        log.close()
    seconds, cpu = time.perf_counter() - start, time.process_time() - start_cpu

    for name, value in {"seconds": seconds, "cpu_seconds": cpu, "ticks": TICKS,
                        "worst_tick_seconds": max(ticks),
                        "logging_cpu_seconds": cpu - step_cpu}.items():
        print(name, value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--log", type=Path)
    main(parser.parse_args().log)
