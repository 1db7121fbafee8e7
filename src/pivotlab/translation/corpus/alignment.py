"""Line up files that have one segment per line. Blank lines at a file's end do not count."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from zipfile import Path as ZipPath

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines


def aligned_length(paths: Iterable[Path | ZipPath]) -> int:
    """Return how many segments parallel files hold: up to the last line that has text in any.

    Raise an error if a file ends before that line.
    """
    lengths = {path: _lengths(path) for path in dict.fromkeys(paths)}
    needed = max(last_text for _, last_text in lengths.values())
    if short := [path for path, (lines, _) in lengths.items() if lines < needed]:
        longest = next(path for path, (_, last_text) in lengths.items() if last_text == needed)
        counts = {short[0]: lengths[short[0]][0], longest: needed}
        first, second = (path for path in lengths if path in counts)
        raise PivotlabError(
            f"Parallel files differ in length: {first} has {counts[first]} lines, "
            f"{second} has {counts[second]}"
        )
    return needed


def stream_pairs(first: Path | ZipPath, second: Path | ZipPath) -> Iterator[tuple[str, str]]:
    """Yield pairs of parallel lines. Raise an error if one file has text after the other ends."""
    for one, other in zip_longest(stream_lines(first), stream_lines(second)):
        if one is not None and other is not None:
            yield one, other
        elif (one or other or "").strip():
            aligned_length([first, second])


def _lengths(path: Path | ZipPath) -> tuple[int, int]:
    """Return a file's number of lines, and the number of its last line that is not blank."""
    lines = last_text = 0
    for lines, line in enumerate(stream_lines(path), 1):
        if line.strip():
            last_text = lines
    return lines, last_text
