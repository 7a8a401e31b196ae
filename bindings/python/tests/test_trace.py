"""check --trace on models in Python."""
import json
import os
import subprocess
import sys
from pathlib import Path

import logctl
import pytest

MODEL = """import sys, types
import logctl, numpy as np
sim = types.SimpleNamespace(x=np.arange(4.0), y=np.zeros(4), pos=np.zeros((4, 2)), plain=[0.0] * 4)
def push(x, by):
    x[2] += 1
    np.add(x, by,  # in push
           out=x)
with logctl.Writer(sys.argv[1]) as log:
    for tick in range(9):
        flaw = 1 + int(sys.argv[2]) * (tick == 5)
%s
        log.end_tick(tick)
"""

NAMED = {
    "in place": ("in push", ["push(sim.x, flaw)", "sim.x *= 2",
                             "log.set_columns('t', None, x=sim.x)"]),
    "a new array": ("guilty", ["sim.x = sim.x + 1", "sim.x = sim.x * flaw  # guilty",
                               "sim.x = sim.x - 1", "log.set_columns('t', None, x=sim.x)"]),
    "arrays that take turns": ("guilty", ["sim.y[:] = sim.x + flaw  # guilty",
                                          "sim.x, sim.y = sim.y, sim.x",
                                          "log.set_columns('t', None, x=sim.x)"]),
    "a vector with string rids": ("guilty", ["sim.pos[3, 1] += flaw  # guilty",
                                             "log.set_columns('t', list('abcd'), p=sim.pos)"]),
}
UNNAMED = {
    "a temporary": ["sim.x += flaw", "log.set_columns('t', None, x=sim.x * 2)  # recording"],
    "a gathered array": ["sim.plain[1] += flaw", "x = np.array(sim.plain)",
                         "log.set_columns('t', None, x=x)  # recording"],
    "a buffer": ["sim.plain[1] += flaw * (tick == 5)", "sim.y[:] = sim.plain",
                 "log.set_columns('t', None, x=sim.y)  # recording"],
    "a single cell": ["sim.x += flaw", "log.set('t', 1, x=sim.x[1])  # recording"],
}


def trace(folder, *arguments):
    done = subprocess.run([sys.executable, "-m", "logctl", "check", "--trace", "--json", "--skip",
                           "heap,cpu,cores,addresses", *map(str, arguments)], capture_output=True,
                          text=True, env={**os.environ, "TMPDIR": str(folder)})
    assert done.returncode == 1, done.stderr
    cause, = json.loads(done.stdout)["causes"]
    return cause


def trace_model(folder, step):
    model = folder / "model.py"
    model.write_text(MODEL % "\n".join(" " * 8 + line for line in step))
    return model, trace(folder, "--vary", "flaw=0,1", "--", sys.executable, model, "{}", "{flaw}")


def line_with(path, comment):
    return next(at for at, line in enumerate(path.read_text().splitlines(), 1)
                if line.endswith("# " + comment))


@pytest.mark.parametrize("name", NAMED)
def test_the_first_store_that_differs_is_named(tmp_path, name):
    comment, step = NAMED[name]
    model, cause = trace_model(tmp_path, step)
    assert cause["line"], cause["trace"]
    assert (cause["line"]["file"], cause["line"]["line"]) == (str(model), line_with(model, comment))


@pytest.mark.parametrize("name", UNNAMED)
def test_a_copy_made_for_the_log_gives_the_recording_call(tmp_path, name):
    model, cause = trace_model(tmp_path, UNNAMED[name])
    assert cause["line"] is None, cause["trace"]
    assert f"recorded at {model}:{line_with(model, 'recording')}," in cause["trace"]


def test_the_zoo_s_set(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    model = Path(__file__).resolve().parents[3] / "tests/zoo/set_order.py"
    cause, = logctl.check([sys.executable, model, "{}", "bug"], trace=True).causes
    assert (cause.name, cause.line) == (
        "hash-seed", {"file": str(model), "line": line_with(model, "guilty"), "function": "trade"})
