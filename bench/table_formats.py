"""Saves a CSV table in the format that another name ends in. Usage: table_formats.py FROM TO"""

import gzip
import json
import sys
import zipfile
from pathlib import Path

import openpyxl
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet


def save(source: Path, target: Path) -> None:
    table = pyarrow.csv.read_csv(source)
    match target.suffix:
        case ".csv" | ".tsv":
            target.write_text(source.read_text().replace(",", "\t" if target.suffix == ".tsv" else ","))
        case ".gz":
            target.write_bytes(gzip.compress(source.read_bytes(), 1))
        case ".zip":
            with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.write(source, source.name)
        case ".jsonl":
            target.write_text("\n".join(map(json.dumps, table.to_pylist())))
        case ".json":
            target.write_text(json.dumps(table.to_pylist()))
        case ".parquet":
            pyarrow.parquet.write_table(table, target)
        case ".arrow":
            pyarrow.feather.write_feather(table, target)
        case ".xlsx":
            book = openpyxl.Workbook(write_only=True)
            sheet = book.create_sheet()
            for row in [table.column_names, *(list(row.values()) for row in table.to_pylist())]:
                sheet.append(row)
            book.save(target)


if __name__ == "__main__":
    save(Path(sys.argv[1]), Path(sys.argv[2]))
