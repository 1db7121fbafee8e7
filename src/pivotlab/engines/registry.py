"""Opening an engine by its name. To add a kind of engine file, add a module and an entry here."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pivotlab.core.cells import column_key
from pivotlab.core.controls import COPY
from pivotlab.core.errors import PivotlabError
from pivotlab.core.settings import read_params
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import EngineName, Runtime
from pivotlab.engines.engine import Engine
from pivotlab.engines.external.command import Command
from pivotlab.engines.external.function import Function
from pivotlab.engines.external.saved import Saved
from pivotlab.engines.external.server import Server
from pivotlab.engines.files import EngineFile
from pivotlab.engines.routes import Routes, is_template
from pivotlab.runtime.checkpoints import find_checkpoint

# Each kind is named by the key that its engine file must have.
KINDS: dict[str, Callable[[EngineFile], Engine]] = {
    "server": Server,
    "command": Command,
    "saved": Saved,
    "routes": Routes,
}


def is_engine_file(name: str | Path) -> bool:
    path = Path(name).expanduser()
    return path.suffix.lower() in (".yaml", ".yml") and not path.is_dir()


def system_name(model: str) -> str:
    """Derive a system name from an engine's folder, file or hub id, when the settings give none."""
    path = Path(model)
    if path.exists():
        path = path.resolve()  # so that `.` has a name
    without_template = re.sub(r"[-_]?\{\w+\}", "", path.name)
    name = path.stem if is_engine_file(model) else without_template
    if not name[:1].isalnum() or name == COPY:
        return "model"
    return name


def open_engine(name: EngineName, runtime: Runtime) -> Engine:
    """Open a hub id, a model folder, an engine file or a function. No weights are fetched yet.

    This may set up a command or a server, so the name must come from the user, never from a
    stored folder.
    """
    if callable(name):
        return Function(name)
    return _open(runtime, Path(), (), str(name))


def open_described(name: str, folder: Path, keys: Mapping[str, Any]) -> Engine:
    """Open an engine from the keys of an engine file, whose paths start from `folder`."""
    return _open_keys(Runtime(), folder, (), name, keys)


def _open(
    runtime: Runtime, folder: Path, within: tuple[Path, ...], given: str | Mapping[str, Any]
) -> Engine:
    """Open an engine from its name, or from its keys if it is written out in an engine file.

    `within` holds the engine files whose routes have led here, and `folder` is that of the last.
    """
    if not isinstance(given, str):
        return _open_keys(runtime, folder, within, str(within[-1]), given)
    if is_template(given):
        return _open_keys(runtime, folder, within, given, {"routes": {"default": given}})
    path = folder / Path(given).expanduser()
    if is_engine_file(path):
        if path.resolve() in [outer.resolve() for outer in within]:
            raise PivotlabError(f"The routes of {path} lead back to itself")
        engine = _open_keys(runtime, path.parent, (*within, path), str(path), read_params(path))
        engine.opened_from = path
        return engine
    if path.is_file():
        raise PivotlabError(
            f"{path} is not an engine: name a hub id, a model folder or a .yaml engine file"
        )
    name = str(path) if within and path.is_dir() else given
    model = ModelEngine(find_checkpoint(name, weights=False), runtime)
    if Path(name).expanduser().is_dir():
        model.opened_from = model.checkpoint.folder
    return model


def _open_keys(
    runtime: Runtime, folder: Path, within: tuple[Path, ...], name: str, keys: Mapping[str, Any]
) -> Engine:
    """Open the kind of engine that an engine file's keys describe."""
    values = {column_key(str(key)): value for key, value in keys.items()}
    kinds = [kind for kind in KINDS if kind in values]
    if len(kinds) != 1:
        raise PivotlabError(f"{name} must have exactly one of the keys {', '.join(KINDS)}")
    file = EngineFile(name, folder, values, open=partial(_open, runtime, folder, within))
    return KINDS[kinds[0]](file)
