"""A command's output folder. A command replaces only its own files, and never one that it reads."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, visible_files, write_json
from pivotlab.core.manifests import MANIFEST
from pivotlab.core.scratch import scratch_folder
from pivotlab.userfiles.formats import sheet_of


class RunFolder:
    """The `--out` folder of one command. Creating it checks that the command may write there.

    `inputs` are the command's arguments that may name files or folders. A new result replaces the
    earlier one whole, unless `adds` names the files to write: then all other files stay.
    """

    def __init__(
        self, out: str | Path, command: str, *inputs: object, adds: Collection[str] = ()
    ) -> None:
        self.path, self._command, self._adds = Path(out), command, adds
        paths = (path.resolve() for path in existing_paths(inputs))
        self._inputs = [path for path in paths if path.is_relative_to(self.path.resolve())]
        self._replaced()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch folder, whose files then move into the run folder all together."""
        out, new = self.path, not self.path.exists()
        out.mkdir(parents=True, exist_ok=True)
        try:
            with scratch_folder(out) as scratch:
                yield scratch
                self._move_in(scratch)
        finally:
            if new:
                with suppress(OSError):  # fails, as it should, if the results were written
                    out.rmdir()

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
            if any(map((out.resolve() / name).is_relative_to, self._inputs)):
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


def _files(folder: Path) -> list[str]:
    found = visible_files(folder, "**/*") if folder.exists() else []
    return [path.relative_to(folder).as_posix() for path in found]


def existing_paths(values: Iterable[object]) -> Iterator[Path]:
    """Find the files and folders that arguments name, also in lists, mappings and dataclasses."""
    for value in values:
        if isinstance(value, str | Path):
            with suppress(OSError, ValueError):  # a text that cannot be a path
                if str(value) and (path := sheet_of(Path(value))[0].expanduser()).exists():
                    yield path
        elif isinstance(value, list | tuple):
            yield from existing_paths(value)
        elif isinstance(value, Mapping):
            yield from existing_paths(value.values())
        elif is_dataclass(value):
            yield from existing_paths(vars(value).values())
