"""The figures of the manual: benchmarks.md, and performance.md's summary and chart."""

import re
import statistics

from report import figure, gain, machine, ratio, tally, target
from rows import GROUPS
from workloads import REAL, STANDARD

BESIDE_PEERS = ("size", "smallest Parquet"), ("record", "fastest peer"), ("replay", "pyarrow")


def label(workload):
    return f"{workload} ({REAL.get(workload, 'synthetic')})"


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
        ("beside the best peer", "bytes a value", "record, ns a value", "its CPU",
         "replay, ns a value", "its CPU"),
        [(label(size.workload), beside(size), beside(record), figure(record.our_cpu),
          beside(replay), figure(replay.our_cpu))
         for size, record, replay in by_workload(results, BESIDE_PEERS)])
    return "\n".join(table for table in (live, stored) if table)


def outcome(result, usual):
    """The figure and its ratio, and then whatever is not as the heading says."""
    remarks = [ratio(result),
               result.ratio_before and f"release 2: {ratio(result, result.ratio_before)}",
               target(result) != usual and (f"target {target(result)}" if target(result)
                                            else "no target"),
               result.met is False and "**missed**"]
    said = "; ".join(filter(None, remarks))
    return figure(result.ours) + (said and f" ({said})")


def all_figures(results):
    """A kind of result is a column if every workload has it, and otherwise a line."""
    guards = [result for result in results if result.row in GROUPS["guards"]]
    kinds, columns, lines = {}, {}, []
    for result in results:
        if result not in guards or result.met is False:
            kinds.setdefault((result.what, result.unit, result.peer), []).append(result)
    for (what, unit, peer), found in kinds.items():
        usual = statistics.mode(map(target, found))
        texts = {result.workload: outcome(result, usual) for result in found}
        if set(texts) == set(STANDARD):
            columns[f"{what}, {unit}, against {peer}" + (usual and f": {usual}")] = texts
        else:
            lines.append((f"{what}, {unit}", peer, usual, ", ".join(map(" ".join, texts.items()))))
    raced = [result for result in results if result.each]
    return "\n".join([
        f"{', '.join(map(' '.join, machine().items()))}.\n{tally(results)}. Of the guards, which "
        f"are listed only if missed, {tally(guards)}.\n",
        markdown(("workload", *columns),
                 [(name, *(texts[name] for texts in columns.values())) for name in STANDARD]),
        markdown(("record: ns / bytes a value", *raced[0].each),
                 [(result.workload, *(" / ".join(map(figure, pair))
                                      for pair in result.each.values())) for result in raced]),
        markdown(("what", "against", "target", "figures"), lines)])


def write(folder, results):
    folder.mkdir(parents=True, exist_ok=True)
    write_section(folder / "performance.md", summary(results))
    write_section(folder / "benchmarks.md", all_figures(results))
    write_chart(folder / "performance.svg",
                [result for kind in zip(*by_workload(results, BESIDE_PEERS)) for result in kind])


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
