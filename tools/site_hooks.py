"""MkDocs' hooks, which let the same Markdown be read both in the repository and on the site.

A link that leaves docs/ brings its target into the site: CONTRIBUTING.md becomes a page, and a notebook or a table a
download.
"""

import os
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+(?=[)#])")


def on_files(files: Any, config: Any) -> Any:
    # Only the site's own environment has MkDocs.
    from mkdocs.structure.files import File  # type: ignore[import-not-found]

    unread = [Path(file.abs_src_path) for file in files.documentation_pages()]
    while unread:
        page = unread.pop()
        for target in (_target(page, link) for link in LINK.findall(page.read_text())):
            # MkDocs itself reports a link to anything else.
            if not target.is_file() or not target.is_relative_to(ROOT):
                continue
            if files.get_file_from_path(_place(target)) is None:
                files.append(File.generated(config, _place(target), abs_src_path=str(target)))
                unread += [target] if target.suffix == ".md" else []
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    source = Path(page.file.abs_src_path)

    def on_the_site(link: re.Match[str]) -> str:
        target = _target(source, link[0])
        return os.path.relpath(_place(target), Path(_place(source)).parent) if target.is_relative_to(ROOT) else link[0]

    return re.sub(r"^\|.*", _unescape_bars_in_code, LINK.sub(on_the_site, markdown), flags=re.M)


def _target(page: Path, link: str) -> Path:
    return (page.parent / link).resolve()


def _place(file: Path) -> str:
    """Gives a file's path within the site, whose home page stands for the README."""
    if file == ROOT / "README.md":
        return "index.md"
    return str(file.relative_to(DOCS if file.is_relative_to(DOCS) else ROOT))


def _unescape_bars_in_code(table_row: re.Match[str]) -> str:
    """GitHub needs a backslash before a bar in a table's code, and MkDocs would print it."""
    return re.sub(r"`[^`]*`", lambda code: code[0].replace(r"\|", "|"), table_row[0])
