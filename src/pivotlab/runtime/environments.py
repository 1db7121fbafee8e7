"""Finding the separate Python environments in which COMET and fairseq run."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from pivotlab.core.errors import PivotlabError


@dataclass(frozen=True)
class Environment:
    python: str
    libraries: list[str]  # with their versions, for cache keys

    def version(self, library: str) -> str:
        prefix = f"{library}-"
        found = next(name for name in self.libraries if name.startswith(prefix))
        return found.removeprefix(prefix)


def find_environment(name: str, library: str) -> Environment:
    """Find an environment at `$PIVOTLAB_<NAME>`, or at `.venv-<name>` beside the running one."""
    variable = f"PIVOTLAB_{name.upper()}"
    folder = Path(os.environ.get(variable) or Path(sys.prefix).parent / f".venv-{name}")
    found = folder.expanduser().glob("lib/python3*/site-packages/*.dist-info")
    libraries = sorted({path.stem for path in found})
    if not any(installed.startswith(f"{library}-") for installed in libraries):
        raise PivotlabError(
            f"{folder} is not a Python environment with {library}. "
            f"Build it with `make {name}`, or point {variable} at one."
        )
    return Environment(str(folder.expanduser().absolute() / "bin" / "python"), libraries)
