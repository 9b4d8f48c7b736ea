"""What converting one table has found."""

from dataclasses import dataclass, field

from tightfit.tables.classes import ClassColumns


@dataclass(frozen=True)
class Converted:
    origin: str  # for people, such as "Parquet"
    # These are empty for a sheet, which is converted whole.
    columns: list[str] = field(default_factory=list)
    unconverted: list[str] = field(default_factory=list)
    classes: ClassColumns = field(default_factory=dict)
