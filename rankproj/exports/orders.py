"""What was asked of an export, and what the export has to say back."""

from dataclasses import dataclass, field

from projects.models import Project


@dataclass
class Order:
    project: Project
    format: str
    split: str | None = None
    model: int | None = None
    ranking: str | None = None
    counted: bool = False
    min_margin: float = 0

    # For whoever asked. A response's headers hold those that were made before the first bytes.
    notes: list[str] = field(default_factory=list)
    # Further words for the file's name, which is all that a browser shows.
    name_parts: list[str] = field(default_factory=list)
    why_empty: str = ""

    def leave_out(self, count: int, one: str, several: str, reason: str) -> None:
        if count:
            self.notes.append(f"Left out {count:,} {one if count == 1 else several}, {reason}.")
