"""The one report. It is written anew after every check, and keeps the parts that earlier commands ran."""

import json
from pathlib import Path

from kit.processes import Failure


class Report:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "report.md"
        self._record = folder / "report.json"
        if folder.is_dir() and any(folder.iterdir()) and not self._record.exists():
            raise Failure(f"{folder} has files that are not the kit's.\n       Name another folder with --out.")
        folder.mkdir(parents=True, exist_ok=True)
        self._sections: dict[str, list[str]] = json.loads(self._record.read_bytes()) if self._record.exists() else {}
        self._write()

    def describe(self, machine: list[str]) -> None:
        self._sections["machine"] = machine
        self._write()

    def start(self, part: str) -> None:
        self._sections[part] = []
        self._write()

    def add(self, part: str, line: str) -> None:
        self._sections[part].append(line)
        self._write()

    def _write(self) -> None:
        text = "# tightfit trial\n"
        for name, lines in self._sections.items():
            # An indented block stays text, whatever a plugin's message holds.
            text += f"\n## {name}\n\n" + "".join(f"    {line}\n" for line in "\n".join(lines).splitlines())
        for path, content in ((self._record, json.dumps(self._sections)), (self.path, text)):
            partial = path.with_suffix(".partial")
            partial.write_text(content, encoding="utf-8")
            partial.replace(path)
