"""CSV in and out through the command, beside DuckDB."""

import pyarrow as pa

import peers
from result import Result
from workloads import read_csv


def append(trial):
    table, csv = trial.workload.table, trial.workload.csv
    log, parquet, schema = trial.path("csv.log"), trial.path("csv.parquet"), table.rows.schema
    types = [word for name in table.columns for word in ("--type", f"{name}={table.types[name]}")]
    ours, _ = trial.time(
        lambda: trial.logctl("append", log, csv, "--mode", table.mode, *types), log)
    trial.check_log(log)
    theirs, _ = trial.time(lambda: peers.csv_to_parquet(csv, parquet, schema), parquet)
    trial.check_rows(peers.read_parquet(parquet), table.rows, "DuckDB's CSV to Parquet")
    yield Result("append CSV", trial.name, "s", ours, "DuckDB", theirs, beats=1)


def materialize(trial):
    table, csv, log = trial.workload.table, trial.path("csv"), trial.log
    parquet, schema = trial.parquet(table), table.rows.schema
    ticks, expected = len(table.ticks), table.rows
    if table.mode == "delta":
        # Every tick prints the whole world, so take the window with as many rows as DuckDB prints.
        ticks = len(table.rows) // table.starts[1]
        expected = pa.concat_tables(table.world(index) for index in range(ticks))
    ours, _ = trial.time(
        lambda: trial.logctl("materialize", log, "--to", table.ticks[ticks - 1], "-o", csv), csv)
    printed = read_csv(csv, schema.set(1, schema.field("id").with_name("rid")))
    trial.check_rows(printed.rename_columns(schema.names), expected, "logctl materialize")
    theirs, _ = trial.time(lambda: peers.parquet_to_csv(parquet, csv), csv)
    trial.check_rows(read_csv(csv, schema), table.rows, "DuckDB's Parquet to CSV")
    csv.unlink()
    yield Result("materialize CSV", trial.name, "ns/value",
                 trial.per_value(ours * len(table.rows) / len(expected)), "DuckDB",
                 trial.per_value(theirs), beats=1)
