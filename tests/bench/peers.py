"""Parquet, Blosc2 and DuckDB at their best. Writers end with a sync, as ours does."""

import os
from dataclasses import dataclass

import blosc2
import duckdb
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

CODECS = {"zstd": "Parquet, zstd", "lz4": "Parquet, LZ4", "none": "Parquet, uncompressed"}
ROW_GROUP = 122_880  # DuckDB's own
DATABASE = duckdb.connect()  # kept open and warm: no query pays for starting it
DATABASE.execute("SET enable_progress_bar = false")
VERSIONS = {"pyarrow": pa.__version__, "DuckDB": duckdb.__version__, "h5py": h5py.__version__,
            "python-blosc2": blosc2.__version__}


def sync(path):
    with open(path, "rb") as file:
        os.fsync(file.fileno())


def literal(path):
    return "'" + str(path).replace("'", "''") + "'"


def digest(table):
    """Equal for the same rows in any order."""
    query = f"SELECT count(*), sum(hash({', '.join(table.column_names)})) FROM rows"
    return DATABASE.from_arrow(table).query("rows", query).fetchone()


def write_parquet(table, path, codec="zstd", encoding="split", row_group=ROW_GROUP,
                  statistics=("tick",)):
    """The encoding is "default"; "split", with byte-stream-split for floats and delta for integers;
    or "plain", which has delta for the ticks alone."""
    options = {}
    if encoding != "default":
        numbers = {field.name: "PLAIN" if encoding == "plain" and field.name != "tick"
                   else "BYTE_STREAM_SPLIT" if pa.types.is_floating(field.type)
                   else "DELTA_BINARY_PACKED" for field in table.schema
                   if field.type not in (pa.string(), pa.bool_())}
        options = dict(column_encoding=numbers,
                       use_dictionary=[name for name in table.column_names if name not in numbers])
    pq.write_table(table, path, compression=codec, row_group_size=row_group,
                   write_statistics=statistics, **options)
    sync(path)


def read_parquet(path):
    with pq.ParquetFile(path, memory_map=True) as file:
        return file.read()


@dataclass
class Parquet:
    name: str
    codec: str
    encoding: str

    def write(self, table, path):
        write_parquet(table, path, self.codec, self.encoding)

    def holds(self, path, table):
        return read_parquet(path).equals(table)


class Blosc2:
    """The columns' buffers as Blosc2's chunks, end to end in one file: shuffled, in LZ4's quickest
    level, and on every core."""
    name = "Blosc2"
    CHUNK_VALUES = 1 << 20

    def chunks(self, table):
        for column in table.columns:
            [array] = column.chunks
            is_string = array.type == pa.string()
            widths = (4, 1) if is_string else (max(array.type.bit_width // 8, 1),)
            for buffer, width in zip(array.buffers()[1:], widths):
                for at in range(0, buffer.size, self.CHUNK_VALUES * width):
                    yield np.frombuffer(buffer, np.uint8)[at:at + self.CHUNK_VALUES * width], width

    def write(self, table, path):
        with open(path, "wb") as file:
            for values, width in self.chunks(table):
                file.write(blosc2.compress2(values, typesize=width, codec=blosc2.Codec.LZ4,
                                            clevel=1, nthreads=len(os.sched_getaffinity(0))))
        sync(path)

    def holds(self, path, table):
        with open(path, "rb") as file:
            for values, _ in self.chunks(table):
                header = file.read(blosc2.EXTENDED_HEADER_LENGTH)
                chunk = header + file.read(blosc2.get_cbuffer_sizes(header)[1] - len(header))
                if blosc2.decompress2(chunk) != values.tobytes():
                    return False
            return not file.read()


PARQUETS = [Parquet(name, codec, encoding)
            for codec, name in CODECS.items() for encoding in ("plain", "split")]
STORES = [*PARQUETS, Blosc2()]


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
