"""Manifests: the pivotlab.json files that record each stored folder's format and version."""

from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, write_json

MANIFEST = "pivotlab.json"


class Format:
    """A versioned folder format, defined by the module that writes such folders."""

    def __init__(self, name: str, version: int) -> None:
        self.name = name
        self.version = version

    def write(self, folder: Path, **facts: object) -> None:
        """Write the manifest. Call this last, since it marks the folder as finished."""
        write_json(folder / MANIFEST, {"format": self.name, "version": self.version, **facts})

    def read(self, folder: Path) -> dict[str, Any]:
        path = folder / MANIFEST
        facts: dict[str, Any] = read_json(path) if path.is_file() else {}
        if not isinstance(facts, dict) or facts.get("format") != self.name:
            raise PivotlabError(f"{folder} is not a finished pivotlab {self.name} folder")
        if facts["version"] > self.version:
            raise PivotlabError(
                f"{folder} is in version {facts['version']} of the {self.name} format, "
                f"and this pivotlab reads up to {self.version}; upgrade pivotlab"
            )
        return facts
