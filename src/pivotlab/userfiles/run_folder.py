"""A command's output folder, which is replaced whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, visible_files, write_json
from pivotlab.core.manifests import MANIFEST

_SCRATCH = ".pivotlab-"


def _files(folder: Path) -> list[str]:
    found = visible_files(folder, "**/*") if folder.exists() else []
    return [path.relative_to(folder).as_posix() for path in found]


def require_free(out: Path, command: str) -> list[str]:
    """Return the files in `out`, raising an error if `command` did not write one of them."""
    files, earlier = _files(out), {}
    with suppress(PivotlabError, OSError, TypeError, ValueError):
        earlier = dict(read_json(out / MANIFEST))
    ours = earlier.get("files", []) if earlier.get("command") == command else []
    if foreign := [name for name in files if name not in ours]:
        raise PivotlabError(
            f"{out} holds files that `pivotlab {command}` did not write, such as {foreign[0]}. "
            "Choose another --out."
        )
    return files


@contextmanager
def run_folder(out: Path, command: str) -> Iterator[Path]:
    """Yield a scratch folder whose content replaces what `command` left in `out`."""
    require_free(out, command)
    new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=out))
    try:
        yield scratch
        earlier, files = require_free(out, command), _files(scratch)
        facts = read_json(scratch / MANIFEST)
        # While files move, the folder is marked as unfinished, and as free to be written again.
        write_json(out / MANIFEST, {"command": command, "files": [*earlier, *files]})
        for name in sorted(set(earlier) - {MANIFEST}, key=lambda x: not x.endswith(MANIFEST)):
            (out / name).unlink()
        for name in sorted(set(files) - {MANIFEST}, key=lambda x: x.endswith(MANIFEST)):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(out / name)
        write_json(out / MANIFEST, facts | {"files": files})
    finally:
        shutil.rmtree(scratch)
        if new:
            with suppress(OSError):  # fails, as it should, if the results were written
                out.rmdir()
