"""The test set of each direction: its references and, if they are known, its sources."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

Direction = tuple[str, str]


@dataclass(frozen=True)
class DirectionSet:
    references: tuple[Path, ...]
    source: Path | None = None
    # Directions with the same value translate the same lines, so their errors go together.
    lines: str = ""
    place: float = 0  # from 0 to 1: how far the control `unrelated` rotates the references


def parallel_sets(
    folders: Iterable[Mapping[str, Path]], directions: Iterable[Direction]
) -> dict[Direction, DirectionSet]:
    """Take directions from a multi-parallel test set. Any further folders add references."""
    first, *further = folders
    languages = list(first)
    return {
        (source, target): DirectionSet(
            tuple(folder[target] for folder in (first, *further) if target in folder),
            first[source],
            place=languages.index(source) / len(languages),  # so chance matches average out
        )
        for source, target in directions
    }
