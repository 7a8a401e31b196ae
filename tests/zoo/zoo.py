"""The zoo: small programs with one real bug each, and what is true of each.

In a command, {} stands for the run's path and {mode} for `bug` or `fixed`. The ticks, phases and
keys are known from the programs; tests/e2e/test_zoo.py checks them without `bisect`.
"""
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
BUILT = Path(os.environ.get("ZOO", SOURCES.parents[1] / "build/tests/zoo")).resolve()

HAS = {
    "fma": lambda: " fma " in Path("/proc/cpuinfo").read_text(),
    "two cores": lambda: len(os.sched_getaffinity(0)) > 1,
    "lammps": lambda: shutil.which("lmp") and shutil.which("mpirun"),
    "the Python package": lambda: importlib.util.find_spec("logctl"),
}


@dataclass(frozen=True)
class Bug:
    name: str
    a: list  # two commands whose runs differ
    b: list
    check: list  # the arguments of `logctl check`; a list among them is one quoted command
    cause: str  # what `check` should name
    tick: int  # where a cell first differs, or where the error leaps if `round_off` is set
    phase: str | None
    key: str | None  # None if several keys go wrong at once
    source: str | None = None  # has the comment "guilty" on the line to blame, if there is one
    order: tuple | None = None  # the tick and phase at which rows were first in another order
    occurrence: int = 1  # of the phase within the tick
    relabelled: bool = False  # the same values under other rids
    round_off: bool = False  # the sides differ by round-off from the start, even when fixed
    is_log: bool = True  # otherwise the run is an input of `append`
    needs: tuple = ()

    def missing(self):
        """Why it cannot run here, or None."""
        absent = [need for need in self.needs if not HAS[need]()]
        absent += [word for word in self.a + self.b
                   if word.startswith(str(BUILT)) and not os.path.exists(word)]
        return f"{self.name} needs {absent[0]}" if absent else None

    def record(self, folder, mode="bug"):
        """Runs both sides, and gives the paths of their runs."""
        paths = [Path(folder) / f"{self.name}-{mode}-{side}.{'log' if self.is_log else 'dump'}"
                 for side in "ab"]
        for command, path in zip((self.a, self.b), paths):
            subprocess.run([word.replace("{}", str(path)) for word in in_mode(command, mode)],
                           check=True, cwd=folder, stdin=subprocess.DEVNULL, timeout=120)
        return paths

    def check_arguments(self, mode="bug"):
        return in_mode(self.check, mode)

    def line(self):
        """The number of the guilty line in `source`."""
        lines = (SOURCES / self.source).read_text().splitlines()
        number, = (at for at, text in enumerate(lines, 1) if text.rstrip("*/ ").endswith(" guilty"))
        return number


def in_mode(words, mode):
    return [shlex.join(in_mode(word, mode)) if isinstance(word, list)
            else word.replace("{mode}", mode) for word in words]


def program(name, *settings):
    return [str(BUILT / name), "{}", "{mode}", *map(str, settings)]


def lammps(ranks, mode="{mode}"):
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", str(ranks)]
    return [*(mpirun if ranks > 1 else []), "lmp", "-in", str(SOURCES / "melt.lmp"), "-log", "none",
            "-screen", "none", "-var", "out", "{}", "-var", "mode", mode]


def under(cause, command, a=(), b=()):
    """One command, under a condition that `check` varies by itself."""
    return dict(a=[*a, *command], b=[*b, *command], check=["--", *command], cause=cause)


def varied(variable, a, b, name, *settings):
    return dict(a=program(name, a, *settings), b=program(name, b, *settings), cause=variable,
                check=["--vary", f"{variable}={a},{b}", "--",
                       *program(name, "{%s}" % variable, *settings)])


def against(a, b):
    return dict(a=a, b=b, check=["--against", b, "--", *a], cause="against")


ZOO = [
    Bug("pointers", **under("addresses", program("pointers")),
        tick=20, phase="feed", key="unit.food", source="pointers.c"),
    Bug("uninitialised", **under("heap", program("uninitialised"),
                                 ["env", "MALLOC_PERTURB_=85"], ["env", "MALLOC_PERTURB_=170"]),
        tick=40, phase="spawn", key="unit.armour", source="uninitialised.c"),
    Bug("ids", **varied("PLAYER", 0, 1, "ids"),
        tick=30, phase="spawn", key=None, source="ids.c", relabelled=True),
    Bug("row_order", **varied("PLAYER", 0, 1, "row_order"),
        tick=87, phase="heal", key="unit.hp", source="row_order.c", order=(50, "input")),
    Bug("unstable_sort", **varied("SORT", 0, 1, "unstable_sort"),
        tick=30, phase="shoot", key="unit.hp", source="unstable_sort.cpp"),
    Bug("save", **against(program("save"), program("save", 60)),
        tick=60, phase="cool", key="tower.heat", source="save.c"),
    Bug("rollback", **against(program("rollback", 0), program("rollback", 3)),
        tick=45, phase="input", key="ship.thrust", source="rollback.c"),
    Bug("halo", **varied("DOMAINS", 1, 2, "halo"),
        tick=30, phase="diffuse", key="cell.u", round_off=True),
    Bug("reduction", **under("cores", program("reduction"),
                             ["env", "OMP_NUM_THREADS=1"], ["env", "OMP_NUM_THREADS=2"]),
        tick=10, phase="measure", key="gas.energy", source="reduction.c", needs=("two cores",)),
    Bug("fma", **against(program("fma"), program("fma-fused")),
        tick=12, phase="push", occurrence=3, key="body.speed", source="fma.c", needs=("fma",)),
    Bug("libm", **under("cpu", program("libm"),
                        b=["env", "GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4"]),
        tick=15, phase="pull", key="pendulum.torque", source="libm.c", needs=("fma",)),
    Bug("race", **under("repeat", program("race")),
        tick=25, phase="search", key="base.threat", source="race.c"),
    Bug("clock", **under("repeat", program("clock")),
        tick=35, phase="cast", key="unit.hasted_until", source="clock.c"),
    Bug("ecs_ids", **varied("WORKERS", 1, 2, "ecs", 0),
        tick=20, phase="merge", key=None, relabelled=True),
    Bug("ecs_order", **varied("WORKERS", 1, 2, "ecs", 1),
        tick=74, phase="heal", key="Unit.hp", source="ecs.cpp", order=(50, "merge")),
    Bug("set_order", **under("hash-seed",
                             [sys.executable, str(SOURCES / "set_order.py"), "{}", "{mode}"],
                             ["env", "PYTHONHASHSEED=1"], ["env", "PYTHONHASHSEED=2"]),
        tick=8, phase="trade", key="trader.grain", source="set_order.py",
        needs=("the Python package",)),
    # When fixed, this is LAMMPS on one rank and on two. Its tick was read from the dumps: there a
    # pair that is missing from the stale lists comes within the cutoff.
    Bug("stale_neighbours", **against(lammps(1, "fixed"), lammps(2)),
        tick=56, phase=None, key=None, round_off=True, is_log=False, needs=("lammps",)),
]
BUGS = {bug.name: bug for bug in ZOO}
