"""A binding raises once the program has left a bound array behind, and not otherwise."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import logctl

# A program: what comes before the loop, and a step. `kept` holds what is left behind.
LEFT = {
    "variable": ("b = log.bind('t', x=x)", "x = x + 1"),
    "kept": ("b = log.bind('t', x=x)", "kept.append(x); x = x + 1"),
    "swapped": ("b = log.bind('t', x=x)", "x, y = y, x"),
    "one row": ("b = log.bind('t', 0, x=x)", "x, y = y, x"),
    "attribute": ("b = log.bind('t', x=sim.x)", "sim.x, sim.y = sim.y, sim.x"),
    "object": ("b = log.bind('t', x=sim.x)", "kept.append(sim); sim = Sim()"),
    "method": ("b = sim.attach(log)", "sim.x, sim.y = sim.y, sim.x"),
    "slice": ("b = log.bind('t', x=sim.x[::2], z=sim.x[1::2])", "sim.x, sim.y = sim.y, sim.x"),
    "item": ("d = {'p': x}; b = log.bind('t', x=d['p'])", "d['p'] = y"),
    "unpacked": ("b = log.bind('t', **vars(sim))", "sim.x, sim.y = sim.y, sim.x"),
    "chained": ("b = log.bind('u', y=y).bind('t', x=x)", "kept.append(x); x = x + 1"),
    "helper": ("b = (lambda a: log.bind('t', x=a[::2], z=a[1::2]))(sim.x)", "sim.x = sim.x + 1"),
    "far": ("sims = [sim]; b = log.bind('t', 0, x=sims[0].x)", "sim.x = sim.x + 1"),
    "alias": ("f = log.bind; b = f('t', x=sim.x)", "sim.x = sim.x + 1"),
    "copy": ("b = log.bind('t', x=sim.x.astype('f4'))", "sim.x += 1"),
    "stored method": ("f = log.bind('t', x=x.copy()).tick; b = f.__self__", "x += 1"),
    "derived": ("b = log.bind('t', x=x, speed=np.abs(x))", "x += 1"),
    "number": ("b = log.bind('t', x=np.array([sim.time]))", "sim.time += 1"),
    "masked": ("x = np.ma.zeros(4); b = log.bind('t', x=x)", "x = x + 1"),
    "grid": ("log.declare_table('t', shape=[4]); b = log.bind('t', x=x)", "x, y = y, x"),
    "rids": ("ids = np.arange(4); b = log.bind('t', ids, x=x)", "ids = ids + 1"),
    "listed rids": ("ids = [1, 2, 3, 4]; b = log.bind('t', ids, x=x)", "ids.reverse()"),
}
KEPT = {
    "in place": ("b = log.bind('t', x=sim.x[::2])", "sim.x += 1"),
    "function": ("b = log.bind('t', x=lambda: sim.x)", "sim.x = sim.x + 1"),
    "of a number": ("b = log.bind('t', 0, x=lambda: sim.time)", "sim.time += 1"),
    "other name": ("old = x; b = log.bind('t', x=x)", "old = x.copy(); x += 1"),
    "other item": ("d = {'p': x, 'q': x}; b = log.bind('t', x=d['p'])", "d['q'] = y; x += 1"),
    "constant": ("n = 4; b = log.bind('t', np.arange(n), x=x, m=np.ones(n))", "x += 1"),
    "name reused": ("a = sim.x; b = log.bind('t', x=a)", "a = 5.0; sim.x += 1"),
    "fresh views": ("b = log.bind('t', x=sim.view)", "sim.x += 1"),
    "foreign": ("m = bytearray(4); b = log.bind('t', x=np.frombuffer(m, 'u1'))", "m[0] += 1"),
    "loop": ("b = log.bind('v', y=y)\nfor name, a in ('u', y), ('t', x): b.bind(name, x=a)",
             "a = x.copy(); x += 1"),
    "bindings": ("bs = []\nfor s in sim, Sim(): kept.append(s); bs.append(log.bind('t', x=s.x))\n"
                 "b = bs[0]", "s = Sim(); sim.x += 1"),
    "bound again": ("b = log.bind('t', x=x)", "x = x + 1; b = log.bind('t', x=x)"),
    "mask": ("x = np.ma.zeros(4); b = log.bind('t', 0, x=x)", "x[t] = np.ma.masked"),
}


class Sim:
    time = 0.0

    def __init__(self):
        self.x, self.y = np.zeros(4), np.ones(4)

    @property
    def view(self):
        return self.x[:]

    def attach(self, log):
        return log.bind("t", x=self.x)


def run(path, program, in_function):
    lines = ["x, y, sim, kept = np.zeros(4), np.ones(4), Sim(), []", *program[0].splitlines(),
             "for t in range(3):", f"    {program[1]}", "    b.tick(t)"]
    if in_function:
        lines = ["def main():", *("    " + line for line in lines), "main()"]
    with logctl.Writer(path) as log:
        exec("\n".join(lines), {"log": log, "np": np, "Sim": Sim})
        return [log.hash(t) for t in range(3)]


@pytest.mark.parametrize("in_function", [False, True])
@pytest.mark.parametrize("program", LEFT)
def test_an_array_that_is_left_behind_is_never_recorded(tmp_path, program, in_function):
    with pytest.raises(logctl.Error, match="bound, but .*(lambda: |call replace)"):
        run(tmp_path / "run.log", LEFT[program], in_function)
    assert [len(logctl.open(path)) for path in tmp_path.iterdir()] in ([], [0])


@pytest.mark.parametrize("in_function", [False, True])
@pytest.mark.parametrize("program", KEPT)
def test_an_array_that_lives_is_recorded(tmp_path, program, in_function):
    assert len(set(run(tmp_path / "run.log", KEPT[program], in_function))) == 3


def test_the_message_names_the_expression_of_a_program_without_a_file(tmp_path):
    program = ("import logctl, numpy, types\nsim = types.SimpleNamespace(pos=numpy.zeros(2))\n"
               "b = logctl.Writer('a.log').bind('t', x=sim.pos)\nsim.pos = sim.pos + 1\nb.tick(0)")
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert b"sim.pos now means another array" in done.stderr
    assert b"x=lambda: sim.pos" in done.stderr


def test_rows_are_neither_lost_nor_left_behind(tmp_path):
    sim = SimpleNamespace(x=np.zeros(3))
    with logctl.Writer(tmp_path / "run.log") as log:
        with pytest.raises(logctl.Error, match="hold 4 more than once"):
            log.bind("t", [4, 5, 4], x=sim.x)
        bound = log.bind("t", x=lambda: sim.x)
        bound.tick(0)
        sim.x = sim.x[:2]
        with pytest.raises(logctl.Error, match="2 values for 3 rows"):
            bound.tick(1)
