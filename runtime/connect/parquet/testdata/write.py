"""Writes, into the folder that it is given, the files that TestTheirFiles reads."""

import datetime as dt
import decimal
import os
import sys
import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

os.chdir(sys.argv[1])
for folder in ("orders", "values"):
    os.mkdir(folder)
db = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1})

ROWS = 5000
EPOCH = dt.datetime(2026, 3, 1, tzinfo=dt.timezone.utc)
orders = pa.table({
    "unread": [[{"a": i}] for i in range(ROWS)],
    "id": range(ROWS),
    "name": [f"é{i % 100}" for i in range(ROWS)],
    "paid": [i % 3 == 0 for i in range(ROWS)],
    "price": [None if i % 7 == 0 else i / 4 for i in range(ROWS)],
    "at": [EPOCH + dt.timedelta(seconds=i) for i in range(ROWS)],
    "items": [None if i % 11 == 0 else [{"id": j, "name": f"é{j}"} for j in range(i % 4)] for i in range(ROWS)],
    "tags": pa.array([[(f"k{j}", i) for j in range(i % 3)] for i in range(ROWS)], pa.map_(pa.string(), pa.int32())),
})
for codec in ("none", "snappy", "gzip", "brotli", "zstd", "lz4"):
    pq.write_table(orders, f"orders/arrow-{codec}", compression=codec)
    pq.write_table(orders, f"orders/arrow-{codec}-v2", compression=codec, data_page_version="2.0", row_group_size=1700, data_page_size=500, write_batch_size=100)
pq.write_table(orders, "orders/arrow-plain", use_dictionary=False, write_page_checksum=True, write_page_index=True, store_schema=False)
pq.write_table(orders, "orders/arrow-overflow", dictionary_pagesize_limit=100, data_page_size=500, write_batch_size=100)
pq.write_table(orders, "orders/arrow-spark", flavor="spark", version="1.0", use_compliant_nested_type=False)
pq.write_table(orders, "orders/arrow-delta", use_dictionary=False, column_encoding={
    "id": "DELTA_BINARY_PACKED", "name": "DELTA_BYTE_ARRAY", "price": "BYTE_STREAM_SPLIT", "paid": "RLE", "at": "BYTE_STREAM_SPLIT",
})
for codec in ("uncompressed", "snappy", "gzip", "brotli", "zstd", "lz4"):
    db.execute(f"COPY orders TO 'orders/duck-{codec}' (FORMAT parquet, COMPRESSION {codec})")
db.execute("COPY orders TO 'orders/duck-v2' (FORMAT parquet, PARQUET_VERSION v2, ROW_GROUP_SIZE 2048)")
db.execute("COPY orders TO 'orders/duck-v2-plain' (FORMAT parquet, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0)")

os.mkdir("empty")
pq.write_table(orders.slice(0, 0), "empty/arrow")
db.execute("COPY (FROM orders LIMIT 0) TO 'empty/duck' (FORMAT parquet)")

sales = pa.table({"id": [1, 2], "day": [dt.date(2026, 3, 1), dt.date(2026, 3, 2)], "shop": ["a/b é=%+", None]})
pq.write_to_dataset(sales, "hive-arrow", partition_cols=["day", "shop"])
db.execute("COPY sales TO 'hive-duck' (FORMAT parquet, PARTITION_BY (day, shop))")


def arrow(name: str, values: list[object], kind: pa.DataType, **options: object) -> None:
    pq.write_table(pa.table({"before": [[{"a": 1, "b": 2}]] * len(values), "v": pa.array(values, kind)}), f"values/{name}", **options)


def duck(name: str, kind: str, *values: str) -> None:
    rows = ", ".join(f"(CAST({value} AS {kind}))" for value in values)
    db.execute(f"COPY (FROM (VALUES {rows}) t(v)) TO 'values/{name}' (FORMAT parquet)")


for unit in ("s", "ms", "us", "ns"):
    arrow(f"naive-{unit}", [-1, 1], pa.timestamp(unit))
    arrow(f"zoned-{unit}", [-1, 1], pa.timestamp(unit, "Asia/Tokyo"))
    arrow(f"duration-{unit}", [-1, 2**62], pa.duration(unit))
arrow("int96", [-1, 1772323200123456789], pa.timestamp("ns"), use_deprecated_int96_timestamps=True)
arrow("durations", [[("a", 2)]], pa.map_(pa.string(), pa.duration("ms")))
arrow("date", [dt.date(1, 1, 1), dt.date(2026, 3, 1)], pa.date32())
arrow("clock", [dt.time(1, 2, 3, 4000)], pa.time32("ms"))
arrow("int8", [-128, 127], pa.int8())
arrow("uint32", [2**32 - 1], pa.uint32())
arrow("uint64", [2**64 - 1, 2**53], pa.uint64())
arrow("int64", [-1, 2**53 + 1, None], pa.int64())
arrow("double", [3.0, 0.1, 1e300, float("nan")], pa.float64())
arrow("float", [2.0, 2.0**24], pa.float32())
arrow("half", [None], pa.float16())
arrow("decimal", [decimal.Decimal(text) for text in ("-0.050", "12.000", "12345678901234567890123.456")], pa.decimal128(38, 3))
arrow("large", ["é", "", None], pa.large_string())
arrow("view", ["é"], pa.string_view())
arrow("category", ["blue", "mauve"], pa.dictionary(pa.int8(), pa.string()))
arrow("binary", [b"\xff", b"a", None], pa.large_binary())
arrow("fixed", [b"ab"], pa.binary(2))
ID = uuid.UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6").bytes
arrow("uuid", [ID, None], pa.uuid())
arrow("fixed16", [ID], pa.binary(16))
arrow("null", [None, None], pa.null())
arrow("nulls", [[], [None], None], pa.list_(pa.null()))
arrow("vector", [[1, 2]], pa.list_(pa.float32(), 2))
arrow("twice", [[("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int8()))
duck("duck-timestamp", "TIMESTAMP", "'2026-03-01 10:00:00.000001'", "'2026-03-29 02:30:00'", "'infinity'", "'-infinity'")
duck("duck-zoned", "TIMESTAMPTZ", "'2026-03-01 10:00:00+02'")
duck("duck-ns", "TIMESTAMP_NS", "'2026-03-01 10:00:00.000000001'")
duck("duck-date", "DATE", "'2026-03-01'", "'infinity'")
duck("duck-clock", "TIME", "'01:02:03'")
duck("duck-interval", "INTERVAL", "'1 day 2.5 seconds'", "'1 month'")
duck("duck-decimal4", "DECIMAL(4, 2)", "-0.05", "12")
duck("duck-decimal18", "DECIMAL(18, 0)", "-123456789012345678")
duck("duck-sum", "HUGEINT", "12")
duck("duck-uint32", "UINTEGER", "4294967295")
duck("duck-uuid", "UUID", "'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'")
duck("duck-enum", "ENUM('red', 'blue')", "'blue'")
duck("duck-json", "JSON", """'{"id": 1, "name": "a"}'""")
duck("duck-struct", "STRUCT(name VARCHAR, other INT[], id INT)", "{name: 'a', other: [1, 2], id: 1}", "NULL", "{name: NULL, other: [], id: 1}")
