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
    name = Path(model).resolve().name if Path(model).exists() else Path(model).name
    name = Path(name).stem if is_engine_file(model) else re.sub(r"[-_]?\{\w+\}", "", name)
    return name if name[:1].isalnum() and name != COPY else "model"


def open_engine(name: EngineName, runtime: Runtime) -> Engine:
    """Open a hub id, a model folder, an engine file or a function. No weights are fetched yet.

    This may set up a command or a server, so the name must come from the user, never from a
    stored folder.
    """
    return Function(name) if callable(name) else _open(runtime, Path(), (), str(name))


def _open(
    runtime: Runtime, folder: Path, within: tuple[Path, ...], given: str | Mapping[str, Any]
) -> Engine:
    """Open an engine that is named, or written out, in the last of the files `within`."""
    opened_from = None
    if not isinstance(given, str):
        name, values = str(within[-1]), given
    elif is_template(given):
        name, values = given, {"routes": {"default": given}}
    elif is_engine_file(path := folder / Path(given).expanduser()):
        if path.resolve() in map(Path.resolve, within):
            raise PivotlabError(f"The routes of {path} lead back to itself")
        name, values, folder, within = str(path), read_params(path), path.parent, (*within, path)
        opened_from = path
    elif path.is_file():
        raise PivotlabError(
            f"{path} is not an engine: name a hub id, a model folder or a .yaml engine file"
        )
    else:
        name = str(path) if within and path.is_dir() else given
        model = ModelEngine(find_checkpoint(name, weights=False), runtime)
        model.opened_from = model.checkpoint.folder if Path(name).expanduser().is_dir() else None
        return model
    values = {column_key(str(key)): value for key, value in values.items()}
    if len(kinds := [kind for kind in KINDS if kind in values]) != 1:
        raise PivotlabError(f"{name} must have exactly one of the keys {', '.join(KINDS)}")
    file = EngineFile(name, folder, values, partial(_open, runtime, folder, within))
    engine = KINDS[kinds[0]](file)
    engine.opened_from = opened_from
    return engine
