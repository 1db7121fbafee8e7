"""A command's output folder. A command replaces only its own files, and never one that it reads."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from fcntl import LOCK_EX, flock
from pathlib import Path
from typing import IO, Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import open_to_readers, read_json, visible_files, write_json
from pivotlab.core.manifests import MANIFEST
from pivotlab.core.scratch import scratch_folder
from pivotlab.userfiles.guard import Inputs

_LOCK = ".pivotlab.lock"


class RunFolder:
    """The `--out` folder of one command. Creating it checks that the command may write there.

    `inputs` are the command's arguments that may name files or folders. A new result replaces the
    earlier one whole, unless `adds` names the files to write: then all other files stay.
    """

    def __init__(
        self, out: str | Path, command: str, *inputs: object, adds: Collection[str] = ()
    ) -> None:
        self.path = Path(out)
        self._command = command
        self._adds = adds
        self._inputs = Inputs(inputs)
        self.protect(())

    def protect(self, paths: Iterable[Path]) -> None:
        """Add inputs that the arguments name only indirectly, such as an engine's files."""
        self._inputs.add(paths)
        with _locked(self.path) if self.path.is_dir() else nullcontext():
            self._replaced()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch folder, whose files then move into the run folder all together."""
        out = self.path
        out.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(out if out.is_dir() else out.parent) as scratch:
            yield scratch
            open_to_readers(scratch)
            out.mkdir(exist_ok=True)
            with _locked(out):
                self._move_in(scratch)

    def _move_in(self, scratch: Path) -> None:
        out = self.path
        manifest = read_json(scratch / MANIFEST)
        new = _file_names(scratch)
        replaced = self._replaced()
        kept = [name for name in self._own() if name not in replaced]
        # While files move, the folder is marked as unfinished, and as free to be written again.
        write_json(out / MANIFEST, {"command": self._command, "files": kept + replaced + new})
        # A manifest marks its subfolder as finished, so it is the first to go and the last to come.
        for name in sorted(set(replaced) - {MANIFEST}, key=_is_manifest, reverse=True):
            (out / name).unlink()
        for name in sorted(set(new) - {MANIFEST}, key=_is_manifest):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(out / name)
        manifest["files"] = sorted(set(kept + new))
        write_json(out / MANIFEST, manifest)

    def _own(self) -> list[str]:
        """List the files that are still there from an earlier run of the same command."""
        earlier: dict[str, Any] = {}
        with suppress(PivotlabError, OSError, TypeError, ValueError):
            earlier = dict(read_json(self.path / MANIFEST))
        if earlier.get("command") != self._command:
            return []
        listed = {MANIFEST, *earlier.get("files", [])}
        return [name for name in _file_names(self.path) if name in listed]

    def _replaced(self) -> list[str]:
        """List the files that the result will replace. Raise an error if one of them must stay."""
        out = self.path
        replaced = _file_names(out)
        if self._adds:
            replaced = [name for name in replaced if name == MANIFEST or name in self._adds]
        for name in replaced:
            if self._inputs.hold(out / name, within=out):
                raise PivotlabError(
                    f"Writing to {out} would replace {out / name}, which is an input. "
                    "Choose another --out."
                )
        own = self._own()
        foreign = [name for name in replaced if name not in own]
        if foreign:
            raise PivotlabError(
                f"{out} holds files that `pivotlab {self._command}` did not write, such as "
                f"{foreign[0]}. Choose another --out."
            )
        return replaced


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Make runs that share a folder take turns. The lock's file is gone afterwards."""
    path = folder / _LOCK
    while True:
        with path.open("a") as file:
            flock(file, LOCK_EX)
            if not _is_named(file, path):  # its last holder has removed it meanwhile
                continue
            try:
                yield
            finally:
                path.unlink()
            return


def _is_named(file: IO[str], path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def result_files(folder: Path) -> list[Path]:
    """Return the files of the result in a command's output folder, without those a user added."""
    manifest = read_json(folder / MANIFEST) if (folder / MANIFEST).is_file() else {}
    names = manifest["files"] if "files" in manifest else _file_names(folder)
    return [folder / name for name in names]


def _file_names(folder: Path) -> list[str]:
    """List the visible files by their paths within the folder, which need not exist."""
    if not folder.exists():
        return []
    return [path.relative_to(folder).as_posix() for path in visible_files(folder, "**/*")]


def _is_manifest(name: str) -> bool:
    return name.endswith(MANIFEST)
