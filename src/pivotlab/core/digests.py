"""Hashes of values and files, from which cache keys and random seeds are made."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any


def digest(*values: object) -> str:
    """Hash JSON-like values and dataclasses. A `Path` stands for its content, not its name."""
    text = json.dumps(values, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()


def derive_seed(*values: object) -> int:
    """Return a random seed that depends on these values alone."""
    return int(digest(*values)[:7], 16)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: Any) -> object:
    if isinstance(value, Path):
        if not value.is_dir():
            return file_digest(value)
        files = (path for path in value.rglob("*") if path.is_file())
        return {path.relative_to(value).as_posix(): path for path in files}
    if isinstance(value, set | frozenset):
        return sorted(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"Cannot fingerprint a {type(value).__name__}")
