"""The forms of results: a text table, JSON, two pages of Markdown and a chart."""

import json
import re
from dataclasses import asdict

from result import LIMIT
from workloads import REAL

WIDTHS = {"what": 21, "workload": 28, "unit": 8, "logctl": 7, "CPU": 7, "against": 19, "theirs": 7,
          "their CPU": 9, "ratio": 13, "target": 12, "": 6, "note": 0}
HEADER = tuple(WIDTHS)
NUMERIC = ("logctl", "CPU", "theirs", "their CPU", "ratio")
BESIDE_PARQUET = (("size", "smallest Parquet"), ("record", "fastest Parquet"),
                  ("replay", "pyarrow"))


def figure(number):
    if number is None:
        return ""
    return f"{number:,.0f}" if number >= 100 or number == 0 else f"{number:#.3g}".rstrip(".")


def label(workload):
    return f"{workload} ({REAL.get(workload, 'synthetic')})"


def gain(result):
    times = result.theirs / result.ours
    return f"{figure(times)}x better" if times >= 1 else f"{figure(1 / times)}x worse"


def cells(result):
    if result.within:
        ratio = f"{figure(result.ours / result.theirs)}x cost" if result.theirs else ""
        target = "at most that" if result.peer == LIMIT else f"within {result.within:g}x"
    else:
        ratio = gain(result)
        target = {None: "", 1: "no worse"}.get(result.beats, f"{result.beats}x better")
    return (result.what, label(result.workload), result.unit, figure(result.ours),
            figure(result.our_cpu), result.peer, figure(result.theirs), figure(result.their_cpu),
            ratio, target, {True: "met", False: "MISSED", None: ""}[result.met], result.note)


def line(texts):
    return "  ".join(text.rjust(width) if title in NUMERIC else text.ljust(width)
                     for text, (title, width) in zip(texts, WIDTHS.items())).rstrip()


def write_json(path, results, machine):
    rows = [asdict(result) | {"met": result.met} for result in results]
    path.write_text(json.dumps({"machine": machine, "results": rows}, indent=1) + "\n")


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(texts)} |\n" for texts in lines) if len(lines) > 2 else ""


def write_section(path, text):
    """Replaces the page's section "Figures", up to the next heading of its rank."""
    heading = "## Figures\n\n"
    before, _, rest = (path.read_text() if path.exists() else "").partition(heading)
    after = re.search(r"^## .*", rest, re.MULTILINE | re.DOTALL)
    path.write_text(before + heading + text + ("\n" + after[0] if after else ""))


def by_workload(results, kinds):
    """For each workload that has all those kinds of result, they; real workloads first."""
    found = {(result.workload, result.what, result.peer): result for result in results}
    names = sorted(dict.fromkeys(result.workload for result in results),
                   key=lambda name: name not in REAL)
    return [[found[name, *kind] for kind in kinds] for name in names
            if all((name, *kind) in found for kind in kinds)]


def summary(results):
    def change(off, on, unit):
        return f"{figure(off)} to {figure(on)} {unit} ({figure(on / off)}x)"

    def beside(result):
        return f"{figure(result.ours)} ({gain(result)})"

    live = markdown(
        ("logging off, then on", "whole run", "CPU, all threads", "worst tick"),
        [(label(run.workload), change(run.theirs, run.ours, "s"),
          change(run.their_cpu, run.our_cpu, "s"), change(worst.theirs, worst.ours, "ms"))
         for run, worst in by_workload(results, [("whole run", "logging off"),
                                                 ("worst tick", "logging off")])])
    stored = markdown(
        ("beside Parquet", "bytes a value", "record, ns a value", "its CPU", "replay, ns a value",
         "its CPU"),
        [(label(size.workload), beside(size), beside(record), figure(record.our_cpu),
          beside(replay), figure(replay.our_cpu))
         for size, record, replay in by_workload(results, BESIDE_PARQUET)])
    return "\n".join(table for table in (live, stored) if table)


def write_pages(folder, results):
    kinds = [(result.what, result.peer) for result in results]
    grouped = sorted(results, key=lambda result: kinds.index((result.what, result.peer)))
    folder.mkdir(parents=True, exist_ok=True)
    write_section(folder / "performance.md", summary(results))
    write_section(folder / "benchmarks.md", markdown(HEADER, map(cells, grouped)))
    write_chart(folder / "performance.svg",
                [result for kind in zip(*by_workload(results, BESIDE_PARQUET)) for result in kind])


def write_chart(path, shown):
    """A bar for each result, growing from parity, with its target."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    if not shown:
        return
    chart = Figure(figsize=(8, 1 + 0.22 * len(shown)), layout="constrained")
    axes = chart.subplots()
    for place, result in enumerate(shown):
        times = result.theirs / result.ours
        axes.barh(place, times - 1, left=1,
                  color={True: "#2a78b5", False: "#e08a2e", None: "#a0a0a0"}[result.met])
        axes.annotate(f"{figure(times)}x", (max(times, result.beats or 1), place), (5, 0),
                      textcoords="offset points", va="center", fontsize=8)
        if result.beats:
            axes.plot(result.beats, place, "k|", markersize=10)
    axes.set_yticks(range(len(shown)),
                    [f"{r.what} vs {r.peer}: {label(r.workload)}" for r in shown], fontsize=8)
    axes.axvline(1, color="black", linewidth=0.6)
    axes.set(xscale="log", ylim=(len(shown) - 0.4, -0.6), xlabel="the peer's cost / logctl's")
    axes.set_xlim(axes.get_xlim()[0] / 1.2, axes.get_xlim()[1] * 2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.set_title("The mark is the target. Blue: met. Orange: missed. Grey: none set.", fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "logctl"}):
        chart.savefig(path, metadata={"Date": None})
