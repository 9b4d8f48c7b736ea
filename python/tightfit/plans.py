"""What a run would need."""

from collections.abc import Iterator, Mapping
from typing import Any

from tightfit.display import Section, as_html, as_text, size_text


class Plan(Mapping[str, Any]):
    """The keys of `tightfit plan --json`, as items and as attributes. `plan["items"]` is only an item.

    Attributes:
        fits: Whether the run fits in memory.
        refusal: If it does not, by how much, and what to change.
        host_bytes: The bound on the run's peak resident memory.
        minimum_host_bytes: The least `memory` that would do.
        device_bytes: What the fullest device holds.
        steps: The optimizer's steps, over all the folds.
        tokens: The real tokens in those steps.
        chosen_flags: The hyperparameters that were left to the defaults, as flags.
    """

    fits: bool
    host_bytes: int
    minimum_host_bytes: int
    device_bytes: int
    steps: int
    tokens: int
    chosen_flags: str

    def __init__(self, figures: dict[str, Any], refusal: str) -> None:
        self._figures = figures
        self.refusal = refusal
        vars(self).update({key: value for key, value in figures.items() if not hasattr(Mapping, key)})

    def __getitem__(self, key: str) -> Any:
        return self._figures[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        return as_html(self._sections())

    def _sections(self) -> list[Section]:
        def parts(items: str, total: str, limit: str) -> list[list[str]]:
            rows = [[item["name"], size_text(item["bytes"])] for item in self[items]]
            return [*rows, ["total", size_text(self[total])], ["budget", size_text(self[limit])]]

        overview = [["schedule", self["schedule"]], ["steps", f"{self.steps:,}"], ["tokens", f"{self.tokens:,}"]]
        if self.get("chosen_flags"):
            overview.append(["chosen", self.chosen_flags])
        if "minimum_host_bytes" in self:
            overview.append(["least memory", size_text(self.minimum_host_bytes)])
        if "estimated_cycles" in self:
            overview.append(["estimated cycles", f"{self['estimated_cycles']:,}"])
        if "traffic_bytes" in self:
            overview.append(["traffic", f"{size_text(self['traffic_bytes'])} in {self['kernels']:,} kernels"])
        sections = [
            Section("The run fits" if self.fits else "The run does not fit", overview, note=self.refusal),
            Section("Host memory", parts("host_items", "host_bytes", "memory")),
        ]
        if "device_memory" in self:
            sections.append(Section("Each device", parts("items", "device_bytes", "device_memory")))
        disk = [[place["flag"], size_text(place["bytes"]), size_text(place["free_bytes"])] for place in self["disk"]]
        return [*sections, Section("Disk", disk, ["folder", "needed", "free"])]
