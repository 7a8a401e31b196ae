"""logctl diff: whether an error grows as round-off does, or leaps."""
import json
import shlex
import shutil
import subprocess
from itertools import islice

import numpy as np
import pytest
from chaos import balls, bodies, lattice, lorenz
from zoo import BUGS


class Runs:
    def __init__(self, logctl):
        self.logctl = logctl

    def record(self, log, worlds, every=1, form="%r", options=()):
        """Each world maps its keys to arrays."""
        types = ",".join(f"{key}={values.dtype.kind}{8 * values.itemsize}"
                         for key, values in worlds[0].items())
        line = "%d,%d" + f",{form}" * len(worlds[0]) + "\n"
        self.logctl("append", log, "--overwrite", "--type", types, *options, input="".join(
            [",".join(["tick", "id", *worlds[0]]) + "\n"]
            + [line % (tick * every, rid, *row) for tick, world in enumerate(worlds)
               for rid, row in enumerate(zip(*(values.tolist() for values in world.values())))]))

    def simulate(self, program, seed, real, steps, every=1, change=dict, form="%r", **bug):
        for log, other in ("a.log", False), ("b.log", True):
            run = program(np.random.default_rng(seed), real, other, **bug if other else {})
            self.record(log, list(map(change, islice(run, 0, steps, every))), every, form)

    def diff(self, *options):
        return json.loads(self.logctl("diff", "a.log", "b.log", "--json", *options,
                                      check=False).stdout)

    def text(self, *options):
        return self.logctl("diff", "a.log", "b.log", *options, check=False).stdout

    def leap(self, *options):
        """The jump, once the command that diff prints has been seen to find it."""
        jump = self.diff(*options)["jump"]
        assert jump, self.text(*options)
        command, = (line for line in self.text(*options).splitlines()
                    if line.startswith("  logctl "))
        verdict = json.loads(self.logctl(*shlex.split(command)[1:], "--json", check=False).stdout)
        assert verdict["tick"] == jump["tick"], command
        assert (verdict["phase"] and verdict["phase"]["name"]) == jump["phase"]
        return jump


@pytest.fixture
def runs(logctl):
    return Runs(logctl)


def widened(world):
    return {key: values.astype(np.float64) for key, values in world.items()}


HEALTHY = {
    "lattice": (lattice, np.float64, 150, {}),
    "f32 lattice": (lattice, np.float32, 60, {}),
    "f32 lattice kept as f64": (lattice, np.float32, 60, {"change": widened}),
    "lattice in six digits": (lattice, np.float64, 150, {"form": "%g"}),
    "lattice every 20": (lattice, np.float64, 200, {"every": 20}),
    "lattice every 100": (lattice, np.float64, 500, {"every": 100}),
    "bodies": (bodies, np.float64, 300, {}),
    "f32 bodies": (bodies, np.float32, 300, {}),
    "lorenz every 100": (lorenz, np.float64, 5000, {"every": 100}),
    "f32 lorenz": (lorenz, np.float32, 1500, {}),
    "balls": (balls, np.float64, 300, {}),
    "f32 balls": (balls, np.float32, 150, {}),
}


@pytest.mark.parametrize("kind", HEALTHY)
def test_healthy_chaos_shows_no_leap(runs, kind):
    program, real, steps, options = HEALTHY[kind]
    for seed in range(20):
        runs.simulate(program, seed, real, steps, **options)
        report = runs.diff()
        assert report["diverged"] and report["jump"] is None, (seed, runs.text())


MELT = """clear
newton {newton}
units lj
lattice fcc 0.8442
region box block 0 3 0 3 0 3
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 {seed} loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neigh_modify every 1 delay 0 check yes
fix 1 all nve
dump 1 all custom {every} {seed}-{newton}.dump id xu vx fx
dump_modify 1 format float {form}
run 1000
"""


@pytest.mark.skipif(not shutil.which("lmp"), reason="needs LAMMPS")
def test_lammps_that_sums_in_another_order_shows_no_leap(runs, logctl, tmp_path):
    """Each seed has its own digits and interval. The forces start as nothing but round-off."""
    seeds = range(1, 21)
    subprocess.run(["lmp", "-log", "none", "-screen", "none"], cwd=tmp_path, check=True, text=True,
                   input="".join(MELT.format(seed=seed, newton=newton, every=(2, 10, 100)[seed % 3],
                                             form=("%.17g", "%g")[seed % 2])
                                 for seed in seeds for newton in ("on", "off")))
    for seed in seeds:
        logctl("append", "a.log", f"{seed}-on.dump", "--overwrite")
        logctl("append", "b.log", f"{seed}-off.dump", "--overwrite")
        report = runs.diff()
        assert report["diverged"] and report["jump"] is None, (seed, runs.text())


