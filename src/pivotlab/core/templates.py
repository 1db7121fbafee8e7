"""Names of files that depend on the direction, such as `opus-mt-{source}-{target}`."""

import glob
import re
from pathlib import Path

LANGUAGE_FIELD = re.compile(r"\{(source|target)(_name)?\}")


def matching_paths(folder: Path, name: str) -> list[Path]:
    """Return the existing paths that a name stands for in any direction, starting from `folder`."""
    if name.startswith("~/"):
        name = str(Path(name).expanduser())
    pattern = LANGUAGE_FIELD.sub("*", glob.escape(name))
    found = glob.glob(pattern, root_dir=folder)  # noqa: PTH207 - the pattern may be absolute
    return [folder / match for match in sorted(found) if (folder / match).exists()]
