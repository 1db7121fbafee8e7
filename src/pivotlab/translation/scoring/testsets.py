"""The test set of each direction: its references and, if they are known, its sources."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pivotlab.translation.corpus.alignment import aligned_length

Direction = tuple[str, str]


@dataclass(frozen=True)
class DirectionSet:
    references: tuple[Path, ...]
    source: Path | None = None
    # Directions with the same value translate the same lines, so their errors go together.
    lines: str = ""
    place: float = 0  # from 0 to 1: how far the control `unrelated` rotates the references
    length: int | None = None  # the number of test lines; any that follow in a file are blank

    @property
    def files(self) -> list[Path]:
        return [*self.references, self.source] if self.source else list(self.references)


def parallel_sets(
    folders: Sequence[Mapping[str, Path]], directions: Iterable[Direction], outputs: Iterable[Path]
) -> dict[Direction, DirectionSet]:
    """Take directions from a multi-parallel test set. Any further folders add references.

    Raise an error unless all their files and the systems' `outputs` line up.
    """
    first, *further = folders
    languages = list(first)
    sets = {
        (source, target): DirectionSet(
            tuple(folder[target] for folder in (first, *further) if target in folder),
            first[source],
            place=languages.index(source) / len(languages),  # so chance matches average out
        )
        for source, target in directions
    }
    length = aligned_length([*(path for own in sets.values() for path in own.files), *outputs])
    return {direction: replace(own, length=length) for direction, own in sets.items()}
