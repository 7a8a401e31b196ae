"""Random runs, copies of them and options, against a comparison of every cell that was written.

"The same" must mean that the naive comparison looked at some cell, and found none different.
"""

import copy
import fnmatch
import json
import math
import random
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import logctl
from logctl.testing import assert_same

COMMAND = Path(logctl.__file__).parent / "bin/logctl"
SEEDS, ROUNDS = 120, 6
PHASES = "feed", "move", "tidy"
FLOATS = [0.0, -0.0, 1.0, 1.25, -3.5, math.nan, math.inf]
VALUES = {"bool": [False, True], "tag": [True], "str": ["", "a", "é"], "f32": FLOATS, "f64": FLOATS,
          **{f"{sign}{bits}": [0, 1, 2, 100] for sign in "iu" for bits in (8, 16, 32, 64)}}
TYPES = {**{f"t.{name}": name for name in VALUES}, "t.tint": "i32", "t.mood": "u8",
         "t.m[0]": "f64", "named.x": "f64", "grid.v": "f32", "hit.size": "i32"}


def command(*args):
    return subprocess.run([COMMAND, *map(str, args)], capture_output=True, text=True)


class Run:
    """`ticks` has each tick's phases, which are lists of (key, rid, value or None)."""

    def __init__(self, rng):
        self.types = dict(rng.sample(sorted(TYPES.items()), rng.choice([1, 2, 4, len(TYPES)])))
        self.shapes = {"grid.v": (2, 3), "t.m[0]": (2, 3)}
        self.labels = ["idle", "run", "hide"]
        self.cosmetic = {"t.tint"}
        self.offset = 0
        first, step, most = map(rng.choice, ([0, 0, 3], [1, 1, 1, 2], [0, 2, 2, 3]))
        self.ticks = {first + i * step: [[self.write(rng) for _ in range(rng.randint(0, most))]
                                         for _ in PHASES] for i in range(12)}

    def write(self, rng, key=None):
        key = key or rng.choice(sorted(self.types))
        value = rng.choice(VALUES[self.types[key]] + [None] * (key != "hit.size"))
        return key, rng.choice(["1", "x"] if key == "named.x" else [0, 1, 2]), value

    def strayed(self, rng):
        run = copy.deepcopy(self)
        for _ in range(rng.choice([0, 1, 1, 2])):
            tick, key = rng.choice(sorted(run.ticks)), rng.choice(sorted(run.types))
            kind = rng.choice(["write", "write", "write", "scratch", "skip", "shape", "labels",
                               "type", "cosmetic", "offset"])
            if kind == "write":
                rng.choice(run.ticks[tick]).append(run.write(rng))
            elif kind == "scratch" and key != "hit.size":
                _, rid, value = run.write(rng, key)
                run.ticks[tick][0].append((key, rid, value))
                run.ticks[tick][1].append(run.write(rng))
                for each in self, run:
                    each.ticks[tick][2].append((key, rid, None))
            elif kind == "skip":
                del run.ticks[tick]
            elif kind == "shape":
                run.shapes[rng.choice(sorted(run.shapes))] = (3, 2)
            elif kind == "labels":
                run.labels = rng.choice([["idle", "hide", "run"], [*run.labels, "swim"]])
            elif kind == "type" and run.types[key] in ("f32", "i8", "u16"):
                run.types[key] = "f64"
            elif kind == "cosmetic":
                run.cosmetic ^= {key}
            elif kind == "offset":
                run.offset = 5
        return run

    def record(self, path):
        with logctl.Writer(path) as log:
            log.declare_table("named", string_rids=True)
            log.declare_table("grid", shape=self.shapes["grid.v"])
            if "hit.size" in self.types:
                log.declare_table("hit", events=True)
            for key, type_ in self.types.items():
                log.declare_key(key.removesuffix("[0]"), type_, cosmetic=key in self.cosmetic,
                                shape=self.shapes[key] if key == "t.m[0]" else (),
                                labels=self.labels if key == "t.mood" else None)
            for tick, phases in self.ticks.items():
                for name, writes in zip(PHASES, phases):
                    for key, rid, value in writes:
                        table, column = key.split(".")
                        if table == "hit":
                            log.emit(table, size=value)
                        else:
                            log.set(table, rid, **{column: value})
                    log.end_phase(name)
                log.end_tick(tick + self.offset)

    def store(self, rng, path, start):
        """Records it, and perhaps keeps only a part. Notes what is known of it after that."""
        self.record(path)
        self.path, before = path, start + self.offset
        form = rng.choice(["whole", "whole", "kept", "kept", "kept slice", "slice", "pruned"])
        if form.startswith("kept") or form == "pruned":
            keep = ["--keep-hashes"] * (form != "pruned")
            assert command("prune", path, "--before", before, *keep).returncode == 0
        if form.endswith("slice"):
            self.path = f"{path}.part"
            logctl.slice(path, self.path, t0=before + (form == "kept slice"))
        info = json.loads(command("info", self.path, "--json").stdout)
        self.hashed, self.first, self.last = (info[field] - self.offset for field in (
            "first_hashed_tick", "first_tick", "last_tick"))

    def world(self, tick, phase_count=len(PHASES)):
        cells = {}
        for at in sorted(at for at in self.ticks if at <= tick):
            for writes in self.ticks[at][:phase_count if at == tick else None]:
                for key, rid, value in writes:
                    if key != "hit.size":
                        cells[key, rid] = value
                    elif at == tick:
                        cells[key, sum(other == key for other, _ in cells)] = value
        return {cell: value for cell, value in cells.items() if value is not None}

    def meaning(self, key, value):
        return dict(enumerate(self.labels)).get(value) if key == "t.mood" else self.shapes.get(key)


