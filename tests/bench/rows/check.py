"""The whole time of `logctl check`, against one plain run of the program."""

import json
import shutil

from bench import require, run, timed
from result import Cost, Result

CREATURES, TICKS, FAULT_TICK = 10_000, 5000, 2500


def whole_check(bench):
    """The cause is a fault that --vary plants halfway, among the five conditions that are always
    varied."""
    log = bench.scratch / "checked.log"
    ecosim = [bench.build / "sim/ecosim", "--creatures", CREATURES, "--ticks", TICKS, "--log"]

    def check(causes, *arguments):
        cost, text = timed(lambda: bench.logctl("check", "--json", *arguments,
                                                status=1 if causes else 0))
        found = json.loads(text)
        if found["folder"]:
            shutil.rmtree(found["folder"])
        require([cause["name"] for cause in found["causes"]] == causes, "check's causes")
        return cost

    plain, clean, faulty = map(Cost.median, bench.take_turns(
        lambda: timed(lambda: run(*ecosim, log), log)[0],
        lambda: check([], "--", *ecosim, "{}"),
        lambda: check(["fault"], f"--vary=fault=none,ulp@{FAULT_TICK}", "--", *ecosim, "{}",
                      "--fault", "{fault}"), rounds=3))
    workload = f"ecosim {CREATURES:,}"
    yield Result("check, clean", workload, "s", clean, "one run", plain, within=4)
    yield Result("check, with a cause", workload, "s", faulty, "one run", plain, within=10)
