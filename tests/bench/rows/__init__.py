"""The rows of the table. Each is a function that yields Results with their targets."""

from functools import partial

from rows import (commands, ecosim, field, find, live, parquet, python_writing, reading, scaling,
                  shapes, stores, viewer, writer)
from workloads import ENGINES, FROM_CSV, STANDARD

# These take a Trial of each of the workloads beside them.
PER_WORKLOAD = {
    "live": (live.whole_run, ENGINES),
    "size": (parquet.size, STANDARD),
    "record": (parquet.record, STANDARD),
    "replay": (parquet.replay, STANDARD),
    "sqlite": (stores.sqlite, FROM_CSV),
    "hdf5": (stores.hdf5, FROM_CSV),
    "calls": (writer.calls, ["herd"]),
    "column": (reading.column, ["herd"]),
    "seek": (reading.seek, FROM_CSV),
    "bisect": (reading.bisect, FROM_CSV),
    "find": (find.find, ["herd", "quiet"]),
    "append": (commands.append, FROM_CSV),
    "materialize": (commands.materialize, FROM_CSV),
}

# These take a Bench, and make their own data.
STANDALONE = {
    "ecosim-10k": partial(ecosim.whole_run, creatures=10_000),
    "ecosim-100k": partial(ecosim.whole_run, creatures=100_000),
    "ecosim-1m": partial(ecosim.whole_run, creatures=1_000_000),
    "stream": ecosim.stream,
    "paced": partial(live.paced, busy=False),
    "paced-busy": partial(live.paced, busy=True),
    "rollback": live.rollback,
    "precision": live.precision,
    "mesa": live.mesa,
    "bind": python_writing.bind,
    "strings": python_writing.strings,
    "order": writer.order,
    "million": writer.million,
    "memory": writer.memory,
    "scaling": scaling.scaling,
    "sparse": scaling.sparse,
    "field": field.field,
    "long": reading.long,
    "view-long": viewer.long,
    "view-100k": partial(viewer.large, creatures=100_000, ticks=300, jumps=60, within=1),
    "view-1m": partial(viewer.large, creatures=1_000_000, ticks=20, jumps=30),
    "rare-keys": shapes.rare_keys,
    "tables": shapes.tables,
    "keys": shapes.keys,
    "few-changes": shapes.few_changes,
    "backwards": shapes.backwards,
    "flight-recorder": shapes.flight_recorder,
    "rewinds": shapes.rewinds,
    "wide-input": shapes.wide_input,
}
