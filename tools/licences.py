"""Gathers the licences of the libraries that a wheel bundles, from the packages that the engine was built with."""

import json
import shutil
from pathlib import Path
from typing import Any

from tools.shell import ROOT

# The rest of environment.yml builds or tests the engine. What these depend on is bundled too.
BUNDLED = (
    "cli11 fmt libgcc libgomp libhwy libsentencepiece libstdcxx libutf8proc libzlib onednn pcre2 simdjson uchardet "
    "xxhash"
)
# conda-forge's GCC libraries carry only their exception, and this package has the licence itself.
GPL_PACKAGE, GPL_FILE = "binutils_impl_linux-64", "COPYING3"
INDEX = "README.txt"
NO_TEXT = "(its text was not at hand)"


def gather_licences(prefix: Path, folder: Path) -> None:
    """A folder for each package. A text is missing if the package cache has been emptied, and the index says so."""
    records = {record["name"]: record for record in map(_read, prefix.glob("conda-meta/*.json"))}
    (folder / "pjrt").mkdir(parents=True)
    shutil.copy(ROOT / "LICENSE", folder / "pjrt")
    lines = ["pjrt (the header of OpenXLA's C API): Apache-2.0"]
    for name in sorted(_with_dependencies(BUNDLED.split(), records)):
        record = records[name]
        texts = _texts_of(record) + [prefix / file for file in record["files"] if file.startswith("share/licenses/")]
        if record["license"].startswith("GPL-3"):
            texts += [text for text in _texts_of(records[GPL_PACKAGE]) if text.name == GPL_FILE][:1]
        (folder / name).mkdir()
        for number, text in enumerate(texts):
            taken = (folder / name / text.name).exists()
            shutil.copyfile(text, folder / name / (f"{number}-{text.name}" if taken else text.name))
        lines.append(f"{name} {record['version']}: {record['license']} {'' if texts else NO_TEXT}".rstrip())
    start = "The engine comes with these libraries, as conda-forge builds them. Its recipes name their sources."
    (folder / INDEX).write_text("\n".join([start, "", *lines, ""]))


def _read(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))


def _texts_of(record: dict[str, Any]) -> list[Path]:
    folder = Path(record.get("extracted_package_dir", "/nonexistent"), "info/licenses")
    return sorted(filter(Path.is_file, folder.rglob("*")))


def _with_dependencies(names: list[str], records: dict[str, dict[str, Any]]) -> set[str]:
    found: set[str] = set()
    while names:
        name = names.pop()
        # A leading underscore marks a package that holds no code.
        if name not in found and not name.startswith("_"):
            found.add(name)
            names += [requirement.split()[0] for requirement in records[name]["depends"]]
    return found
