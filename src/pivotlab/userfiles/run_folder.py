"""A command's output folder. A command replaces only its own files, and never one that it reads."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from fcntl import LOCK_EX, flock
from pathlib import Path
from typing import IO, Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import open_to_readers, read_json, write_json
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
        self.path, self._command, self._adds = Path(out), command, adds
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
        out, facts, files = self.path, read_json(scratch / MANIFEST), _files(scratch)
        replaced = self._replaced()
        kept = [name for name in self._own() if name not in replaced]
        # While files move, the folder is marked as unfinished, and as free to be written again.
        write_json(out / MANIFEST, {"command": self._command, "files": [*kept, *replaced, *files]})
        for name in sorted(set(replaced) - {MANIFEST}, key=lambda x: not x.endswith(MANIFEST)):
            (out / name).unlink()
        for name in sorted(set(files) - {MANIFEST}, key=lambda x: x.endswith(MANIFEST)):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(out / name)
        write_json(out / MANIFEST, facts | {"files": sorted({*kept, *files})})

    def _own(self) -> list[str]:
        """List the files that are still there from an earlier run of the same command."""
        earlier: dict[str, Any] = {}
        with suppress(PivotlabError, OSError, TypeError, ValueError):
            earlier = dict(read_json(self.path / MANIFEST))
        listed = earlier.get("files", []) if earlier.get("command") == self._command else None
        return [] if listed is None else [x for x in _files(self.path) if x in {MANIFEST, *listed}]

    def _replaced(self) -> list[str]:
        """List the files that the result will replace. Raise an error if one of them must stay."""
        out, own = self.path, self._own()
        replaced = [x for x in _files(out) if not self._adds or x in (MANIFEST, *self._adds)]
        for name in replaced:
            if self._inputs.hold(out / name, within=out):
                raise PivotlabError(
                    f"Writing to {out} would replace {out / name}, which is an input. "
                    "Choose another --out."
                )
        if foreign := [name for name in replaced if name not in own]:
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
    listed = read_json(folder / MANIFEST).get("files") if (folder / MANIFEST).is_file() else None
    return [folder / name for name in (_files(folder) if listed is None else listed)]


def _files(folder: Path) -> list[str]:
    """List the files that are not hidden. Other runs' scratch folders are not even entered."""
    if folder.exists() and not folder.is_dir():
        raise PivotlabError(f"{folder} is not a folder")
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return [path.relative_to(folder).as_posix() for path in sorted(found)]
