"""One ingest, described apart from any tool. Imports no library, to keep the peers lean."""

from dataclasses import dataclass
from pathlib import Path

GROUP = "area"  # The column that holds the first word of the file's name.


@dataclass(frozen=True)
class Checks:
    """One validation of each kind."""

    not_null: str
    unique: str
    ranged: str
    bounds: tuple[float, float]
    listed: str
    allowed: tuple[str, ...]
    patterned: str
    pattern: str


@dataclass(frozen=True)
class Job:
    files: list[Path]
    rows: int
    separator: str
    widths: dict[str, int] | None
    quoted_newlines: bool
    late_types: bool  # A sample gives the wrong types, so a peer must look at every row.
    text_columns: tuple[str, ...]  # Zero-padded: a peer must be told that they are not numbers.
    partition_by: str
    format: str
    compression: str
    checks: Checks | None

    def fields(self) -> list[tuple[str, int, int]]:
        """The name, start and length of each fixed-width field."""
        fields, start = [], 0
        for name, width in (self.widths or {}).items():
            fields.append((name, start, width))
            start += width
        return fields


def group_of(path: Path) -> str:
    return path.name.partition("_")[0]


def files_by_group(files: list[Path]) -> dict[str, list[Path]]:
    groups: dict[str, list[Path]] = {}
    for path in files:
        groups.setdefault(group_of(path), []).append(path)
    return groups
