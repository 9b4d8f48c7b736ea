"""One table, as different people and programs would save it."""

import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet


def delimited(rows, header=None, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header or list(rows[0]), *(row.values() for row in rows)])
    return text.getvalue()


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def columnar(rows, write):
    content = io.BytesIO()
    write(pa.Table.from_pylist(rows), content)
    return content.getvalue()


def write_stream(table, file):
    with pa.ipc.new_stream(file, table.schema) as stream:
        stream.write_table(table, 1000)


def workbook(**sheets):
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, lines in sheets.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(list(line))
    book.save(content)
    return content.getvalue()


def lines_of(rows):
    return [list(rows[0]), *(row.values() for row in rows)]


FORMATS = {
    "t.csv": delimited,
    "t.tsv": lambda rows: delimited(rows, delimiter="\t"),
    "t.csv.gz": lambda rows: gzip.compress(delimited(rows).encode(), 1),
    "t.csv.zip": lambda rows: zipped({"t.csv": delimited(rows)}),
    "t.jsonl": json_lines,
    "t.json": lambda rows: json.dumps(rows, indent=1, ensure_ascii=False),
    "t.parquet": lambda rows: columnar(rows, pyarrow.parquet.write_table),
    "t.feather": lambda rows: columnar(rows, pyarrow.feather.write_feather),
    "t.arrow": lambda rows: columnar(rows, write_stream),
    "t.xlsx": lambda rows: workbook(data=lines_of(rows)),
}


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_class_label(folder, rows, names):
    """As `datasets` saves a ClassLabel column `y`, whose numbers take turns."""
    features = {"info": {"features": {"y": {"names": names, "_type": "ClassLabel"}}}}
    table = pa.table({"text": [row["text"] for row in rows], "y": [i % len(names) for i in range(len(rows))]})
    pa.parquet.write_table(table.replace_schema_metadata({"huggingface": json.dumps(features)}), folder / "t.parquet")
    return folder / "t.parquet"
