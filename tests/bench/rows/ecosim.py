"""The reference simulator's whole process, from its start to its exit after the durable close."""

import hashlib
import json
import os
import subprocess
from functools import partial

from bench import medians, require, run, timed
from result import Cost, Result
from rows.live import on_against_off

# By creatures: the ticks, and how the SHA-256 of `logctl hash` begins for release 1's run.
RUNS = {10_000: (2000, "49f40e79d1e720c3"), 100_000: (500, "41333dc960d7572b"),
        1_000_000: (100, "d55861a8af4d6041")}
STREAM_CREATURES = 100_000


def command(build, creatures):
    return [build / "sim/ecosim", "--creatures", str(creatures), "--ticks", str(RUNS[creatures][0])]


def label(creatures):
    return f"ecosim {creatures:,}"


def check(bench, log, creatures):
    digest = hashlib.sha256(bench.verified_hashes(log).encode()).hexdigest()
    require(digest.startswith(RUNS[creatures][1]),
            f"{label(creatures)}: its hashes are not release 1's")


def measure(build, creatures, log=None):
    logging = ["--log", log] if log else []
    cost, text = timed(lambda: run(*command(build, creatures), "--timing", *logging), log)
    timing = json.loads(text)
    return {"seconds": cost.wall, "cpu_seconds": cost.cpu,
            "worst_tick_seconds": timing["worst_ns"] / 1e9}


def whole_run(bench, creatures):
    log = bench.scratch / "ecosim.log"
    off, on = map(medians, bench.take_turns(partial(measure, bench.build, creatures),
                                            partial(measure, bench.build, creatures, log)))
    check(bench, log, creatures)
    yield from on_against_off(label(creatures), on, off, whole_within=1.5,
                              worst_within=1.5 if creatures == 1_000_000 else None)


def stream(bench):
    source, log = bench.scratch / "ecosim.stream", bench.scratch / "appended.log"
    with open(source, "wb") as file:
        subprocess.run([*command(bench.build, STREAM_CREATURES), "--log", "-"], stdout=file,
                       stderr=subprocess.DEVNULL, check=True)
        os.fsync(file.fileno())
    ours, theirs = map(Cost.median, bench.take_turns(
        lambda: timed(lambda: bench.logctl("append", log, source), log)[0],
        lambda: timed(lambda: bench.logctl("verify", log))[0]))
    check(bench, log, STREAM_CREATURES)
    workload = label(STREAM_CREATURES)
    yield Result("append stream", workload, "s", ours, "verify", theirs, within=1.5)
    yield Result("append stream, CPU", workload, "s", ours.cpu, "verify", theirs.cpu, within=1.5)
