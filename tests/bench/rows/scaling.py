"""How costs grow with the length of a run and the size of its world."""

from result import Cost, Result
from trial import Trial


def scaling(bench):
    """Memory is the peak resident size, less that of the workload's arrays."""
    def figures(name):
        trial = Trial(bench, name)
        seeks = trial.drive("seek", trial.log, "-n", 200)
        return {
            "open": ("ms", Cost.of(seeks, "open_") * 1e3),
            "open and seek": ("ms", Cost.of(seeks) * 1e3),
            "record": ("s", Cost.of(trial.recording)),
            "record, per value": ("ns", trial.record_cost),
            "replay, per value": ("ns", trial.per_value(Cost.of(trial.replay))),
            "record, memory": ("MB", trial.recording["peak_bytes"] / 1e6),
            "replay, memory": ("MB", trial.replay["peak_bytes"] / 1e6),
        }

    base = figures("base")
    for name, limits in {
        "longer": {"open": 1.2, "open and seek": 1.2, "record": 11,
                   "record, memory": 1.2, "replay, memory": 1.2},
        "larger": {"record, per value": 2, "replay, per value": 2,
                   "record, memory": 11, "replay, memory": 11},
    }.items():
        scaled = figures(name)
        for what, limit in limits.items():
            yield Result(what, f"10x {name}", *scaled[what], "1x", base[what][1], within=limit)


def sparse(bench):
    """The same changes per tick in two worlds. The first tick, which fills them, is taken off."""
    def per_tick(trial):
        first = trial.path("first.log")
        for operation, whole in (("record", trial.recording), ("replay", trial.replay)):
            cost = Cost.of(whole) - Cost.of(trial.drive(operation, first, "-t", 1))
            yield cost * 1e6 / (len(trial.workload.ticks) - 1)

    small, large = (list(per_tick(Trial(bench, name))) for name in ("sparse", "sparse-larger"))
    for what, ours, base in zip(("record", "replay"), large, small):
        yield Result(f"{what}, same changes", "10x larger", "us/tick", ours, "1x, 1% changing",
                     base, within=2)
