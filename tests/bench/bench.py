"""The means to run, repeat and time things, in one scratch folder."""

import importlib
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from functools import cache, cached_property
from pathlib import Path

from result import Cost

MOST_REPEATS = 5
PATIENCE_SECONDS = 2  # unless --repeats is given, no repeat starts after this much time
ROUNDS = 3  # of runs that take turns
HERE = Path(__file__).resolve().parent
RELEASE_2 = "10affd1"  # its commit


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
def install_package(build):
    """Builds the Python package beside the rest, and gives the folder to import it from."""
    folder = build.resolve() / "bench"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # for that Python's own Meson
    run("env", f"PATH={path}", sys.executable, "-m", "pip",
        "install", "-q", "--no-build-isolation", "--no-deps", "--no-index", "--upgrade",
        f"--config-settings=build-dir={folder / 'python'}", "--target", folder / "site",
        HERE.parent.parent.resolve())
    return folder / "site"


def python_with_logctl(build):
    return "env", f"PYTHONPATH={install_package(build)}", sys.executable


@cache
def build_release_2(build):
    """Its build directory, made from git's history."""
    source = build.resolve() / "bench/release2"
    if not (source / "build/build.ninja").exists():
        print(f"building release 2 in {source}, once", file=sys.stderr)
        shutil.rmtree(source, ignore_errors=True)
        source.mkdir(parents=True)
        run("git", "-C", HERE.parent.parent, "archive", "-o", source / "source.tar", RELEASE_2)
        run("tar", "-xf", source / "source.tar", "-C", source)
        run("meson", "setup", source / "build", source, "--buildtype=release", "-Dtests=false")
    run("ninja", "-C", source / "build")
    return source / "build"


class Bench:
    """The library, logctl and ecosim are those of `build`. The benchmark's own programs are always
    today's."""

    def __init__(self, options, scratch, build):
        self.options, self.scratch, self.build = options, scratch, build

    @cached_property
    def release_2(self):
        old = Bench(self.options, self.scratch / "release2", build_release_2(self.options.build))
        old.scratch.mkdir()
        # Its command refuses today's format, so this shows that the programs load its library.
        run(*old.program("shapes"), "wide", old.scratch / "probe.log", 1)
        old.logctl("verify", old.scratch / "probe.log")
        return old

    @cached_property
    def package(self):
        """Today's Python package, in this process."""
        sys.path.insert(0, str(install_package(self.options.build)))
        return importlib.import_module("logctl")

    def program(self, name):
        """The command for one of the benchmark's programs."""
        return ("env", f"LD_LIBRARY_PATH={self.build.resolve()}",
                self.options.build / "tests/bench" / name)

    def repeat(self, measure):
        start, samples = time.perf_counter(), []
        while len(samples) < (self.options.repeats or MOST_REPEATS):
            samples.append(measure())
            if not self.options.repeats and time.perf_counter() - start > PATIENCE_SECONDS:
                break
        return samples

    def take_turns(self, *measures, rounds=ROUNDS):
        """The samples of each. In turns, so that a slow spell of the machine falls on all alike."""
        return zip(*([measure() for measure in measures]
                     for _ in range(self.options.repeats or rounds)))

    def time(self, action, output=None, prepare=lambda: None):
        """The median cost and the last result."""
        result = None

        def measure():
            nonlocal result
            result = None  # freed before the clock starts
            prepare()
            cost, result = timed(action, output)
            return cost

        return Cost.median(self.repeat(measure)), result

    def logctl(self, *arguments, status=0):
        return run(self.build / "cli/logctl", *arguments, status=status)

    def engine(self, name, *options):
        """The figures of one live run."""
        if name == "mujoco":
            return figures(*python_with_logctl(self.build), HERE / "engines/humanoids.py", *options)
        return figures(*self.program("engine"), name, *options)

    def verified_hashes(self, log):
        """The log's world hashes, once a replay has arrived at each of them."""
        self.logctl("verify", log)
        return self.logctl("hash", log)