@pytest.mark.parametrize("real, step, every", [
    (np.float64, 30, 1), (np.float64, 0, 1), (np.float32, 6, 1), (np.float64, 25, 10)])
def test_a_skipped_halo_exchange_leaps(runs, real, step, every):
    for seed in range(10):
        runs.simulate(lattice, seed, real, 80, every, skip_at=step)
        jump = runs.leap()
        assert jump["tick"] == -(-step // every) * every, seed
        assert every > 1 or set(jump["rids"]) <= {"31", "32"}


def drifting(scales, ticks=12, rows=40):
    """Two runs whose keys have these sizes, and differ in their last bits."""
    random = np.random.default_rng(1)
    a = [{key: random.normal(size=rows) * scale for key, scale in scales.items()}
         for _ in range(ticks)]
    return a, [{key: np.nextafter(values, 0) for key, values in world.items()} for world in a]


def record_both(runs, a, b, **options):
    runs.record("a.log", a, **options)
    runs.record("b.log", b, **options)


@pytest.mark.parametrize("small", [1e-6, 1e-12, 1e-30])
@pytest.mark.parametrize("had_round_off", [False, True])
def test_a_small_key_leaps_below_the_round_off_of_a_large_one(runs, small, had_round_off):
    a, b = drifting({"large": 1e12, "small": small})
    for world, same in zip(b, a):
        world["small"] = (world if had_round_off else same)["small"].copy()
    b[7]["small"][[3, 9]] *= 1.0001
    record_both(runs, a, b)
    jump = runs.leap()
    assert (jump["tick"], jump["key"], jump["rows"]) == (7, "entity.small", 2)
    assert jump["before"] <= jump["tolerance"] < jump["after"]
    assert jump["after"] == abs(a[7]["small"] - b[7]["small"]).max()
    assert runs.leap("--abs", "large=1", "--from", 2, "--rids", "3,4")["rids"] == ["3"]


def test_a_huge_value_that_means_none_hides_no_leap(runs):
    a, b = drifting({"x": 1})
    for world in a + b:
        world["x"][0] = 1e38
    b[5]["x"][2] += 0.01
    record_both(runs, a, b)
    assert runs.leap()["tick"] == 5


def test_round_off_near_zero_and_in_late_keys_is_no_leap(runs):
    a, b = drifting({"x": 1})
    for tick, (one, other) in enumerate(zip(a, b)):
        other["x"] = one["x"] * (1 + 1e-16 * 4**tick)
        for world in one, other:
            source = world if tick >= 8 else one
            world["late"] = source["x"] * 1e9
            world["narrow"] = source["x"].astype(np.float32)
            world["drift"] = (source["x"] + 1e3) - (one["x"] + 1e3 - 1e-6 * np.pi)
            world["wall"] = np.append(one["x"][1:], 0 if world is one or tick < 1 else 1e-17)
    record_both(runs, a, b)
    assert runs.diff()["growth"] == "round-off", runs.text()
    assert runs.text().startswith("The error looks like round-off")


def test_what_no_rounding_gives_leaps_at_once(runs):
    def changed(change):
        a, b = drifting({"x": 1})
        for world in a + b:
            world["n"] = np.arange(40)
        change(b[6])
        record_both(runs, a, b)
        jump = runs.leap()
        return jump["tick"], jump["key"], jump["after"], jump["rids"]

    assert changed(lambda world: world["n"].put(4, 7)) == (6, "entity.n", 3, ["4"])
    assert changed(lambda world: world["x"].put(5, np.nan)) == (6, "entity.x", None, ["5"])
    assert changed(lambda world: world.update(x=world["x"][:39])) == (6, "entity.n", None, ["39"])


@pytest.mark.parametrize("a, b", [(1.0, 1.5), (100.0, 100.001), (0.0, 0.001), (0.25, 0.250001),
                                  (123.0, 122.5), (123.4, 123.5), (1234567.0, 1234568.0)])
@pytest.mark.parametrize("every", [1, 100])
def test_a_first_difference_that_is_large_is_a_leap(runs, a, b, every):
    record_both(runs, [{"x": np.array([a])}] * 9,
                [{"x": np.array([a if tick < 5 else b])} for tick in range(9)], every=every)
    jump = runs.leap()
    assert (jump["tick"], jump["previous_tick"], jump["before"]) == (5 * every, 4 * every, 0)


def test_errors_that_were_not_seen_to_grow_are_no_leap(runs):
    runs.simulate(lattice, 0, np.float64, 150)
    assert runs.diff("--abs", 1e-6)["growth"] == runs.diff("--rel", 1e-4)["growth"] == "round-off"
    report = runs.diff("--from", 100)
    assert (report["growth"], report["jump"], report["possible_jump"]["tick"]) == (
        "unknown", None, 100)


def test_the_command_survives_any_key_name(runs):
    a, b = drifting({"it's x[1]*": 1, "it's x1": 1e15})
    b[4]["it's x[1]*"][0] += 1
    record_both(runs, a, b)
    assert runs.leap("--ulp", 0)["tick"] == 4


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_relative_and_rms_errors_agree_with_numpy(runs, scale):
    random = np.random.default_rng(0)
    a = random.normal(size=(20, 200))
    b = a + random.normal(size=a.shape) * (random.random(a.shape) < 0.2) / 100
    record_both(runs, *([{"x": x * scale} for x in run] for run in (a, b)))
    for rows, options in (slice(None), []), (slice(2, 5), ["--rids", "2,3,4,999"]):
        key, = runs.diff(*options)["keys"]
        errors, sizes = abs(a - b)[:, rows], np.maximum(abs(a), abs(b))[:, rows]
        assert key["rel_error"] == pytest.approx((errors / sizes).max())
        assert key["rms_error"] / scale == pytest.approx(np.sqrt((errors**2).mean(axis=1)).max())


@pytest.mark.parametrize("name", ["halo", "stale_neighbours"])
def test_the_zoos_bugs_leap_out_of_round_off(runs, logctl, tmp_path, name):
    bug = BUGS[name]
    if bug.missing():
        pytest.skip(bug.missing())
    for mode in "fixed", "bug":
        for path, log in zip(bug.record(tmp_path, mode), ("a.log", "b.log")):
            if bug.is_log:
                path.replace(tmp_path / log)
            else:
                logctl("append", log, path, "--overwrite")
        assert runs.diff()["growth"] == ("leap" if mode == "bug" else "round-off"), runs.text()
    jump = runs.leap()
    assert (jump["tick"], jump["phase"]) == (bug.tick, bug.phase)
    assert bug.key in (None, jump["key"]) and jump["before"] < 1e-6 < jump["after"]
    assert (jump["box"] is not None) == (name == "halo")


def append_pair(logctl, a, b, *options):
    for log, rows in ("a.log", a), ("b.log", b):
        logctl("append", log, "--overwrite", *options, input="tick,id,x\n" + rows)


def test_a_reference_is_no_largest_error(runs, logctl):
    append_pair(logctl, "0,1,5\n1,1,5\n", "0,1,5\n1,1,900\n", "--reference", "x")
    assert "At the start they differ in " in runs.text() and "Largest" not in runs.text()


def test_string_rids_are_quoted_and_the_rest_are_counted(runs, logctl):
    append_pair(logctl, *("".join(f'{tick},"r, {rid}",{1 + tick * bug * (9 - rid)}\n'
                                  for tick in (0, 1) for rid in range(8)) for bug in (0, 1)))
    assert 'rids "r, 0", "r, 1", "r, 2", "r, 3", "r, 4", "r, 5" and 2 more.\n' in runs.text()


def test_a_tolerance_that_hides_a_leap_does_not_make_it_round_off(runs, logctl):
    append_pair(logctl, "0,1,0.5\n1,1,0.5\n", "0,1,0.5\n1,1,0.51\n")
    text = runs.text("--rel", "1e-3")
    assert "so would a small bug" in text and "looks like round-off" not in text
    assert "No round-off" in runs.text() and "No round-off" not in runs.text("--abs", "1e-9")


def test_the_rows_that_leap_are_named_before_their_sum(runs, logctl):
    for log, bug in ("a.log", 0), ("b.log", 0.01):
        logctl("append", log, input="tick,id,x,total\n" + "".join(
            f"{tick},{rid},{(rid + 100) / 7 + bug * tick * (rid == 5)},"
            f"{1 / 7 + bug * tick if rid == 0 else ''}\n" for tick in (0, 1) for rid in range(9)))
    assert runs.leap()["rids"] == ["5"]
