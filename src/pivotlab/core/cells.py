"""Table cells and lists as text, and the escaping of text that looks like a formula."""

import json
import re
from collections.abc import Sequence
from datetime import datetime, time
from typing import Any

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@].)", re.S)
_NUMBER = re.compile(r"\s*[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?%?\s*")


def shielded(text: str) -> str:
    """Prefix an apostrophe to CSV text that a spreadsheet would otherwise run as a formula."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def unshielded(text: str) -> str:
    """Remove an apostrophe that `shielded` has added."""
    return text[1:] if text.startswith("'") and shielded(text[1:]) == text else text


def as_text(value: Any) -> str:
    """Format a cell's value as it would appear in a CSV file."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # pandas writes a missing value as NaN
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def column_key(name: str) -> str:
    """Normalise a column's name, so that `Off-Target` and `off target` are both `off_target`."""
    return "_".join(name.casefold().replace("-", " ").split())


def first_few(items: Sequence[str], most: int) -> str:
    """List at most `most` items in a message, and count the rest, as in "a, b and 3 more"."""
    listed = ", ".join(items[:most])
    if len(items) > most:
        listed += f" and {len(items) - most:,} more"
    return listed
