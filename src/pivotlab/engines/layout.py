"""The layout of a text that no engine may touch: indentation, list marks and fenced code."""

import re
from collections.abc import Iterable

_START = re.compile(r"\s*(?:(?:[-*+•>]|#{1,6})\s+)*")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


def margins(line: str) -> tuple[str, str, str]:
    """Split a line into its indentation with any list mark, its text, and its trailing space."""
    end = len(line.rstrip())
    start = match.end() if (match := _START.match(line, 0, end)) else 0
    return line[:start], line[start:end], line[end:]


def code_lines(lines: Iterable[str]) -> set[int]:
    """Return the indices of the lines of code that is fenced as in Markdown, with the fences.

    A fence that is never closed opens no block, so that it cannot keep the rest untranslated.
    """
    code: set[int] = set()
    fence, first = "", 0
    for index, line in enumerate(lines):
        if not fence:
            if opening := _FENCE.match(line):
                fence, first = opening[1], index
        elif line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            code.update(range(first, index + 1))
            fence = ""
    return code


def without_code(text: str) -> str:
    lines = text.split("\n")
    code = code_lines(lines)
    return "\n".join(line for index, line in enumerate(lines) if index not in code)
