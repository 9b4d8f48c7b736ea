"""A sheet of an Excel workbook as CSV, with a record for each of its rows."""

import csv
import datetime
import json
import warnings
import zipfile
from itertools import islice
from pathlib import Path
from typing import IO, Any

import openpyxl

from tightfit.errors import InputError
from tightfit.limits import check_unpacking

# Excel's own limit.
MOST_ROWS = 2**20


def write_sheet(path: Path, out: IO[str], name: str | None) -> str:
    with zipfile.ZipFile(path) as archive:
        check_unpacking(path, sum(entry.file_size for entry in archive.infolist()))
    with path.open("rb") as file, warnings.catch_warnings():
        # They are about styles and extensions.
        warnings.simplefilter("ignore")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheet = book[_chosen_title(path, book, name)]
        # Some programs declare too few rows.
        sheet.reset_dimensions()
        writer = csv.writer(out)
        written = blank_rows = 0
        for number, row in enumerate(sheet.iter_rows()):
            if number == MOST_ROWS:
                raise InputError(f"{path}: has more rows than a sheet can.\nSave the table as CSV.")
            cells = ["" if cell.data_type == "e" else _text_of(cell.value) for cell in row]
            # Those below the table may be there only for their style.
            if not any(cell.value is not None for cell in row):
                blank_rows += 1
                continue
            writer.writerows([[]] * blank_rows)
            written += writer.writerow(cells)
            blank_rows = 0
            check_unpacking(path, written)
        return f"the sheet {json.dumps(sheet.title, ensure_ascii=False)}"


def _chosen_title(path: Path, book: openpyxl.Workbook, name: str | None) -> str:
    titles = [sheet.title for sheet in book.worksheets]
    if name is None:
        shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        titles = [sheet.title for sheet in shown if _has_a_value(sheet)] or titles[:1]
    # One flag serves all of a run's workbooks.
    if len(titles) == 1:
        return str(titles[0])
    if name is not None and name in titles:
        return name
    raise InputError(f"{path}: has the sheets {json.dumps(titles, ensure_ascii=False)[1:-1]}.\nName one with --sheet.")


def _has_a_value(sheet: Any) -> bool:
    sheet.reset_dimensions()
    rows = islice(sheet.iter_rows(values_only=True), MOST_ROWS)
    return any(value is not None for row in rows for value in row)


def _text_of(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return _unescaped(value) if isinstance(value, str) else str(value)


def _unescaped(text: str) -> str:
    """Excel writes a carriage return so, and openpyxl leaves it."""
    return text.replace("_x000D_", "\r")
