"""The main job, for a Python that has only the wheel and NumPy."""
import logctl
import numpy as np

for path, nudged in (("a.log", None), ("b.log", 6)):
    with logctl.Writer(path) as log:
        x = np.arange(50) / 8
        for tick in range(10):
            x[12] += tick == nudged
            log.set_columns("bird", np.arange(50), x=x)
            log.end_tick(tick)

assert logctl.open("b.log").at(6)["x"][12] == 2.5
assert "first differ at tick 6" in str(logctl.bisect("a.log", "b.log"))
