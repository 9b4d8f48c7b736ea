"""A sheet of an Excel workbook as CSV, with a record for each of its rows."""

import csv
import datetime
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

import openpyxl

from tightfit.errors import InputError
from tightfit.tables.converted import Converted
from tightfit.tables.limits import check_unpacking

# Excel's own limit.
MOST_ROWS = 2**20
# As src/data/files/converted_tables.h has it: this and then its formula stand for a cell that has no saved value.
UNCOMPUTED_MARK = "\1"


def write_sheet(path: Path, out: IO[str], name: str | None) -> Converted:
    with zipfile.ZipFile(path) as archive:
        check_unpacking(path, sum(entry.file_size for entry in archive.infolist()))
        has_formulas = any(_has_a_formula(archive, entry) for entry in archive.namelist() if "sheet" in entry)
        # XlsxWriter saves 0 for each formula, and asks the spreadsheet to work them all out when it opens the file.
        zeros_are_unsaved = bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")))
    with path.open("rb") as file, warnings.catch_warnings():
        # They are about styles and extensions.
        warnings.simplefilter("ignore")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheet = book[_chosen_title(path, book, name)]
        # Some programs declare too few rows.
        sheet.reset_dimensions()
        writer = csv.writer(out)
        formulas = _rows_with_formulas(path, sheet.title)
        written = blank_rows = 0
        for number, row in enumerate(sheet.iter_rows()):
            if number == MOST_ROWS:
                raise InputError(f"{path}: has more rows than a sheet can.\nSave the table as CSV.")
            cells = ["" if cell.data_type == "e" else _text_of(cell.value) for cell in row]
            unsaved = [place for place, cell in enumerate(row) if _may_be_unsaved(cell, zeros_are_unsaved)]
            if has_formulas and unsaved:
                written_row = next(own for own_number, own in formulas if own_number == number)
                for place in unsaved:
                    if written_row[place].data_type == "f":
                        formula = written_row[place].value
                        cells[place] = UNCOMPUTED_MARK + str(getattr(formula, "text", formula))
            # Those below the table may be there only for their style.
            if not any(cells) and not any(cell.value is not None for cell in row):
                blank_rows += 1
                continue
            writer.writerows([[]] * blank_rows)
            written += writer.writerow(cells)
            blank_rows = 0
            check_unpacking(path, written)
        return Converted(f"the sheet {json.dumps(sheet.title, ensure_ascii=False)}")


def _has_a_formula(archive: zipfile.ZipFile, entry: str) -> bool:
    with archive.open(entry) as file:
        text = b""
        while block := file.read(2**20):
            text = text[-2:] + block
            if re.search(rb"[<:]f[ >/]", text):
                return True
    return False


def _may_be_unsaved(cell: Any, zeros_are_unsaved: bool) -> bool:
    """A formula whose result is the empty text has the type "str", and an absent cell has no column."""
    return (
        cell.data_type == "n"
        and hasattr(cell, "column")
        and (cell.value is None or (zeros_are_unsaved and cell.value == 0))
    )


def _rows_with_formulas(path: Path, title: str) -> Iterator[tuple[int, Any]]:
    """Numbered. openpyxl reads either values or formulas, so this opens the workbook again, when it is first asked."""
    with path.open("rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True, keep_links=False)[title]
        sheet.reset_dimensions()
        yield from enumerate(sheet.iter_rows())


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
