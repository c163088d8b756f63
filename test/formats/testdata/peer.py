"""The other side of the integration tests: fastavro, pyarrow and openpyxl.

`peer.py write DIR` writes the sample rows in each format. `peer.py check DIR` checks that every
`ours-*` file in DIR holds them, and that each `*.avsc` holds the data of the file beside it.
"""

import csv
import datetime as dt
import io
import json
import sys
from decimal import Decimal
from pathlib import Path

import fastavro
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

FIELDS = {
    "zip": (["null", "string"], pa.string()),
    "big": ("long", pa.int64()),
    "money": ({"type": "bytes", "logicalType": "decimal", "precision": 22, "scale": 2}, pa.decimal128(22, 2)),
    "cents": (
        {"type": "fixed", "name": "cents", "size": 4, "logicalType": "decimal", "precision": 9, "scale": 2},
        pa.decimal128(9, 2),
    ),
    "day": ({"type": "int", "logicalType": "date"}, pa.date32()),
    "clock": ({"type": "long", "logicalType": "time-micros"}, pa.time64("us")),
    "at": ({"type": "long", "logicalType": "timestamp-micros"}, pa.timestamp("us", "UTC")),
    "raw": ("bytes", pa.binary()),
    "ratio": ("float", pa.float32()),
    "size": ({"type": "enum", "name": "size", "symbols": ["S", "L"]}, pa.string()),
    "counts": ({"type": "map", "values": "int"}, pa.map_(pa.string(), pa.int32())),
    "lines": (
        {
            "type": "array",
            "items": ["null", {"type": "record", "name": "line", "fields": [{"name": "n", "type": "double"}]}],
        },
        pa.list_(pa.struct([("n", pa.float64())])),
    ),
}
ROWS = [
    {
        "zip": f"0{i}é" if i % 3 else None,
        "big": (2**63 - 1 - i) * (-1) ** i,
        "money": Decimal(f"{'-' * (i % 2)}12345678901234567890.{i % 100:02}"),
        "cents": Decimal(i - 200) / 100,
        "day": dt.date(1960, 1, 1) + dt.timedelta(days=i * 9),
        "clock": dt.time(23, 59, 58, i),
        "at": dt.datetime(1960 + i % 90, 5, 6, 7, 8, 9, i, dt.UTC),
        "raw": bytes([i % 256, 255]),
        "ratio": i / 4,
        "size": "SL"[i % 2],
        "counts": {f"k{k}": k for k in range(i % 3)},
        "lines": [{"n": k / 10} if k != 1 else None for k in range(i % 4)],
    }
    for i in range(3000)
]


def write(folder: Path) -> None:
    schema = {"type": "record", "name": "row", "fields": [{"name": k, "type": v[0]} for k, v in FIELDS.items()]}
    for codec in ("null", "deflate", "snappy", "bzip2", "xz"):
        with (folder / f"{codec}.avro").open("wb") as out:
            fastavro.writer(out, schema, ROWS, codec=codec)
    table = pa.Table.from_pylist(ROWS, pa.schema([(k, v[1]) for k, v in FIELDS.items()]))
    pq.write_table(table, folder / "snappy.parquet", row_group_size=700)
    pq.write_table(
        table, folder / "v2.parquet", compression="zstd", data_page_version="2.0", store_decimal_as_integer=True
    )
    pq.write_table(table, folder / "old.parquet", use_deprecated_int96_timestamps=True, use_compliant_nested_type=False)
    book = openpyxl.Workbook()
    for row in (
        ["name", "day", "at", "n"],
        [],
        ["é & co", dt.date(2024, 2, 29), dt.datetime(2024, 5, 6, 7, 8, 9), 1234567.89],
    ):
        book.active.append(row)
    book.save(folder / "book.xlsx")


def read(path: Path) -> list:
    if path.suffix == ".avro":
        return list(fastavro.reader(io.BytesIO(path.read_bytes())))
    money = pq.read_metadata(path).row_group(0).column(2).statistics
    assert money.min < 0 < money.max, money
    return pq.read_table(path).to_pylist(maps_as_pydicts="strict")


def typed(cell: str, kind: str | list) -> object:
    kinds = kind if isinstance(kind, list) else [kind]
    if cell == "" and "null" in kinds:
        return None
    value = {"long": int, "double": float, "boolean": lambda text: json.loads(text.lower()), "string": str}[kinds[-1]](
        cell
    )
    assert kinds[-1] not in ("long", "double") or Decimal(repr(value)) == Decimal(cell), cell
    return value


def check_inferred(path: Path) -> None:
    schema, data = json.loads(path.read_text()), path.with_suffix("")
    lines = data.read_text().splitlines()
    if data.suffix == ".csv":
        rows = [
            {f["name"]: typed(row[f["name"]], f["type"]) for f in schema["fields"]} for row in csv.DictReader(lines)
        ]
    else:
        rows = [json.loads(line) for line in lines]
    stored = io.BytesIO()
    fastavro.writer(stored, schema, rows, validator=True)
    stored.seek(0)
    assert without_nulls(list(fastavro.reader(stored))) == without_nulls(rows), (data.read_text(), schema)


def without_nulls(value: object) -> object:
    if isinstance(value, dict):
        return {k: without_nulls(v) for k, v in value.items() if v is not None}
    return [without_nulls(v) for v in value] if isinstance(value, list) else value


def check(folder: Path) -> None:
    ours, inferred = list(folder.glob("ours-*")), list(folder.glob("*.avsc"))
    for path in ours:
        for got, want in zip(read(path), ROWS, strict=True):
            assert list(got.items()) == list(want.items()), (path.name, got, want)
    for path in inferred:
        check_inferred(path)
    print(len(ours) + len(inferred))


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
