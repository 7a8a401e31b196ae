"""Reading a part of a log: one column, one tick, or the first difference."""

import json
import statistics

import numpy as np

import peers
from bench import require, run
from result import Cost, Result
from trial import Trial

SEEKS = 16


def column(trial):
    costs = {}
    for index, name in enumerate(trial.workload.table.columns):
        costs[name] = Cost.of(trial.drive("replay", trial.log, "-c", index)) * 1e3
        trial.check_log(trial.log, "-c", index)
    slowest = max(costs, key=costs.get)
    mean = statistics.mean(cost.wall for cost in costs.values())
    yield Result("one column", trial.name, "ms", costs[slowest], "all five",
                 Cost.of(trial.replay) * 1e3, beats=3,
                 note=f"the slowest, {slowest}; mean {mean:.0f}")


def seek(trial):
    table = trial.workload.table
    path, indexes = trial.parquet(table), trial.workload.seek_indexes(SEEKS)
    ours = Cost.of(trial.drive("seek", trial.log, "-n", SEEKS))
    theirs, worlds = trial.time(
        lambda: [peers.world_at(path, table, table.ticks[index]) for index in indexes])
    for index, world in zip(indexes, worlds):
        trial.check_rows(world, table.world(index).select(world.column_names), "DuckDB's seek")
    yield Result("open and seek", trial.name, "ms", ours * 1e3, "DuckDB", theirs / SEEKS * 1e3,
                 beats={"herd": 1, "quiet": 25}.get(trial.name))


def bisect_planted(trial):
    """Against a run that differs in one bit of one value, 95% of the way through. Returns the cost,
    the command's arguments, and the index of that tick."""
    table, other = trial.workload.table, trial.path("other.log")
    index = len(table.ticks) * 19 // 20
    trial.drive_once("record", other, "-f", table.starts[index])
    arguments = ("bisect", trial.log, other, "--json")
    cost, text = trial.time(lambda: trial.logctl(*arguments, status=1))
    found = json.loads(text)
    require((found["tick"], found["count"]) == (table.ticks[index], 1), f"bisect of {trial.name}")
    return cost, arguments, index


def bisect(trial):
    ours, _, index = bisect_planted(trial)
    table, other = trial.workload.table, trial.path("other.parquet")
    values, parquet = table.rows[table.columns[0]].to_numpy().copy(), trial.parquet(table)
    values.view(np.uint8)[table.starts[index] * values.itemsize] ^= 1
    peers.write_parquet(table.rows.set_column(2, table.columns[0], [values]), other)
    theirs, found = trial.time(lambda: peers.first_difference(parquet, other, table.columns))
    require(found == table.ticks[index], f"DuckDB's join of {trial.name}")
    yield Result("bisect", trial.name, "ms", ours * 1e3, "DuckDB", theirs * 1e3,
                 beats=100 if trial.name == "herd" else 20)


def long(bench):
    """Logs of many small ticks."""
    def bisected(trial):
        cost, arguments, _ = bisect_planted(trial)
        peak = trial.path("peak")
        run("time", "-q", "-f", "%M", "-o", peak, bench.build / "cli/logctl", *arguments, status=1)
        return cost, int(peak.read_text()) / 1e3

    trial = Trial(bench, "small-ticks")
    cost, memory = bisected(trial)
    yield Result("bisect", "1M ticks", "ms", cost * 1e3, "one full replay",
                 Cost.of(trial.replay) * 1e3, beats=20)
    yield Result("bisect, memory", "1M ticks", "MB", memory, "100,000 ticks",
                 bisected(Trial(bench, "fewer-ticks"))[1], within=1.2)
