"""Line up files that have one segment per line. Blank lines at a file's end do not count."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from zipfile import Path as ZipPath

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines


def aligned_length(paths: Iterable[Path | ZipPath]) -> int:
    """Return how many segments parallel files hold: up to the last line that has text in any.

    Blank lines after that one do not count. Raise an error if a file ends before it.
    """
    line_counts, last_text = {}, {}
    for path in dict.fromkeys(paths):
        line_counts[path] = last_text[path] = 0
        for number, line in enumerate(stream_lines(path), 1):
            line_counts[path] = number
            if line.strip():
                last_text[path] = number
    longest = max(last_text, key=last_text.__getitem__)
    length = last_text[longest]
    for path, count in line_counts.items():
        if count < length:
            first, second = sorted([path, longest], key=list(line_counts).index)
            counts = {path: count, longest: length}
            raise PivotlabError(
                f"Parallel files differ in length: {first} has {counts[first]} lines, "
                f"{second} has {counts[second]}"
            )
    return length


def stream_parallel(first: Path | ZipPath, second: Path | ZipPath) -> Iterator[tuple[str, str]]:
    """Yield pairs of parallel lines. Raise an error if one file has text after the other ends."""
    for one, other in zip_longest(stream_lines(first), stream_lines(second)):
        if one is not None and other is not None:
            yield one, other
        elif (one or other or "").strip():
            aligned_length([first, second])  # raises the error, with both files' lengths
