"""This module tells the engine what Python has provided for a job, which is all that it passes besides the flags."""

import json
import os
from dataclasses import dataclass, field
from typing import TypedDict


class StandIn(TypedDict, total=False):
    """The engine opens this nameless file in place of a frame or a table."""

    file: str
    schema: str
    origin: str
    is_sheet: bool
    is_texts: bool


class Download(TypedDict):
    flag: str
    name: str
    folder: str
    modules_are_unknown: bool


class ChatFrame(TypedDict, total=False):
    before: str
    after: str
    trims: bool
    gap: str
    refusal: str


class Failure(TypedDict):
    status: int
    message: str


@dataclass
class Manifest:
    """include/tightfit/launch_manifest.h describes the fields."""

    downloads: list[Download] = field(default_factory=list)
    frames: dict[str, StandIn] = field(default_factory=dict)
    tables: dict[str, StandIn] = field(default_factory=dict)
    conversion_bytes: int = 0
    piped_files: dict[str, str] = field(default_factory=dict)
    package_folders: list[str] = field(default_factory=list)
    parquet_writer: list[str] = field(default_factory=list)
    seconds_spent: float = 0
    python_listens: bool = False
    failure: Failure | None = None
    chat_frames: dict[str, ChatFrame] = field(default_factory=dict)

    def to_json(self) -> str:
        paths = {
            "downloads": [{**download, "folder": _bytewise(download["folder"])} for download in self.downloads],
            "tables": {_bytewise(name): table for name, table in self.tables.items()},
            "piped_files": {_bytewise(name): _bytewise(content) for name, content in self.piped_files.items()},
            "chat_frames": {_bytewise(folder): frame for folder, frame in self.chat_frames.items()},
            "package_folders": list(map(_bytewise, self.package_folders)),
            "parquet_writer": list(map(_bytewise, self.parquet_writer)),
        }
        return json.dumps(vars(self) | paths)


def _bytewise(path: str) -> str:
    """JSON must be UTF-8 and a path need not be, so each of its bytes is written as one Latin-1 character."""
    return os.fsencode(path).decode("latin-1")
