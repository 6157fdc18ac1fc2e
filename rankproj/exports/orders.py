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

    # For whoever asked. A response's headers hold those that were made before the first bytes.
    notes: list[str] = field(default_factory=list)
    # Further words for the file's name, which is all that a browser shows.
    name_parts: list[str] = field(default_factory=list)
