"""Parquet, DuckDB, HDF5 and SQLite at their best. Writers end with a sync, as ours does."""

import os
import sqlite3
from contextlib import closing

import duckdb
import h5py
import pyarrow as pa
import pyarrow.parquet as pq

ROW_GROUP = 122_880  # DuckDB's own
DATABASE = duckdb.connect()  # kept open and warm: no query pays for starting it
DATABASE.execute("SET enable_progress_bar = false")
VERSIONS = {"pyarrow": pa.__version__, "DuckDB": duckdb.__version__, "h5py": h5py.__version__}


def sync(path):
    with open(path, "rb") as file:
        os.fsync(file.fileno())


def literal(path):
    return "'" + str(path).replace("'", "''") + "'"


def digest(table):
    """Equal for the same rows in any order."""
    query = f"SELECT count(*), sum(hash({', '.join(table.column_names)})) FROM rows"
    return DATABASE.from_arrow(table).query("rows", query).fetchone()


def write_parquet(table, path, split, row_group=ROW_GROUP):
    """With zstd, and either the default encodings or byte-stream-split and delta."""
    options = {}
    if split:
        numbers = {field.name: "BYTE_STREAM_SPLIT" if pa.types.is_floating(field.type)
                   else "DELTA_BINARY_PACKED" for field in table.schema
                   if field.type not in (pa.string(), pa.bool_())}
        options = dict(column_encoding=numbers,
                       use_dictionary=[name for name in table.column_names if name not in numbers])
    pq.write_table(table, path, compression="zstd", row_group_size=row_group,
                   write_statistics=["tick"], **options)
    sync(path)


def read_parquet(path):
    with pq.ParquetFile(path, memory_map=True) as file:
        return file.read()


def hdf5_arrays(table):
    return {name: column.to_numpy().astype("S") if column.type == "string" else column.to_numpy()
            for name, column in zip(table.column_names, table.columns)}


def write_hdf5(arrays, path, compression):
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            file.create_dataset(name, data=values, chunks=(min(ROW_GROUP, len(values)),),
                                shuffle=True, compression=compression)
    sync(path)


def read_hdf5(path, schema):
    with h5py.File(path) as file:
        arrays = {name: file[name][:] for name in schema.names}
    return pa.table({name: values.astype(str) if values.dtype.kind == "S" else values
                     for name, values in arrays.items()}, schema)


def read_sqlite(path, schema):
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT * FROM entity").fetchall()
    return pa.table([pa.array(column) for column in zip(*rows)], schema.names).cast(schema)


def world_at(path, table, tick):
    if table.mode == "frame":
        query = f"SELECT * FROM {literal(path)} WHERE tick = {tick}"
    else:
        latest = ", ".join(f"arg_max({name}, tick) AS {name}" for name in table.columns)
        query = f"SELECT id, {latest} FROM {literal(path)} WHERE tick <= {tick} GROUP BY id"
    return DATABASE.execute(query).to_arrow_table()


def first_difference(left, right, columns):
    differs = " OR ".join(f"a.{name} IS DISTINCT FROM b.{name}" for name in columns)
    return DATABASE.execute(f"SELECT min(tick) FROM {literal(left)} a FULL JOIN {literal(right)} b"
                            f" USING (tick, id) WHERE {differs}").fetchone()[0]


def csv_to_parquet(csv, path, schema):
    types = DATABASE.from_arrow(schema.empty_table()).types
    columns = ", ".join(f"'{name}': '{kind}'" for name, kind in zip(schema.names, types))
    DATABASE.execute(f"COPY (FROM read_csv({literal(csv)}, header = true, auto_detect = false,"
                     f" columns = {{{columns}}})) TO {literal(path)}"
                     " (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)")
    sync(path)


def parquet_to_csv(path, csv):
    DATABASE.execute(f"COPY (FROM {literal(path)}) TO {literal(csv)} (FORMAT csv)")