class Naive:
    def __init__(self, a, b, options, b_is_list=False):
        self.a, self.b, self.options, self.b_is_list = a, b, options, b_is_list
        window = range(options.get("t0", 0), options.get("t1", 99) + 1)
        spans = [{tick for tick in window if run.hashed <= tick <= run.last} for run in (a, b)]
        self.spans_differ = spans[0] != spans[1] and not options.get("overlap")
        both = set.intersection if options.get("common_ticks") else set.union
        self.ticks = sorted(spans[0] & spans[1] & both(set(a.ticks), set(b.ticks)))
        found = {tick: self.compare(tick) for tick in self.ticks}
        self.looked = any(found.values())
        self.tick = next((tick for tick in self.ticks if any(found[tick].values())), None)

    def is_chosen(self, tick, key, rid):
        def matches(globs):
            return any(fnmatch.fnmatch(key, glob) for glob in globs)

        options = self.options
        has_cells = options.get("cosmetic") and tick >= max(self.a.first, self.b.first)
        return (matches(options.get("keys", ["*"])) and not matches(options.get("ignore", []))
                and rid in options.get("rids", [rid])
                and (has_cells or key not in self.a.cosmetic | self.b.cosmetic))

    def differ(self, key, x, y):
        if x is None or y is None:
            return True
        if not self.b_is_list and any(self.a.meaning(key, value) != self.b.meaning(key, value)
                                      for value in (x, y)):
            return True
        types = {self.a.types[key], self.b.types[key]}
        if types & {"str", "bool", "tag"}:
            return x != y
        if len(types) == 1 and "abs_tol" not in self.options:
            return struct.pack("d", x) != struct.pack("d", y)
        return not (x == y or math.isnan(x) and math.isnan(y)
                    or abs(x - y) <= self.options.get("abs_tol", 0))

    def compare(self, tick, *phase_count):
        """Whether each chosen cell differs."""
        x, y = self.a.world(tick, *phase_count), self.b.world(tick, *phase_count)
        return {cell: self.differ(cell[0], x.get(cell), y.get(cell))
                for cell in x.keys() | y.keys() if self.is_chosen(tick, *cell)}

    @property
    def is_same(self):
        return self.looked and self.tick is None and not self.spans_differ

    def check_proof(self, verdict):
        tick, index = verdict.tick, PHASES.index(verdict.system)
        assert not any(self.compare(tick, index).values())
        assert index > 0 or all(tick - 1 in run.ticks and tick > run.hashed
                                for run in (self.a, self.b))
        later = [{cell for cell, differs in self.compare(tick, count).items() if differs}
                 for count in range(index + 1, len(PHASES) + 1)]
        if not verdict.count:  # a trail knows only keys
            keys = [{key for key, _ in cells} for cells in later]
            assert set.intersection(*keys) and set(verdict.phase.key_counts) <= keys[0] & keys[-1]
            return
        assert set.intersection(*later)
        assert {(cell.key, cell.rid) for cell in verdict.phase.differences} == later[0] & later[-1]


