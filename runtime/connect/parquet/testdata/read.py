"""Checks, in the folder that it is given, the files that TestOurFiles writes."""

import datetime as dt
import math
import os
import sys

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

os.chdir(sys.argv[1])
db = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})


def same(got: object, want: object) -> None:
    if repr(got) != repr(want):  # by their text, NaNs are equal
        sys.exit(f"got  {got!r:.2000}\nwant {want!r:.2000}")


def check(name: str, types: str, rows: list[tuple[object, ...]]) -> None:
    """Has DuckDB read the file, and then what pyarrow reads of it."""
    table = pq.read_table(name)
    table.validate(full=True)
    same(", ".join(f"{c[0]} {c[1]}" for c in db.sql(f"DESCRIBE FROM '{name}'").fetchall()), types)
    same(db.sql(f"FROM '{name}'").fetchall(), rows)
    same(db.from_arrow(table).fetchall(), rows)


check(
    "scalars.parquet",
    "ok BOOLEAN, i8 TINYINT, i16 SMALLINT, i32 INTEGER, i64 BIGINT, u8 UTINYINT, u16 USMALLINT, u32 UINTEGER, u64 UBIGINT, "
    "f32 FLOAT, f64 DOUBLE, took BIGINT, color VARCHAR",
    [
        (False, 0, 0, 0, 0, 0, 0, 0, 0, 0.0, 0.0, 0, "red"),
        (True, 127, 2**15 - 1, 2**31 - 1, 2**63 - 1, 255, 2**16 - 1, 2**32 - 1, 2**64 - 1, 3.4028234663852886e38, math.inf, 2**63 - 1, "blue"),
        (False, -128, -(2**15), -(2**31), -(2**63), 0, 0, 0, 0, math.nan, 5e-324, -(2**63), "dark_green"),
    ],
)
# Readers skip row groups by their bounds, so those must be right too.
for column in ("u32", "u64", "f32"):
    same(db.sql(f"SELECT color FROM 'scalars.parquet' WHERE {column} > 3e9 AND ok").fetchall(), [("blue",)])
    same(pq.read_table("scalars.parquet", filters=[(column, "=", pa.scalar(0, "uint8")), ("color", "=", "red")]).num_rows, 1)

check(
    "nested.parquet",
    'words VARCHAR[], grid SMALLINT[][], who STRUCT(id BIGINT, "name" VARCHAR), tags MAP(VARCHAR, INTEGER[]), body BLOB, raw JSON',
    [([], [], None, {}, b"", "1"), (["a", None], [[1, 2], []], {"id": 1, "name": "é1"}, {"a": [1], "b": []}, b"\xff", '{"a":1}')],
)
check("empty.parquet", "id BIGINT, name VARCHAR", [])
same([field.nullable for field in pq.read_schema("nested.parquet")], [False, False, True, False, False, False])

same(str(pq.read_schema("micros.parquet").field("at").type), "timestamp[us, tz=UTC]")
same(db.sql("""SELECT typeof("at"), epoch_us("at") FROM 'micros.parquet'""").fetchall(),
     [("TIMESTAMP WITH TIME ZONE", -62135596800000000), ("TIMESTAMP WITH TIME ZONE", 1772323200123456)])
same(pq.read_table("micros.parquet")["at"][0].as_py().replace(tzinfo=None), dt.datetime.min)
same(str(pq.read_schema("nanos.parquet").field("at").type), "timestamp[ns, tz=UTC]")
same(pq.read_table("nanos.parquet")["at"][0].value, 1772323200123456789)

if os.path.exists("bulky.parquet"):
    want = [(f"{i:0900}" if i % 3 else None, [f"{i * 100 + j:020}" for j in range(i % 70)]) for i in range(3000)]
    same(db.sql("SELECT note, words FROM 'bulky.parquet'").fetchall(), want)
    same([(row["note"], row["words"]) for row in pq.read_table("bulky.parquet", columns=["note", "words"]).to_pylist()], want)
    same(pq.read_metadata("bulky.parquet").row_group(1).column(0).compression, "ZSTD")

pq.read_table("sales.parquet").validate(full=True)
same(
    ", ".join(f"{c[0]} {c[1]}" for c in db.sql("DESCRIBE SELECT id, total, coupon, note, lines, digest, corner, schema FROM 'sales.parquet'").fetchall()),
    "id VARCHAR, total VARCHAR, coupon VARCHAR, note VARCHAR, lines STRUCT(sku VARCHAR, unit_price VARCHAR)[], digest BLOB, corner INTEGER[], schema JSON",
)
same(
    db.sql("SELECT id::UUID::VARCHAR, (total::DECIMAL(38, 9) + 1)::VARCHAR, discount, schema->>'name' FROM 'sales.parquet'").fetchall(),
    [
        ("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "-12345678901234567889.123456789", "0.1", "outer"),
        ("00000000-0000-4000-8000-000000000002", "1.000000000", None, None),
    ],
)
