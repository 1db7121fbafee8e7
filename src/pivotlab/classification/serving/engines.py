"""The engines of a saved strategy.

A run folder may come from someone else. So it holds a model or a hub id, but of any other engine
only the name: the user must give that engine again before a command starts or a server is asked.
"""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Runtime
from pivotlab.engines.engine import Engine
from pivotlab.engines.registry import system_name
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.runtime.console import log


@dataclass(frozen=True)
class Absent:
    """An engine that a run used, and does not hold."""

    name: str
    revision: str


Kept = Engine | Absent | str  # a string is a model's folder or `id@revision`


def open_kept(kept: Kept, runtime: Runtime) -> Engine:
    if isinstance(kept, Absent):
        raise PivotlabError(
            f"This run translates with the engine {kept.name}. A run folder never starts a command "
            "or sends text anywhere by itself, so name that engine again with --engine"
        )
    if isinstance(kept, str):
        return ModelEngine(find_checkpoint(kept, weights=False), runtime)
    return kept


def location(engine: ModelEngine) -> str:
    """Return a model's folder, or its hub id with the revision."""
    folder = Path(engine.name).expanduser()
    return str(folder) if folder.is_dir() else f"{engine.name}@{engine.revision}"


def save_engine(engine: Engine, folder: Path) -> object:
    """Copy a local model into `folder`. Return what the manifest says of the engine."""
    if not isinstance(engine, ModelEngine):
        return vars(Absent(system_name(engine.name), engine.revision))
    if not Path(location(engine)).is_dir():
        return location(engine)
    folder.mkdir()
    for path in filter(Path.is_file, engine.checkpoint.folder.iterdir()):
        shutil.copyfile(path, folder / path.name)
    return None


def load_engines(
    stored: Mapping[str, Any], folder: Path, given: Sequence[Engine]
) -> dict[str, Kept]:
    """Read a manifest's engines, with each of the `given` ones in place of the one of its name."""
    kept: dict[str, Kept] = {
        key: Absent(**x) if isinstance(x, dict) else x or str(folder / key)
        for key, x in stored.items()
    }
    absent = {key: x for key, x in kept.items() if isinstance(x, Absent)}
    for engine in given:
        keys = [key for key, x in absent.items() if x.name == system_name(engine.name)]
        if not absent:
            log.warning(
                "%s is not used: this run needs no engine that it does not hold", engine.name
            )
        elif not keys and (len(absent) > 1 or len(given) > 1):
            names = ", ".join(x.name for x in absent.values())
            raise PivotlabError(f"This run has no engine called {engine.name}. It needs {names}")
        for key in keys or absent:
            if absent[key].revision != engine.revision:
                log.warning(
                    "%s is not the engine %s as it was scored", engine.name, absent[key].name
                )
            kept[key] = engine
    return kept
