"""What a result needs of its input, to come in the caller's kind of frame and to line up with it."""

import importlib.util
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tightfit.columns import Types, package_of

if TYPE_CHECKING:
    import pyarrow as pa


class Source:
    def __init__(self, data: Any = None, id_name: str = "id") -> None:
        self._package = package_of(data)
        self._index = data.index if self._package == "pandas" and hasattr(data, "index") else None
        self._ids = None
        if self._index is not None:
            # As the engine matches a name.
            for name in [*self._index.names, *getattr(data, "columns", [])]:
                if str(name).strip().lower() == id_name.strip().lower():
                    is_column = name in getattr(data, "columns", [])
                    self._ids = data[name].copy() if is_column else self._index.get_level_values(name)

    def like(self, table: "pa.Table", lined_up: bool = True) -> Any:
        """Polars for Polars, Arrow for Arrow and `datasets`, and otherwise pandas if it is installed."""
        if self._package == "polars":
            return importlib.import_module("polars").from_arrow(table)
        if self._package in ("pyarrow", "datasets") or not importlib.util.find_spec("pandas"):
            return table
        frame = table.to_pandas(use_threads=False)
        if lined_up and (index := self._index_of(table.column(0))) is not None:
            # pandas cannot merge on a name that both the index and a column have.
            frame.index = index.set_names([None if name in frame.columns else name for name in index.names])
        return frame

    def _index_of(self, ids: "pa.ChunkedArray") -> Any:
        """A table has all the rows in their order, or else those with these ids."""
        if self._index is None or len(ids) == len(self._index):
            return self._index
        own = range(len(self._index)) if self._ids is None else self._ids.tolist()
        places = {str(one): place for place, one in enumerate(own)}
        found = [places.get(str(one)) for one in ids.to_pylist()]
        return self._index.take(found) if len(places) == len(own) and None not in found else None


@dataclass(frozen=True)
class Sources:
    """Of a run that this process has trained, by keyword."""

    tables: dict[str, Source] = field(default_factory=dict)
    types: dict[str, Types] = field(default_factory=dict)
