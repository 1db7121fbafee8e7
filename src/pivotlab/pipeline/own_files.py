"""The folders of `inputs/` that hold a user's own text, which DVC versions and git ignores."""

import subprocess
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_text
from pivotlab.core.settings import read_params
from pivotlab.runtime.console import log

_LISTING = Path("inputs", "files.dvc")
_PLACEHOLDER = ".keep"  # DVC warns of an empty folder in every stage that depends on it


def _sizes(listing: Path) -> dict[Path, int]:
    """Return each versioned folder, with the bytes that DVC last recorded in it."""
    return {listing.parent / out["path"]: out["size"] for out in read_params(listing)["outs"]}


def make_empty_folders(listing: Path) -> None:
    """Make the folders that are recorded as empty, and require the others to have been pulled."""
    for folder, size in _sizes(listing).items():
        if size == 0:
            write_text(folder / _PLACEHOLDER, "")
        elif not folder.is_dir():
            raise PivotlabError(
                f"{folder} is missing, and DVC has recorded files in it. Fetch them with "
                "`dvc pull`. To run without them, make the folder yourself."
            )
    write_text(listing.with_name(".folders"), "The folders exist.\n")


def hand_over_to_dvc(project: Path) -> None:
    """Make the versioned folders and take them out of git's index. Their files stay in place."""
    for folder, size in _sizes(project / _LISTING).items():
        if size == 0:
            write_text(folder / _PLACEHOLDER, "")
        (folder / ".gitkeep").unlink(missing_ok=True)
        name = folder.relative_to(project).as_posix()
        listed = subprocess.check_output(["git", "ls-files", name], cwd=project, text=True)
        tracked = listed.splitlines()
        if tracked:
            remove = ["git", "rm", "-r", "--cached", "--force", "--quiet", name]
            subprocess.run(remove, cwd=project, check=True)
        if set(tracked) - {f"{name}/.gitkeep"}:
            log.warning(
                "From now on DVC versions your files in %s, and git ignores them. Earlier commits "
                "still hold them, so rewrite the history before you publish it.",
                folder,
            )
