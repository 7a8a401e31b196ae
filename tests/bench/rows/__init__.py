"""The rows of the table. Each is a function that yields Results with their targets."""

from dataclasses import replace
from functools import partial

from result import LIMIT, Result
from rows import (arrays, check, commands, ecosim, find, live, netcdf, python_writing, reading,
                  recording, scaling, shapes, shipping, viewer, writer)
from workloads import ENGINES, FROM_CSV, STANDARD


def beside_release_2(row, **options):
    """Measures the row with release 2 too, and gives each result the ratio that it has there."""
    def both(bench):
        for ours, old in zip(list(row(bench, **options)), row(bench.release_2, **options)):
            yield replace(ours, ratio_before=old.ours / old.theirs)
    return both


# A row that has workloads beside it takes a Trial of each. Any other takes a Bench.
GROUPS = {
    "goals": {
        "cpu": (recording.cpu, STANDARD),
        "size": (recording.size, STANDARD),
        "record": (recording.record, STANDARD),
        "limit": (recording.limit, ["melt", "wave", "ecs"]),
        "replay": (arrays.replay, STANDARD),
        "series": (arrays.series, ["wave"]),
        "find": (find.find, ["herd", "quiet"]),
        "ecosim-10k": beside_release_2(ecosim.whole_run, creatures=10_000),
        "ecosim-100k": beside_release_2(ecosim.whole_run, creatures=100_000),
        "ecosim-1m": beside_release_2(ecosim.whole_run, creatures=1_000_000),
        "every-table": beside_release_2(writer.every_table),
        "workers": beside_release_2(writer.workers),
        "memory-f64": beside_release_2(writer.memory, cells=256**3, bits=64, keys=1, within=4),
        "memory-f32": beside_release_2(writer.memory, cells=2 * 256**3, bits=32, keys=1, within=4),
        "memory-keys": beside_release_2(writer.memory, cells=30 * 128**2, bits=32, keys=60,
                                        within=6),
        "check": check.whole_check,
        "netcdf": netcdf.beside_cdo,
        "bind": python_writing.bind,
        "many-phases": beside_release_2(shapes.many_phases),
        "each-key": beside_release_2(shapes.each_key),
        "metadata": beside_release_2(shapes.metadata),
    },
    "engines": {
        "live": (live.whole_run, ENGINES),
        "calls": (writer.calls, ["herd"]),
        "paced": partial(live.paced, busy=False),
        "paced-busy": partial(live.paced, busy=True),
        "shipping": (shipping.paced, ["box2d", "game"]),
        "hour": (shipping.hour, ["box2d", "game"]),
        "rollback": live.rollback,
        "precision": live.precision,
        "mesa": live.mesa,
    },
    "commands": {
        "seek": (reading.seek, ["herd", "quiet", "melt"]),
        "bisect": (reading.bisect, FROM_CSV),
        "append": (commands.append, ["herd", "melt", "traffic"]),
        "materialize": (commands.materialize, ["herd", "melt", "traffic"]),
        "view-long": viewer.long,
        "view-100k": partial(viewer.large, creatures=100_000, ticks=300, jumps=60, within=1),
        "view-1m": partial(viewer.large, creatures=1_000_000, ticks=20, jumps=30),
    },
    # Each holds one cost to another of logctl's own. The page lists only those that are missed.
    "guards": {
        "column": (reading.column, ["herd"]),
        "stream": ecosim.stream,
        "strings": python_writing.strings,
        "order": writer.order,
        "scaling": scaling.scaling,
        "sparse": scaling.sparse,
        "long": reading.long,
        "rare-keys": shapes.rare_keys,
        "tables": shapes.tables,
        "keys": shapes.keys,
        "few-changes": shapes.few_changes,
        "backwards": shapes.backwards,
        "flight-recorder": shapes.flight_recorder,
        "rewinds": shapes.rewinds,
        "wide-input": shapes.wide_input,
    },
}
ALL = {name: row for group in GROUPS.values() for name, row in group.items()}
PER_WORKLOAD = {name: row for name, row in ALL.items() if isinstance(row, tuple)}


def over_workloads(results):
    """The targets that count workloads: half of release 2's CPU on each, and of pyarrow's time on
    most."""
    for what, peer, allowed in (("CPU to record", "release 2", 0),
                                ("replay", "pyarrow", (len(STANDARD) - 1) // 2)):
        found = [result for result in results if (result.what, result.peer) == (what, peer)]
        over = [result.workload for result in found if result.ours > result.theirs / 2]
        if len(found) == len(STANDARD):
            yield Result(f"{what}, over half of {peer}'s", f"all {len(found)}", "workloads",
                         len(over), LIMIT, allowed, within=1, note=", ".join(over))
