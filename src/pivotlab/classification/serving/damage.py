"""Finding a file in a saved strategy that lost its end, as when copying the folder was stopped."""

from collections.abc import Mapping
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, visible_files
from pivotlab.runtime.model_files import require_intact_weights


def file_sizes(folder: Path) -> dict[str, int]:
    files = visible_files(folder, "**/*")
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


def require_whole(folder: Path, sizes: Mapping[str, int] | None) -> None:
    """Raise an error for a file that is missing, or smaller than `file_sizes` recorded.

    A whole model may be absent, since no text may need it. For a folder that has no recorded
    `sizes`, the JSON files and weights must open, and other files are checked as they load.
    """
    if sizes is None:
        for path in visible_files(folder, "**/*.json"):
            read_json(path)
        for path in visible_files(folder, "**/*.safetensors"):
            require_intact_weights(path.parent, path.name)
        return
    for name, size in sizes.items():
        path = folder / name
        if not path.parent.is_dir():
            continue
        if not path.is_file():
            raise _damaged(path, "it is missing")
        if path.stat().st_size < size:
            raise _damaged(path, f"it has {path.stat().st_size:,} of its {size:,} bytes")


def _damaged(path: Path, reason: str) -> PivotlabError:
    return PivotlabError(
        f"{path} is damaged: {reason}. Copy the run folder again, or run `pivotlab compare` again"
    )
