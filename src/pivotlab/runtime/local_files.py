"""Digests of the local files that a profile's settings name, so that DVC sees them change.

inputs/dvc.yaml has the stages that call this module. It imports no large library, because one of
them runs at every `dvc repro` of a profile that names a local model.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import matching_paths, read_json, visible_files, write_json, write_text
from pivotlab.core.settings import read_params
from pivotlab.runtime.cache import keyed
from pivotlab.runtime.own_code import addition_files

# The sections whose settings may name a file. A stage that reads such a section may already
# depend on a folder, whose files then need no watching.
SECTIONS: dict[str, str | None] = {
    "testsets": "inputs/testsets",
    "corpus": "inputs/corpus",
    "train": None,
    "translate": "inputs/engines",
    "remedies": None,
    "detector": None,
    "score": None,
    "analyse": "inputs/seen",
    "tasks": "inputs/tasks",
    "translate_tasks": "inputs/engines",
    "encoders": None,
    "model": None,
}
_SWITCH = Path("inputs", "watched", "switch.json")
_DIGEST = _SWITCH.with_name("digest.txt")
_OUTPUTS = Path("data"), Path("reports")


def local_digests(sections: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """Return the digests of the local files that each section names, by path."""
    return {
        section: {str(path): _content_digest(path) for path in paths}
        for section, paths in _local_files(sections).items()
    }


def watch(sections: Mapping[str, Any]) -> None:
    """Switch the stage `watch` on if the settings name a local file, and otherwise off."""
    if any(_local_files(sections).values()):
        _switch(["files"])
        write_digest(sections)
    else:
        _switch([])
        _DIGEST.unlink(missing_ok=True)


def write_digest(sections: Mapping[str, Any]) -> None:
    """Write one digest of all the local files. If it changes, DVC records them again."""
    write_text(_DIGEST, digest(local_digests(sections)) + "\n")


def watch_new_files(sections: Mapping[str, Any]) -> None:
    """Switch `watch` on for a file that was put in place after the settings first named it."""
    is_off = _SWITCH.exists() and not read_json(_SWITCH)["watched"]
    if is_off and any(_local_files(sections).values()):
        _switch(["files"])


def _switch(stages: list[str]) -> None:
    write_json(_SWITCH, {"watched": stages})


def _local_files(sections: Mapping[str, Any]) -> dict[str, list[Path]]:
    """Return the files and folders that each section names, and that DVC would not see change."""
    found = {}
    for section, seen_by_dvc in SECTIONS.items():
        paths = sorted(set(_named_paths(sections.get(section), Path(), set())))
        if seen_by_dvc:
            paths = [path for path in paths if not _is_within(path, Path(seen_by_dvc))]
        found[section] = paths
    found["additions"] = addition_files(sections.get("additions"))
    return found


def _named_paths(value: object, folder: Path, opened: set[Path]) -> Iterator[Path]:
    """Yield every existing path that a setting names, also through YAML files such as routes."""
    if isinstance(value, dict):
        # A command's words name programs, which differ between machines.
        value = [item for key, item in value.items() if key != "command"]
    if isinstance(value, list):
        for item in value:
            yield from _named_paths(item, folder, opened)
    elif isinstance(value, str) and value:
        for path in matching_paths(folder, value):
            # A column called `data`, for one, does not stand for the pipeline's own outputs.
            if not any(_is_within(output, path) for output in _OUTPUTS):
                yield path
                yield from _paths_named_in(path, opened)


def _paths_named_in(path: Path, opened: set[Path]) -> Iterator[Path]:
    """Yield what an engine file names, and what a COMET model's description names."""
    if path.resolve() in opened:
        return
    opened.add(path.resolve())
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
        yield from _named_paths(_read_yaml(path), path.parent, opened)
    comet = path.parent.parent if path.suffix == ".ckpt" else path
    description = comet / "hparams.yaml"
    if description.is_file():
        yield description
        yield from _named_paths(_read_yaml(description).get("pretrained_model"), Path(), opened)


def _read_yaml(path: Path) -> dict[str, Any]:
    """Read what can be read. The stage that opens the file says what is wrong with it."""
    try:
        return read_params(path)
    except PivotlabError:
        return {}


def _is_within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _content_digest(path: Path) -> str:
    """Hash a file or a folder. It is read again only once a file's size or times have changed."""
    files = visible_files(path, "**/*") if path.is_dir() else [path]
    by_name = {file.relative_to(path).as_posix(): file for file in files}
    stamps = {}
    for name, file in by_name.items():
        status = file.stat()
        stamps[name] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def build(folder: Path) -> None:
        write_text(folder / "digest.txt", digest(by_name))

    entry = keyed("digests", digest(str(path.resolve()), stamps), build)
    return (entry / "digest.txt").read_text(encoding="utf-8")
