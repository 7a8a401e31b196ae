"""The means to run, repeat and time things, in one scratch folder."""

import os
import resource
import statistics
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from result import Cost

MOST_REPEATS = 5
PATIENCE_SECONDS = 2  # unless --repeats is given, no repeat starts after this much time
ROUNDS = 3  # of runs that take turns
HERE = Path(__file__).resolve().parent


def run(*command, status=0):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{' '.join(done.args)}: exit {done.returncode}\n{done.stderr}")
    return done.stdout


def figures(*command):
    """Runs a program that prints "name value" lines."""
    return {name: float(value) for name, value in map(str.split, run(*command).splitlines())}


def medians(samples):
    return {name: statistics.median(sample[name] for sample in samples) for name in samples[0]}


def clocks():
    """The CPU time is this process's, and that of the programs that it has run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime)


def timed(action, output=None):
    """The cost and the result of one action. `output` is removed first."""
    if output:
        output.unlink(missing_ok=True)
    start = clocks()
    result = action()
    return clocks() - start, result


def require(condition, what):
    if not condition:
        sys.exit(f"wrong result from {what}")


@cache
def python_with_logctl(build):
    """The command for this Python with the package, which is built beside the rest."""
    folder = build.resolve() / "bench"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # for that Python's own Meson
    run("env", f"PATH={path}", sys.executable, "-m", "pip",
        "install", "-q", "--no-build-isolation", "--no-deps", "--no-index", "--upgrade",
        f"--config-settings=build-dir={folder / 'python'}", "--target", folder / "site",
        HERE.parent.parent.resolve())
    return "env", f"PYTHONPATH={folder / 'site'}", sys.executable


class Bench:
    def __init__(self, options, scratch):
        self.options, self.build, self.scratch = options, options.build, scratch

    def repeat(self, measure):
        start, samples = time.perf_counter(), []
        while len(samples) < (self.options.repeats or MOST_REPEATS):
            samples.append(measure())
            if not self.options.repeats and time.perf_counter() - start > PATIENCE_SECONDS:
                break
        return samples

    def take_turns(self, *measures):
        """The samples of each. In turns, so that a slow spell of the machine falls on all alike."""
        return zip(*([measure() for measure in measures]
                     for _ in range(self.options.repeats or ROUNDS)))

    def time(self, action, output=None):
        """The median cost and the last result."""
        result = None

        def measure():
            nonlocal result
            result = None  # freed before the clock starts
            cost, result = timed(action, output)
            return cost

        return Cost.median(self.repeat(measure)), result

    def logctl(self, *arguments, status=0):
        return run(self.build / "cli/logctl", *arguments, status=status)

    def engine(self, name, *options):
        """The figures of one live run."""
        if name == "mujoco":
            return figures(*python_with_logctl(self.build), HERE / "engines/humanoids.py", *options)
        return figures(self.build / "tests/bench/engine", name, *options)

    def verified_hashes(self, log):
        """The log's world hashes, once a replay has arrived at each of them."""
        self.logctl("verify", log)
        return self.logctl("hash", log)
