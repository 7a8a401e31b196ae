"""Results, and their forms: a text table, JSON, Markdown and a chart."""

import json
from dataclasses import asdict, dataclass

HEADER = ("what", "workload", "unit", "logctl", "against", "theirs", "ratio", "target", "", "note")
WIDTHS = (20, 10, 8, 7, 19, 7, 13, 12, 6, 0)


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}".rstrip(".")


@dataclass
class Result:
    what: str
    workload: str
    unit: str
    ours: float
    peer: str
    theirs: float
    beats: float | None = None  # the target: theirs / ours is at least this,
    within: float | None = None  # or ours / theirs is at most this
    note: str = ""

    @property
    def met(self):
        if self.within:
            return bool(self.ours <= self.theirs * self.within)
        return bool(self.ours * self.beats <= self.theirs) if self.beats else None

    def cells(self):
        if self.within:
            ratio, target = f"{figure(self.ours / self.theirs)}x cost", f"within {self.within:g}x"
        else:
            gain = self.theirs / self.ours
            ratio = f"{figure(gain)}x better" if gain >= 1 else f"{figure(1 / gain)}x worse"
            target = {None: "", 1: "no worse"}.get(self.beats, f"{self.beats}x better")
        return (self.what, self.workload, self.unit, figure(self.ours), self.peer,
                figure(self.theirs), ratio, target,
                {True: "met", False: "MISSED", None: ""}[self.met], self.note)


def line(cells):
    return "  ".join(cell.rjust(width) if title in ("logctl", "theirs", "ratio")
                     else cell.ljust(width)
                     for cell, width, title in zip(cells, WIDTHS, HEADER)).rstrip()


def write_json(path, results, machine):
    rows = [asdict(result) | {"met": result.met} for result in results]
    path.write_text(json.dumps({"machine": machine, "results": rows}, indent=1) + "\n")


def write_markdown(path, results):
    """Replaces what follows the page's heading "Figures"."""
    heading = "## Figures\n\n"
    page = path.read_text().partition(heading)[0] if path.exists() else ""
    rows = [HEADER, ["---"] * len(HEADER), *(result.cells() for result in results)]
    path.write_text(page + heading + "".join(f"| {' | '.join(row)} |\n" for row in rows))


def write_chart(path, results):
    """A bar for each comparison with another tool, growing from parity, with its target."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    tools = ("Parquet", "pyarrow", "DuckDB", "SQLite", "HDF5")
    shown = [result for result in results if any(tool in result.peer for tool in tools)]
    if not shown:
        return
    chart = Figure(figsize=(8, 1 + 0.22 * len(shown)), layout="constrained")
    axes = chart.subplots()
    for place, result in enumerate(shown):
        gain = result.theirs / result.ours
        axes.barh(place, gain - 1, left=1,
                  color={True: "#2a78b5", False: "#e08a2e", None: "#a0a0a0"}[result.met])
        axes.annotate(f"{figure(gain)}x", (max(gain, result.beats or 1), place), (5, 0),
                      textcoords="offset points", va="center", fontsize=8)
        if result.beats:
            axes.plot(result.beats, place, "k|", markersize=10)
    axes.set_yticks(range(len(shown)), [f"{r.what} vs {r.peer}: {r.workload}" for r in shown],
                    fontsize=8)
    axes.axvline(1, color="black", linewidth=0.6)
    axes.set(xscale="log", ylim=(len(shown) - 0.4, -0.6), xlabel="the peer's cost / logctl's")
    axes.set_xlim(axes.get_xlim()[0] / 1.2, axes.get_xlim()[1] * 2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.set_title("The mark is the target. Blue: met. Orange: missed. Grey: none set.", fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "logctl"}):
        chart.savefig(path, metadata={"Date": None})
