"""Writes the manual's page of flags from the engine's table of options."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tools.shell import ROOT, announce, call

PAGE = ROOT / "docs/reference/flags.md"
# This table has the keywords of Python's `tightfit.load`.
NOT_A_COMMAND = "load"
INTRODUCTION = """\
# Flags

<!-- `./run keywords` writes this page from the tables in src/options. Do not edit it. -->

Each flag is followed by the [commands](commands.md) that take it. `...` stands for several values, separated by spaces.
In Python, `--batch-size 32` is `batch_size=32`.
"""

Option = dict[str, Any]
# One flag, as each command that has it declares it.
Declarations = dict[str, Option]


def write_flags_page(engine: Path) -> None:
    PAGE.write_text(flags_page(json.loads(call(engine, "--options", quiet=True))))
    announce(f"wrote {PAGE}")


def flags_page(tables: dict[str, list[Option]]) -> str:
    """A flag is listed under the topic that its first command gives it."""
    flags: dict[str, Declarations] = {}
    for command, options in tables.items():
        for option in options if command != NOT_A_COMMAND else []:
            flags.setdefault(option["key"], {})[command] = option
    topics: dict[str, list[str]] = {}
    for declarations in flags.values():
        topics.setdefault(next(iter(declarations.values()))["group"], []).append(_entry(declarations))
    return INTRODUCTION + "".join(f"\n## {topic}\n\n{''.join(entries)}" for topic, entries in topics.items())


def _entry(declarations: Declarations) -> str:
    """The first command's description is given whole, and the others' only where they differ from it."""
    first = next(iter(declarations.values()))
    commands_by_text: dict[str, list[str]] = {}
    for command, option in declarations.items():
        if text := _joined(part(option) for part in (_usage, _meaning, _default) if part(option) != part(first)):
            commands_by_text.setdefault(text, []).append(command)
    lines = [f"- {_usage(first)} *({', '.join(declarations)})*<br>{_joined([_meaning(first), _default(first)])}"]
    lines += [f"    - *{', '.join(commands)}:* {text}" for text, commands in commands_by_text.items()]
    return "".join(f"{line}\n" for line in lines)


def _joined(parts: Iterable[str]) -> str:
    return " ".join(filter(None, parts))


def _usage(option: Option) -> str:
    return "`" + _joined(["--" + option["key"].replace("_", "-"), option["placeholder"]]) + "`"


def _meaning(option: Option) -> str:
    text = _split_help(option)[0]
    # A value such as `auto` keeps its spelling at the start of a sentence.
    start = re.split("[ ,]", text)[0]
    is_a_value = start in (*option["choices"], option["default"])
    return _markdown(text if is_a_value else text[:1].upper() + text[1:]) + "."


def _default(option: Option) -> str:
    default = _split_help(option)[1]
    return f"Default: {_markdown(default)}{'' if default.endswith('.') else '.'}" if default else ""


def _split_help(option: Option) -> tuple[str, str]:
    """A default that is no plain value stands in brackets at the end of the help."""
    if found := re.fullmatch(r"(.*) \[([^\[\]]*)\]", option["help"]):
        return found[1].rstrip("."), found[2]
    return option["help"].rstrip("."), option["default"]


def _markdown(text: str) -> str:
    """Sets flags, escapes and quoted examples as code, and keeps the rest from being read as markup."""
    pieces = re.split(r'((?<![\w-])--[a-z][a-z0-9-]*|\\\w|"[^"]*")', text)
    return "".join(f"`{one}`" if odd % 2 else re.sub(r"[*<]", _entity, one) for odd, one in enumerate(pieces))


def _entity(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};"
