"""Results as a table of text, and as JSON."""

import json
import os
import platform
import re
from dataclasses import asdict
from pathlib import Path

import peers
from result import LIMIT

WIDTHS = {"what": 25, "workload": 28, "unit": 8, "logctl": 7, "CPU": 7, "against": 21, "theirs": 7,
          "their CPU": 9, "ratio": 13, "release 2's": 13, "target": 13, "": 6, "note": 0}
HEADER = tuple(WIDTHS)
NUMERIC = ("logctl", "CPU", "theirs", "their CPU", "ratio", "release 2's")


def figure(number):
    if number is None:
        return ""
    is_whole = number >= 100 or number == 0 or isinstance(number, int)
    return f"{number:,.0f}" if is_whole else f"{number:#.3g}".rstrip(".")


def gain(result, cost=None):
    cost = cost or result.ours / result.theirs
    return f"{figure(1 / cost)}x better" if cost <= 1 else f"{figure(cost)}x worse"


def ratio(result, cost=None):
    """In the terms of the target. `cost` stands in for ours / theirs."""
    if result.peer == LIMIT:
        return ""
    cost = cost or result.ours / result.theirs
    if result.is_share:
        return f"{cost:.0%}"
    return f"{figure(cost)}x" if result.within else gain(result, cost)


def target(result):
    if result.within:
        return (f"at most {result.theirs:g}" if result.peer == LIMIT
                else f"within {result.within:.3g}x")
    return {None: "", 1: "no worse"}.get(result.beats, f"{result.beats}x better")


def cells(result):
    each = "; ".join(f"{name} {figure(time)} ns, {figure(size)} B"
                     for name, (time, size) in (result.each or {}).items())
    return (result.what, result.workload, result.unit, figure(result.ours), figure(result.our_cpu),
            result.peer, figure(result.theirs), figure(result.their_cpu), ratio(result),
            ratio(result, result.ratio_before) if result.ratio_before else "", target(result),
            {True: "met", False: "MISSED", None: ""}[result.met], result.note or each)


def line(texts):
    return "  ".join(text.rjust(width) if title in NUMERIC else text.ljust(width)
                     for text, (title, width) in zip(texts, WIDTHS.items())).rstrip()


def tally(results):
    verdicts = [result.met for result in results if result.met is not None]
    return f"{sum(verdicts)} of {len(verdicts)} targets are met"


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {"CPU": model[1] if model else platform.machine(),
            "cores": str(len(os.sched_getaffinity(0)))} | peers.VERSIONS


def write_json(path, results):
    rows = [asdict(result) | {"met": result.met} for result in results]
    path.write_text(json.dumps({"machine": machine(), "results": rows}, indent=1) + "\n")
