"""This module holds the engine's answer to `--needs`. The engine alone parses flags and reads --config."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Needs:
    """include/tightfit/needs.h describes the fields. A faulty command line needs nothing, and is refused later."""

    command: str = ""
    piped_files: dict[str, str] = field(default_factory=dict)

    downloads: list[list[str]] = field(default_factory=list)  # each is a flag and a name
    models: list[str] = field(default_factory=list)
    revision: str = ""
    needs_bases: bool = False
    config_base: str = ""
    reads_model_weights: bool = False
    reads_adapter_weights: bool = False
    chat_sources: list[str] = field(default_factory=list)

    tables: list[str] = field(default_factory=list)
    predicted_table: str = ""
    sample_submission: str = ""
    sheet: str = ""
    columns: list[str] = field(default_factory=list)
    template: str = ""
    names_text: bool = False
    names_label: bool = False

    resources: dict[str, str] = field(default_factory=dict)  # as keywords of `load`
    memory_bytes: int | None = None
    out: str = ""
    quiet: bool = False