def choose_options(rng, a, b):
    keys = [key.replace("[0]", "*") for key in sorted(a.types)]
    choices = {"t0": rng.randint(0, 12), "t1": rng.randint(6, 20), "overlap": True,
               "common_ticks": True, "cosmetic": True, "abs_tol": rng.choice([0, 1]),
               "keys": [rng.choice(keys)], "ignore": [rng.choice(keys)],
               "rids": rng.choice([[1, "1"], [2, "2", 99, "99"], [99, "99"]])}
    options = {name: value for name, value in choices.items() if rng.random() < 0.22}
    return {**options, "offset": b.offset}


def flags(options):
    names = {"t0": "from", "t1": "to", "abs_tol": "abs", "common_ticks": "common-ticks"}
    for name, value in options.items():
        yield f"--{names.get(name, name)}"
        if value is not True:
            yield ",".join(map(str, value)) if isinstance(value, list) else value


def status(call, *args, **options):
    try:
        return int(bool(call(*args, **options)))
    except AssertionError:
        return 1
    except logctl.Error:
        return 2


def try_options(rng, a, b, seen):
    options = choose_options(rng, a, b)
    naive = Naive(a, b, options)
    statuses = {status(call, a.path, b.path, **options)
                for call in (logctl.bisect, logctl.diff, assert_same)}
    groups = [] if b.offset else [["bisect", run.path, a.path, b.path] for run in (a, b)]
    verb, *runs = rng.choice([["bisect", a.path, b.path], ["diff", a.path, b.path], *groups])
    answer = command(verb, *runs, *flags(options)).returncode
    assert naive.is_same or 0 not in statuses | {answer}, options
    assert len(statuses) == 1 and (answer in statuses or len(runs) > 2), options
    [answer] = statuses
    seen[answer] += 1
    if naive.is_same and (a.hashed, b.hashed) == (a.first, b.first):
        assert answer == 0, options
    if answer == 1:
        verdict = logctl.bisect(a.path, b.path, **options)
        if verdict.reason == "span":
            assert naive.spans_differ and naive.tick is None, options
        else:
            assert any(naive.compare(verdict.tick).values()), options
            assert naive.tick == verdict.tick or verdict.undecided_from <= naive.tick, options
        if verdict.blame == "phase":
            naive.check_proof(verdict)
        seen[verdict.blame] += 1


def try_list(rng, a, b):
    options = {name: value for name, value in choose_options(rng, a, b).items()
               if name in ("t0", "t1", "overlap", "common_ticks", "offset")}
    Path("hashes").write_text(command("hash", b.path).stdout)
    if status(assert_same, a.path, "hashes", **options) == 0:
        assert Naive(a, b, options, b_is_list=True).is_same, options


@pytest.mark.filterwarnings("ignore:not all was there")
def test_the_same_means_compared_and_equal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seen = Counter()
    for seed in range(SEEDS):
        rng = random.Random(seed)
        a = Run(rng)
        b = a.strayed(rng)
        start = rng.choice(sorted(a.ticks)[1:8])
        a.store(rng, f"a{seed}", start)
        b.store(rng, f"b{seed}", start)
        try:
            for _ in range(ROUNDS):
                try_options(rng, a, b, seen)
            try_list(rng, a, b)
        except AssertionError as error:
            pytest.fail(f"seed {seed}: {error}")
    assert min(seen[0], seen[1], seen[2]) > SEEDS / 2 and seen["phase"] and seen["earlier"], seen
